// What a tenant who has only their AppliedQuota is told, beside what whoever sees everything is told.

#include "server/state_source/tenant_view.h"

#include <catch2/catch.hpp>

#include "quota/view/member_usage.h"
#include "reviews.h"
#include "server/state_source/usage_records.h"

namespace allot::tenant_view_test {

using namespace sample;
using namespace std::chrono_literals;

const WallTime noon = *parse_timestamp("2026-12-15T12:00:00Z");

ObjectPtr share(const std::string& name, const std::string& terms) {
  return object("quotashares.allot.dev",
                "{'metadata':{'name':'" + name +
                    "','namespace':'leads'},'spec':{'parent':{'kind':"
                    "'ClusterQuota','name':'team'},'namespaceSelector':{'matchLabels':{'group':'" +
                    name + "'}}," + terms + "}}");
}

struct Views {
  // Namespace a uses 1 core and b uses 3, of 10. A third share keeps 2.
  Views() {
    whole.load(noon, [&] {
      whole.state.put(team_quota("'cpu':'10'", "{'matchLabels':{'team':'x'}},'sharesFrom':'leads'"));
      for (const std::string ns : {"a", "b"}) whole.state.put(team_namespace(ns, "'team':'x','group':'" + ns + "'"));
      whole.state.put(share("a", "'floor':{'cpu':'2'}"));
      whole.state.put(share("idle", "'floor':{'cpu':'2'}"));
      whole.state.put(own_pod);
      whole.state.put(pod({.name = "theirs", .cpu = "3", .ns = "b"}));
    });
  }

  std::string applied_quota(const std::string& ns) const {
    const AppliedQuota applied{
        whole.viewer.path(whole.ledger.totals().memberships(ns).at(0), AppliedQuota::holders_shown)};
    return write_applied_quota(ns, applied, whole.ledger.totals().now());
  }
  void load_tenant(const std::vector<ObjectPtr>& visible) {
    loaded.applied.push_back(read_applied_quota(JsonParser().parse(applied_quota("a"))));
    tenant.load(whole.ledger.totals().now(), [&] {
      for (const ObjectPtr& one : visible) tenant.state.put(one);
      stand_in_for_hidden_quotas(tenant.state, loaded);
    });
    SpentHours(SourceScope()).give_to(tenant, loaded);
  }
  static std::string room(const Judge& judge) {
    return judge.viewer.path(judge.ledger.totals().memberships("a").at(0))
        .room()
        .available.amount_of("cpu")
        .to_string();
  }

  const ObjectPtr own_pod = pod({.name = "own"});
  Judge whole;
  Judge tenant;
  LoadedSource loaded{LoadedSource::From::files};
};

TEST_CASE_METHOD(Views, "a tenant has the room that the whole tree leaves, and their own pods count once") {
  load_tenant({own_pod});
  CHECK(room(whole) == "4");
  CHECK(room(tenant) == "4");
  CHECK(loaded.applied_as_of.at("team") == noon);
  CHECK(tenant.judge(create({.name = "new", .cpu = "4"}), {}).allowed());
  CHECK(tenant.judge(create({.name = "new", .cpu = "4001m"}), {}).code == 403);
  tenant.state.erase("pods", "a", "own");
  CHECK(room(tenant) == "5");
}

TEST_CASE_METHOD(Views, "pods that a tenant may not list stay counted, as the AppliedQuota reports them") {
  loaded.listed_only_in["pods"] = {};
  load_tenant({});
  CHECK(room(tenant) == "4");
}

TEST_CASE_METHOD(Views, "a share that the tenant can see is not kept for twice") {
  load_tenant({own_pod, share("idle", "'floor':{'cpu':'2'}")});
  CHECK(room(tenant) == "4");
}

TEST_CASE_METHOD(Views, "a ClusterQuota that is seen whole has no stand-in") {
  load_tenant({own_pod, team_quota("'cpu':'50'"), team_namespace("a")});
  CHECK(room(tenant) == "49");
  CHECK(loaded.applied_as_of.empty());
}

TEST_CASE_METHOD(Views, "a tenant learns the hours that others have taken, and only their own usage") {
  const auto running = [](const std::string& ns, const std::string& cpu) {
    std::string text = pod_text({.name = "job",
                                 .cpu = cpu,
                                 .ns = ns,
                                 .more_spec = "'activeDeadlineSeconds':10800,'terminationGracePeriodSeconds':0,"});
    return object("pods", text.insert(1, "'status':{'startTime':'2026-12-15T12:00:00Z'},"));
  };
  whole.state.put(team_quota("'cpu':'10'", "{'matchLabels':{'team':'x'}},'hours':{'hard':{'cpu':'20'}}"));
  whole.ledger.usage().adopt(whole.ledger.usage().entries().at("team"), {});
  whole.state.put(running("a", "1"));
  whole.state.put(running("b", "2"));
  whole.advance_to(noon + 1h);
  whole.ledger.usage().prepare(whole.ledger.usage().entries().at("team"), false);
  load_tenant({own_pod, running("a", "1")});

  const HoursView seen = tenant.viewer.path(tenant.ledger.totals().memberships("a").at(0)).path.at(0).hours.at(0);
  CHECK(hours_text(seen.spent) == "3");
  CHECK(hours_text(seen.committed) == "6");
  const UsageMonth own = read_member_usage(JsonParser().parse(applied_quota("a"))).value();
  REQUIRE(own.rows.size() == 1);
  CHECK(own.rows.begin()->second.total() == Cell{milli_seconds_per_hour, 1000});
}

}  // namespace allot::tenant_view_test
