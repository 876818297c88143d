#include "server/webhook/serve/usage_survey.h"

#include <catch2/catch.hpp>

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

  REQUIRE(survey.look_on(judge));
  UsageSurvey first_slice = survey;
  CHECK(series_of(first_slice)["allot_quota_hard"].size() <= 500);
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

}  // namespace allot::usage_survey_test
