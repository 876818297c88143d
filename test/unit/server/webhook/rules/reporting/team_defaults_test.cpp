#include "leader.h"

namespace allot::reporting_test {

// Namespace a is a member of a ClusterQuota with `limits`, and the API server stores what the leader writes.
struct TeamWithDefaults : Leader {
  int version = 0;
  std::string refusal;

  TeamWithDefaults() {
    surroundings.registration =
        read_registration(JsonParser().parse(sample::json(
                              "{'metadata':{'annotations':{'allot.dev/exempt-prefixes':'system-'}},'webhooks':"
                              "[{'rules':[{'apiGroups':[''],'resources':['pods'],'operations':['CREATE']}]}]}")),
                          {});
    judge.state.put(member_of("team", "a"));
    set_default("100m");
  }

  void set_default(const std::string& cpu, const std::string& more_spec = "") {
    judge.state.put(cluster_quota(
        "team",
        more_spec + "'hard':{'pods':9},'limits':[{'type':'Container','defaultRequest':{'cpu':'" + cpu + "'}}]"));
  }

  // Someone else's write of the LimitRange.
  void store(const std::string& ns, const std::string& uid, const std::string& metadata = "") {
    judge.state.put(sample::object(
        LimitRange::resource_name,
        fmt::format("{{'metadata':{{{}'name':'allot-team','namespace':'{}','uid':'{}','resourceVersion':'{}'}}}}",
                    metadata, ns, uid, ++version)));
  }

  std::string default_in(const std::string& ns) const {
    const auto* range = judge.state.get<LimitRange>(ns, "allot-team");
    if (range == nullptr) return "none";
    return range->items.empty() ? "empty" : range->items[0].default_request.amount_of("cpu").to_string();
  }

  int run(Duration time = 2s) {
    return publish(reports.team_defaults(), time, [&](const TeamDefaultsJob& job) {
      if (!refusal.empty()) return WriteResult{.is = WriteResult::Is::refused, .cause = refusal};
      if (job.does == TeamDefaultsJob::Does::remove) {
        judge.state.erase(LimitRange::resource_name, job.ns, job.stored->name);
        return WriteResult();
      }
      JsonParser parser;
      const std::string body = job.body();
      const auto written = read_object(LimitRange::resource_name, parser.parse(body), {.ns = job.ns});
      written->uid = Uid::from("made");
      written->resource_version = static_cast<ResourceVersion>(++version);
      judge.state.put(written);
      return WriteResult{.uid = written->uid, .version = written->resource_version};
    });
  }
};

TEST_CASE("a member's LimitRange is made, follows the field, and goes when the namespace leaves or the field does") {
  TeamWithDefaults team;
  CHECK(team.run() == 1);
  CHECK(team.default_in("a") == "100m");
  team.judge.state.put(member_of("team", "b"));
  team.set_default("200m");
  CHECK(team.run() == 2);
  CHECK((team.default_in("a") == "200m" && team.default_in("b") == "200m"));
  team.judge.state.put(member_of("other", "b"));
  CHECK(team.run() == 1);
  CHECK(team.default_in("b") == "none");
  team.judge.state.put(cluster_quota("team", "'hard':{'pods':9}"));
  CHECK(team.run(60s) == 1);
  CHECK(team.default_in("a") == "none");
}

TEST_CASE("a team's LimitRange is restored after a delete, and after an edit that leaves no sign of its maker") {
  TeamWithDefaults team;
  team.run();
  team.judge.state.erase(LimitRange::resource_name, "a", "allot-team");
  CHECK(team.run() == 1);
  team.store("a", "made");
  CHECK(team.run() == 1);
  CHECK(team.default_in("a") == "100m");
}

TEST_CASE("no LimitRange is written outside enforce mode, in an exempt namespace, or while allot is switched off") {
  TeamWithDefaults team;
  for (const std::string ns : {"home", "kube-system", "system-x"}) team.judge.state.put(member_of("team", ns));
  team.judge.state.put(member_of("team", "soft", ",'allot.dev/mode':'warn'"));
  CHECK(team.run() == 1);
  team.set_default("100m", "'mode':'audit',");
  CHECK(team.run() == 1);
  CHECK(team.default_in("a") == "none");
  team.set_default("100m");
  team.surroundings.registration = {.is = Registration::Is::missing};
  CHECK(team.run() == 0);
}

TEST_CASE("someone else's LimitRange is left alone, also a copy of allot's, and the taken name is reported") {
  TeamWithDefaults team;
  team.judge.state.put(member_of("other", "b"));
  team.store("a", "theirs");
  team.store("b", "copy", "'labels':{'allot.dev/made-for':'a'},");
  CHECK(team.run() == 0);
  const std::string gap =
      "limits: allot cannot write LimitRange allot-team in namespace a: a LimitRange that allot did not make has that "
      "name";
  const auto status = team.reports.statuses().next(team.surroundings, team.now);
  REQUIRE(status);
  CHECK(status->view.gaps == std::vector{gap});
  const auto event = team.reports.events().next(team.now);
  REQUIRE(event);
  CHECK((event->ns == "a" && event->reason == "NameTaken"));

  team.judge.state.erase(LimitRange::resource_name, "a", "allot-team");
  CHECK(team.run() == 1);
  CHECK(team.reports.team_defaults().gap_of("team").empty());
}

TEST_CASE("a LimitRange that the API server refuses is reported, and tried ever less often") {
  TeamWithDefaults team;
  team.refusal = "HTTP 403";
  CHECK(team.run(60s) == 7);
  CHECK(team.reports.team_defaults().gap_of("team") ==
        "limits: allot cannot write LimitRange allot-team in namespace a: HTTP 403");
}

TEST_CASE("forecasts assume the LimitRanges that allot would write, and no others") {
  TeamWithDefaults team;
  team.judge.state.put(member_of("team", "taken"));
  team.judge.state.put(member_of("other", "left"));
  team.store("taken", "theirs");
  team.store("left", "made", "'labels':{'allot.dev/made-for':'left'},");
  assume_team_defaults(team.judge.state, team.judge.ledger.totals(), Mode::enforce);
  CHECK(team.default_in("a") == "100m");
  CHECK(team.default_in("taken") == "empty");
  CHECK(team.default_in("left") == "none");
}

TEST_CASE("the webhook forecasts a workload with its team's defaults before the LimitRange is written") {
  TeamWithDefaults team;
  const Review web = sample::write("deployments.apps",
                                   "{'metadata':{'name':'web','namespace':'a'},'spec':{'selector':{'matchLabels':{'a':"
                                   "'b'}},'template':{'metadata':{'labels':{'a':'b'}},'spec':{'containers':[{'name':"
                                   "'c'}]}}}}");
  const auto excerpt = team.judge.excerpt_for(web);
  CHECK(excerpt->facts().state.get<LimitRange>("a", "allot-team") != nullptr);
  CHECK(team.default_in("a") == "none");
}

}  // namespace allot::reporting_test
