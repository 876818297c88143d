#include "recorded_cluster.h"

namespace allot::record_test {

using namespace sample;
using namespace std::chrono_literals;
using Catch::Contains;

const RowKey::View team_cpu{"", "", "requests.cpu"};

struct OnePod : RecordedCluster {
  OnePod() {
    put_quota();
    put(team_namespace("a"));
    start_replica();
    put(TimedPod{.name = "first", .millicores = 2000, .started = now});
  }
};

TEST_CASE("periods start at midnight, on Monday and on the first") {
  const WallTime time = at_time("2027-01-01T23:59:59Z");
  CHECK(period_around(Period::day, time) == Interval{*parse_day("2027-01-01"), *parse_day("2027-01-02")});
  CHECK(period_around(Period::week, time) == Interval{*parse_day("2026-12-28"), *parse_day("2027-01-04")});
  CHECK(period_around(Period::month, time) == Interval{*parse_month("2027-01"), *parse_month("2027-02")});
  CHECK_FALSE(is_expired(*parse_month("2025-12"), time));
  CHECK(is_expired(*parse_month("2025-11"), time));
}

TEST_CASE("a record of version 1 reads as it was written") {
  const std::string text = json(
      "{'apiVersion':'allot.dev/v1alpha1','kind':'UsageRecord','metadata':{'name':'ml.2026-11','resourceVersion':'7',"
      "'labels':{'allot.dev/month':'2026-11'}},'spec':{'version':1,'quota':'ml','month':'2026-11',"
      "'from':'2026-11-01T00:00:00Z','until':'2026-11-02T12:00:00Z',"
      "'gaps':[{'from':'2026-11-01T10:00:00Z','until':'2026-11-01T10:05:00Z'}],"
      "'promises':[{'resource':'requests.cpu','committed':'3600','rate':'1.5','lease':'720','bounded':true}],"
      "'surcharges':[{'resource':'requests.cpu','time':'2026-11-01T10:05:00Z','seconds':'720'}],"
      "'rows':[{'resource':'requests.cpu','hard':'8','seconds':['86400','0.001'],'peaks':['1','0.001']},"
      "{'share':'leads/vision','namespace':'a','resource':'requests.cpu','seconds':['86400.001'],'peaks':['1']}]}}");
  RecordReader reader;
  reader.add(JsonParser().parse(text));
  const UsageMonth month = std::move(reader).finish().months.at(0);
  CHECK(month.rows.find(team_cpu)->second == UsageRow{8000, {{86'400'000, 1000}, {1, 1}}});
  CHECK(month.charged_since(team_cpu, month.start) == 87'120'001);
  CHECK(month.charged_since(team_cpu, month.start + 24h) == 1);
  CHECK(write_record(month, 0).head == text);
}

TEST_CASE("a large month is stored in parts that each stay far below 1 MiB") {
  const WallTime start = *parse_month("2026-12");
  UsageMonth month{std::string(253, 'q'), start, {start, start + 1h}};
  for (int index = 0; index < 600; ++index)
    month.rows[RowKey::from({fmt::format("leads/{:0>253}", index), "", "pods"})].cells.assign(31, {1e36, 1e30});
  const RecordObjects objects = write_record(month, 5);
  REQUIRE(objects.parts.size() >= 2);
  CHECK(objects.part_names.back().size() <= max_name_bytes);
  CHECK(record_name(month.quota, start) != record_name(std::string(252, 'q') + "r", start));

  RecordReader whole;
  RecordReader without_parts;
  JsonParser parser;
  for (const std::string& part : objects.parts) {
    CHECK(part.size() < 600 << 10);
    whole.add(parser.parse(part));
  }
  CHECK(objects.head.size() < 600 << 10);
  CHECK(whole.add(parser.parse(objects.head)) == objects.part_names);
  const RecordReader::Result of_whole = std::move(whole).finish();
  CHECK(of_whole.months.at(0).rows.size() == 600);
  without_parts.add(parser.parse(objects.head));
  const RecordReader::Result broken = std::move(without_parts).finish();
  CHECK(broken.months.empty());
  CHECK_THAT(broken.faults.at(0), Contains("is missing"));
}

TEST_CASE_METHOD(OnePod, "a record that cannot be read is never replaced, and counting goes on") {
  const auto [good, bad, fault] = GENERATE(table<std::string, std::string, std::string>(
      {{R"("version":1)", R"("version":2)", "spec.version: is 2, and this allot reads only version 1"},
       {R"("hard":"1000")", R"("hard":"nan")", "is not an amount"},
       {R"("month":"2026-11","from")", R"("month":"2026-10","from")", "must lie in the record's month"}}));
  pass(1h);
  replicas.clear();
  std::string& record = records.at("team.2026-11");
  const std::string sound = record;
  const std::string unreadable = record.replace(record.find(good), good.size(), bad);
  CHECK_THROWS_WITH(months(), Contains(fault));
  start_replica();
  for (int hour = 0; hour < 3; ++hour) pass(1h);
  CHECK(record == unreadable);

  record = sound;
  pass(1h);
  CHECK(stored_hours(team_cpu) == 10);
}

TEST_CASE_METHOD(OnePod, "a quota's record is written every five minutes, however many pods come") {
  const int before = writes;
  for (int second = 0; second < 600; ++second) {
    put(TimedPod{.name = std::to_string(second), .started = now});
    pass(1s);
  }
  CHECK(writes - before == 2);
}

TEST_CASE_METHOD(OnePod, "a start and an end that the watch shows late count from when they happened") {
  TimedPod late{.name = "late", .millicores = 3600, .started = now + 290s};
  pass(300s);
  pass(10s);
  put(late);
  pass(290s);
  late.ended = now - 10s;
  put(late);
  pass(3000s);
  CHECK(stored_hours(team_cpu) == Approx(2.3));
}

TEST_CASE_METHOD(OnePod, "a member's own figures have what it ran since the last record") {
  put(team_namespace("b"));
  put(TimedPod{.name = "other", .ns = "b", .started = now});
  pass(1h);
  pass(90s);
  erase("pods", "a", "first");
  const UsageMonth own = replicas.front().judge.ledger.usage().entries().at("team").book.month_of_member("a").value();
  CHECK(stored_hours({"", "a", "requests.cpu"}) == 2);
  CHECK(own.rows.size() == 2);
  CHECK(own.rows.at(RowKey::from({"", "a", "requests.cpu"})).total() == Cell{2000 * 3690, 2000});
  CHECK(own.counted.until == now);
}

TEST_CASE_METHOD(OnePod, "for a time with no replica, what still exists is counted and the gap is recorded") {
  put(TimedPod{.name = "deleted", .started = now});
  put(TimedPod{.name = "finished", .started = now});
  pass(1h);
  replicas.clear();
  const WallTime lost = now;
  pass(24h * 70);
  erase("pods", "a", "deleted");
  put(TimedPod{.name = "finished", .started = lost - 1h, .ended = lost + 2h});
  put(TimedPod{.name = "new", .started = now - 5h});
  start_replica();
  CHECK(stored_hours(team_cpu) == 2 * (1 + 24 * 70) + 1 + 3 + 5);
  const std::vector<UsageMonth> all = months();
  REQUIRE(all.size() == 4);
  for (const UsageMonth& month : all) CHECK(month.gaps == std::vector{month.whole().within({lost, now})});
}

TEST_CASE_METHOD(OnePod, "a record outlives its quota, and a deleted record is made again") {
  pass(1h);
  records.clear();
  pass(1h);
  CHECK(stored_hours(team_cpu) == 4);
  erase("clusterquotas.allot.dev", "", "team");
  pass(1h);
  pass(1h);
  CHECK(replicas.front().judge.ledger.usage().entries().empty());
  CHECK(stored_hours(team_cpu) == 4);
}

TEST_CASE_METHOD(OnePod, "a leader that was deposed takes in what its successor wrote") {
  start_replica();
  replicas.back().term = 100;
  for (int step = 0; step < 12; ++step) pass(5min);
  CHECK(stored_hours(team_cpu) == 2);
}

}  // namespace allot::record_test
