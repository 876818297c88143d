#include "team.h"

namespace allot::reserve_and_groups_test {

using namespace sample;
using namespace std::chrono_literals;

// A Deployment has four pods of 2, under a hard of 10 with a reserve of 2.
struct FullBudget : Team {
  FullBudget() {
    set_quota("'hard':{'cpu':10},'reserve':{'amounts':{'requests.cpu':'20%'},'users':['issuer']}");
    put_deployment(4);
    for (const std::string set : {"web-old", "web-new"})
      state.put(
          object("replicasets.apps",
                 fmt::format("{{'metadata':{{'name':'{0}','uid':'{0}','ownerReferences':[{{'apiVersion':'apps/v1',"
                             "'kind':'Deployment','name':'web','uid':'web','controller':true}}]}},'spec':{{}}}}",
                             set)));
    for (int number = 0; number < 4; ++number)
      store({.name = fmt::format("web-old-{}", number), .requests = "'cpu':'2'", .owner = "web-old"});
  }
  void put_deployment(int replicas) {
    state.put(object("deployments.apps", fmt::format("{{'metadata':{{'name':'web','uid':'web'}},'spec':{{'replicas':{},"
                                                     "'template':{{'spec':{{'containers':[{{'name':'c'}}]}}}}}}}}",
                                                     replicas)));
  }
  static TeamPod surge(const std::string& cpu, const std::string& name = "web-new-0") {
    return {.name = name, .requests = "'cpu':'" + cpu + "'", .owner = "web-new"};
  }
};

TEST_CASE_METHOD(FullBudget, "only what replaces something may take the reserve") {
  CHECK(
      create({"new"}).denial() ==
      "exceeded quota: team, requested: cpu=1, used: cpu=8, reserve: cpu=2, limited: cpu=10 (a ClusterQuota, shared by "
      "2 "
      "namespaces). The reserve is only for pods that replace others, as in a rollout. Free some room, or raise hard");
  CHECK(probe(surge("2"), replica_set_controller) == 200);
  CHECK(probe(surge("2"), "system:kube-controller-manager") == 200);
  CHECK(probe(surge("2500m"), replica_set_controller) == 403);
  CHECK(probe({.name = "solver", .requests = "'cpu':'2'"}, "issuer") == 200);
  CHECK(probe({.name = "solver", .requests = "'cpu':'3'"}, "issuer") == 403);

  SECTION("a tenant's pod that names the owner is growth") { CHECK(probe(surge("2")) == 403); }
  SECTION("so is a fifth replica") {
    put_deployment(5);
    CHECK(probe(surge("2"), replica_set_controller) == 403);
  }
  SECTION("a second surge pod waits until an old pod has gone, also after a takeover") {
    REQUIRE(create(surge("2"), replica_set_controller).allowed());
    hand_reservations_over();
    CHECK(probe(surge("2", "web-new-1"), replica_set_controller) == 429);
    store(surge("2"));
    CHECK(probe(surge("2", "web-new-1"), replica_set_controller) == 403);
    state.erase("pods", "a", "web-old-0");
    CHECK(probe(surge("2", "web-new-1"), replica_set_controller) == 200);
  }
  SECTION("a larger pod needs room for its growth outside the reserve") {
    set_quota("'hard':{'cpu':12},'reserve':{'amounts':{'cpu':'3500m'}}");
    CHECK(probe(surge("2500m"), replica_set_controller) == 200);
    CHECK(probe(surge("2501m"), replica_set_controller) == 403);
  }
  SECTION("a cap for each namespace always holds") {
    set_quota("'hard':{'cpu':10},'reserve':{'amounts':{'cpu':2}},'perNamespace':{'cpu':8}");
    CHECK(probe(surge("2"), replica_set_controller) == 403);
  }
  SECTION("a surge takes nothing from the floor of another share") {
    set_quota("'hard':{'cpu':14},'reserve':{'amounts':{'cpu':2}},'sharesFrom':'leads'");
    state.put(team_namespace("b", "'team':'x','part':'b'"));
    put_share(share_text("leads", "b", "team", "'part':'b'", "'floor':{'cpu':4}"));
    store(surge("2"));
    CHECK(probe(surge("2", "web-new-1"), replica_set_controller) == 403);
    CHECK(probe({.name = "p", .requests = "'cpu':'4'", .ns = "b"}) == 200);
  }
}

struct Gang : Team {
  Gang() { set_quota("'hard':{'cpu':10}"); }
  static TeamPod worker(const std::string& job, int number, const std::string& created = "00:00:00") {
    return {.name = job + std::to_string(number),
            .group_size = 8,
            .owner = job,
            .more_metadata = "'creationTimestamp':'2027-01-01T" + created + "Z',"};
  }
  static TeamPod finished(TeamPod pod, const std::string& at) {
    pod.status =
        "'phase':'Succeeded','containerStatuses':[{'name':'c','state':{'terminated':{'finishedAt':'2027-01-01T" + at +
        "Z'}}}]";
    return pod;
  }
  std::string kept() { return judge.ledger.totals().find({"", "team"})->root().lines[0].awaited.all.to_string(); }
};

TEST_CASE_METHOD(Gang, "the first pod of a group keeps room for the rest") {
  REQUIRE(create(worker("one", 0)).allowed());
  hand_reservations_over();
  CHECK(kept() == "7");
  CHECK(probe(worker("two", 0)) == 429);
  store(worker("one", 0));
  CHECK(
      create(worker("two", 0)).denial() ==
      "exceeded quota: team, requested: cpu=1, used: cpu=1, kept for groups: cpu=7, limited: cpu=10 (a ClusterQuota, "
      "shared by 2 namespaces). Its group of 8 pods is admitted whole or not at all, and needs cpu=7 beside this pod");
  CHECK(probe({.name = "lone", .requests = "'cpu':'2'"}) == 200);
  CHECK(probe({.name = "lone", .requests = "'cpu':'2001m'"}) == 403);

  SECTION("its later pods take from that room") {
    store({.name = "lone", .requests = "'cpu':'2'"});
    for (int number = 1; number < 8; ++number) CHECK(create(worker("one", number)).allowed());
    CHECK(kept() == "0");
    CHECK(probe(worker("one", 8)) == 429);
  }
  SECTION("hard always wins") {
    set_quota("'hard':{'cpu':2}");
    store(worker("one", 1));
    CHECK(probe(worker("one", 2)) == 403);
  }
  SECTION("each pod that it lacks is taken to be like its largest") {
    TeamPod larger = worker("one", 1);
    larger.requests = "'cpu':'1300m'";
    CHECK(probe(larger) == 403);
    larger.requests = "'cpu':'1200m'";
    store(larger);
    CHECK(kept() == "7200m");
  }
  SECTION("the room is kept for five minutes from its newest pod") {
    store(worker("one", 1, "00:01:00"));
    judge.advance_to(*parse_timestamp("2027-01-01T00:05:59Z"));
    CHECK(kept() == "6");
    judge.advance_to(*parse_timestamp("2027-01-01T00:06:00Z"));
    CHECK(kept() == "0");
    CHECK(probe(worker("two", 0)) == 200);
  }
  SECTION("a pod that ended in this run counts, and one of an earlier run does not") {
    store(finished(worker("one", 1), "00:00:05"));
    CHECK(kept() == "6");
    store(finished(worker("one", 0), "00:00:05"));
    CHECK(kept() == "0");
    store(worker("one", 2, "00:00:09"));
    CHECK(kept() == "7");
  }
  SECTION("a Job lacks no more than its completions leave") {
    state.put(object("jobs.batch",
                     "{'metadata':{'name':'one','uid':'one'},'spec':{'completions':9,'template':{'spec':{'containers':"
                     "[{'name':'c'}]}}},'status':{'succeeded':6}}"));
    CHECK(kept() == "2");
  }
  SECTION("a ResourceQuota ignores groups") {
    state.put(quota("'pods':'3'"));
    CHECK(probe({"lone"}) == 200);
  }
  SECTION("it goes with the namespace") {
    state.put(team_namespace("a", ""));
    CHECK(kept() == "0");
    state.put(team_namespace("a"));
    CHECK(kept() == "7");
  }
}

TEST_CASE_METHOD(Gang, "room that only a reservation keeps holds its owner back") {
  REQUIRE(create(worker("one", 0)).allowed());
  const auto retry_at = [&](Duration time) {
    return ask(write("pods", worker("one", 1).text()), "tenant", {.now = Instant(time), .role = Role::leader}).code;
  };
  CHECK(retry_at(3s) == 429);
  CHECK(retry_at(1s) == 200);
}

TEST_CASE_METHOD(Gang, "a pod that cannot be placed in a group is refused with its field") {
  CHECK(create({.name = "p", .group_size = 5000, .owner = "job"}).denial() ==
        "failed quota: team: metadata.annotations[allot.dev/group-size]: must be a whole number from 1 to 4096, in "
        "quotes");
  CHECK(create({.name = "p", .group_size = 2}).denial() ==
        "failed quota: team: metadata.labels[allot.dev/group]: is required, since the pod has allot.dev/group-size and "
        "no "
        "owner");
}

}  // namespace allot::reserve_and_groups_test
