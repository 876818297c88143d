#include "server/webhook/serve/usage_survey.h"

#include <catch2/catch.hpp>

#include "quota/usage/recorded_cluster.h"
#include "reviews.h"

namespace allot::usage_survey_test {

void add_quotas(Judge& judge, int count, int keys) {
  std::string hard = "'pods':'1'";
  for (int key = 1; key < keys; ++key) hard += fmt::format(",'requests.x.io/r{}':'1'", key);
  for (int number = 0; number < count; ++number) judge.state.put(sample::quota(hard, fmt::format("ns{}", number)));
}

std::map<std::string, std::vector<prometheus::ClientMetric>> series_of(UsageSurvey& survey) {
  Gauges gauges;
  survey.add_to(gauges);
  std::map<std::string, std::vector<prometheus::ClientMetric>> series;
  for (prometheus::MetricFamily& family : std::move(gauges).take()) series[family.name] = std::move(family.metric);
  return series;
}

TEST_CASE("a scrape copies quotas a slice at a time, and misses none when one goes in between") {
  Judge judge;
  add_quotas(judge, 40, 100);
  UsageSurvey survey;

  while (series_of(survey)["allot_quota_hard"].empty()) REQUIRE(survey.look_on(judge));
  UsageSurvey first_slice = survey;
  CHECK(series_of(first_slice)["allot_quota_hard"].size() <= 600);
  judge.state.erase(Quota::resource_name, "ns0", "q");
  while (survey.look_on(judge)) {
  }

  CHECK(series_of(survey)["allot_quota_hard"].size() == 4000);
}

TEST_CASE("a scrape has a bounded size, keeps ClusterQuotas, and counts the quotas that it leaves out") {
  Judge judge;
  add_quotas(judge, 25, 500);
  judge.state.put(sample::team_quota("'pods':'7'"));
  UsageSurvey survey;

  while (survey.look_on(judge)) {
  }

  auto series = series_of(survey);
  CHECK(series["allot_quota_hard"].size() == 1 + 19 * 500);
  CHECK(series["allot_quota_hard"].at(0).gauge.value == 7);
  CHECK(series["allot_quotas_not_reported"].at(0).gauge.value == 6);
}

TEST_CASE("one lead's shares and members crowd no other team out of a scrape") {
  Judge judge;
  std::string hard = "'pods':'1000'";
  for (int key = 1; key < 50; ++key) hard += fmt::format(",'requests.x.io/r{}':'1'", key);
  const auto add_team = [&](const std::string& team, int shares) {
    judge.state.put(sample::object(
        Quota::cluster_resource_name,
        fmt::format("{{'metadata':{{'name':'{0}'}},'spec':{{'namespaceSelector':{{'matchLabels':{{'team':'{0}'}}}},"
                    "'sharesFrom':'{0}-0','hard':{{{1}}}}}}}",
                    team, hard)));
    for (int number = 0; number < shares; ++number) {
      judge.state.put(sample::team_namespace(fmt::format("{}-{}", team, number), "'team':'" + team + "'"));
      judge.state.put(sample::object(
          Quota::share_resource_name,
          fmt::format("{{'metadata':{{'name':'s{1}','namespace':'{0}-0'}},'spec':{{'parent':{{'kind':'ClusterQuota',"
                      "'name':'{0}'}},'namespaceSelector':{{'matchLabels':{{'no':'one'}}}},'hard':{{'pods':'1'}}}}}}",
                      team, number)));
    }
  };
  judge.load({}, [&] {
    add_team("big", 700);
    add_team("small", 3);
  });
  judge.state.put(sample::quota("'pods':'1'", "alone"));
  UsageSurvey survey;

  while (survey.look_on(judge)) {
  }

  auto series = series_of(survey);
  const auto count_with = [&](const std::string& family, const std::string& label, const std::string& value) {
    return std::count_if(series[family].begin(), series[family].end(), [&](const prometheus::ClientMetric& one) {
      return std::count(one.label.begin(), one.label.end(), prometheus::ClientMetric::Label{label, value}) == 1;
    });
  };
  CHECK(series["allot_quotas_not_reported"].at(0).gauge.value > 0);
  CHECK(count_with("allot_quota_hard", "name", "small") == 50);
  CHECK(count_with("allot_quota_hard", "namespace", "small-0") == 3);
  CHECK(count_with("allot_quota_hard", "namespace", "alone") == 1);
  CHECK(count_with("allot_namespace_used", "name", "small") == 3 * 50);
  CHECK(series["allot_namespace_used"].size() == UsageSurvey::max_member_keys);
}

// What the one series of each family says, for a ClusterQuota with one key.
struct Scraped {
  explicit Scraped(const std::string& spec) {
    judge.state.put(sample::team_namespace("a"));
    judge.state.put(sample::object(Quota::cluster_resource_name,
                                   "{'metadata':{'name':'team'},'spec':{'namespaceSelector':{}," + spec + "}}"));
  }
  void add_pod(const std::string& name, const std::string& cpu, const std::string& metadata) {
    judge.state.put(sample::object(
        "pods", fmt::format("{{'metadata':{{'name':'{0}','uid':'{0}',{2}}},'spec':{{'containers':[{{'name':'c',"
                            "'resources':{{'requests':{{'cpu':'{1}'}}}}}}]}}}}",
                            name, cpu, metadata)));
  }
  std::map<std::string, double> values() const {
    UsageSurvey survey;
    while (survey.look_on(judge)) {
    }
    std::map<std::string, double> found;
    for (const auto& [family, series] : series_of(survey)) {
      CHECK(series.size() == 1);
      found[family] = series.front().gauge.value;
    }
    return found;
  }

  Judge judge;
};

TEST_CASE("a scrape has the reserve and its use, and the room that groups and writes in flight hold") {
  Scraped team("'hard':{'requests.cpu':'20'},'reserve':{'amounts':{'requests.cpu':'20%'}}");
  CHECK(team.values().at("allot_quota_reserve_used") == 0);
  CHECK(!team.values().contains("allot_quota_in_flight"));

  team.add_pod("worker", "2", "'labels':{'allot.dev/group':'g'},'annotations':{'allot.dev/group-size':'4'}");
  REQUIRE(team.judge.judge(sample::create({"coming", "500m"}), {.role = Role::leader}).allowed());
  team.add_pod("large", "15", "'labels':{}");

  const auto values = team.values();
  CHECK(values.at("allot_quota_reserve") == 4);
  CHECK(values.at("allot_quota_reserve_used") == 1);
  CHECK(values.at("allot_quota_kept_for_groups") == 6);
  CHECK(values.at("allot_quota_in_flight") == 0.5);
}

TEST_CASE("a scrape does not grow with the values of a label, and has no series twice") {
  Scraped team(
      "'hard':{'requests.cpu':'1000'},'perLabel':[{'pod':'user','hard':{'requests.cpu':'2'},'overrides':{'ann':{"
      "'requests.cpu':'8'}}},{'pod':'user','hard':{'requests.cpu':'100'}}]");
  const auto add_user = [&](const std::string& user, const std::string& cpu) {
    team.add_pod(user, cpu, "'labels':{'user':'" + user + "'}");
  };
  for (int number = 0; number < 200; ++number) add_user(fmt::format("u{}", number), "1");
  add_user("ann", "6");
  CHECK(team.values().at("allot_quota_label_fullest_ratio") == 0.75);
  CHECK(team.values().at("allot_quota_label_values_full") == 0);

  add_user("bob", "2");
  CHECK(team.values().at("allot_quota_label_values_full") == 1);
}

TEST_CASE("a scrape has a budget's hours, and when they run out if that is within the period") {
  sample::RecordedCluster cluster;
  cluster.put_quota("'hours':{'period':'Day','hard':{'requests.cpu':'10'}},");
  cluster.put(sample::team_namespace("a"));
  cluster.start_replica();
  const auto scrape = [&] {
    UsageSurvey survey;
    while (survey.look_on(cluster.replicas.front().judge)) {
    }
    return series_of(survey);
  };
  CHECK(!scrape().contains("allot_quota_hours_run_out_timestamp_seconds"));

  const WallTime began = cluster.now;
  cluster.put(sample::TimedPod{.name = "train", .millicores = 2000, .deadline = 3 * 3600, .started = began});
  cluster.pass(std::chrono::hours(1));

  auto series = scrape();
  const auto hours = [&](const std::string& name) { return series["allot_quota_hours_" + name].at(0).gauge.value; };
  CHECK(hours("hard") == 10);
  CHECK(hours("spent") == 2);
  CHECK(hours("committed") == 4);
  CHECK(hours("left") == 4);
  CHECK(hours("run_out_timestamp_seconds") == (began + std::chrono::hours(5)).time_since_epoch().count());
}

}  // namespace allot::usage_survey_test
