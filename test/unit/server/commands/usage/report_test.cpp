#include "server/commands/usage/report.h"

#include <catch2/catch.hpp>

#include "admission/json/parser.h"

namespace allot::usage_report_test {

using namespace std::chrono_literals;
using Catch::Contains;
using By = UsageQuery::By;

WallTime day(std::string_view text) { return parse_day(text).value(); }

Cell used(double cores, double hours, double peak) { return {cores * hours * milli_seconds_per_hour, peak * 1000}; }

// From the 29th of November to noon of the 2nd of December.
std::vector<UsageMonth> two_months(const std::string& quota = "ml", const std::string& ns = "train") {
  UsageMonth november{quota, day("2026-11-01"), {day("2026-11-29"), day("2026-12-01")}};
  november.gaps = {{day("2026-12-01") - 1h, day("2026-12-01")}};
  UsageRow& early = november.rows[RowKey::from({"", "", "requests.cpu"})] = {16'000, std::vector<Cell>(28)};
  early.cells.insert(early.cells.end(), {used(1, 24, 2), used(0, 24, 0)});
  november.rows[RowKey::from({"", "gone", "requests.cpu"})].cells = {used(1, 24, 2)};

  UsageMonth december{quota, day("2026-12-01"), {day("2026-12-01"), day("2026-12-02") + 12h}};
  december.gaps = {{day("2026-12-01"), day("2026-12-01") + 1h}};
  december.rows[RowKey::from({"", "", "requests.cpu"})] = {8000, {used(4, 24, 6), used(8, 12, 8)}};
  december.rows[RowKey::from({"", "", "requests.memory"})].cells = {used(1 << 30, 24, 1 << 30)};
  december.rows[RowKey::from({"leads/vision", "", "requests.cpu"})].cells = {used(4, 24, 6), used(8, 12, 8)};
  december.rows[RowKey::from({"leads/vision", ns, "requests.cpu"})].cells = {used(1, 192, 8)};
  return {november, december};
}

UsageReport report(UsageQuery query, const std::string& since = "2026-11", const std::string& until = "") {
  query.period = read_period(since, until, day("2026-12-02") + 13h);
  return make_report(two_months(), query);
}

TEST_CASE("a period has whole days, and by default is this month") {
  const WallTime now = day("2026-12-30") + 7h;
  const auto [since, until, expected] = GENERATE(
      table<std::string, std::string, std::string>({{"", "", "2026-12-01 to 2026-12-30"},
                                                    {"2026-11", "2026-11", "2026-11-01 to 2026-11-30"},
                                                    {"", "2026-10-15", "2026-10-01 to 2026-10-15"},
                                                    {"7d", "", "2026-12-23 to 2026-12-30"},
                                                    {"2026-12-24T18:00:00Z", "1d", "2026-12-24 to 2026-12-29"}}));
  CHECK(say_period(read_period(since, until, now)) == expected);
  CHECK_THROWS_WITH(read_period("2026-13", "", now), Contains("--since: \"2026-13\" is not a month"));
  CHECK_THROWS_WITH(read_period("2026-12", "2026-11", now), "--since lies after --until");
}

TEST_CASE("the text has hours, the average and the peak against hard, the days, and the gap") {
  CHECK(report_as_text(report({}), false) ==
        "Usage from 2026-11-29 to 2026-12-02 (UTC), counted until 2026-12-02T12:00:00Z\n\n"
        "QUOTA   RESOURCE          HOURS      AVERAGE      PEAK       HARD   DAYS\n"
        "ml      requests.cpu      216        2.57 (32%)   8 (100%)   8      ▁.▄█\n"
        "ml      requests.memory   24 GiB-h   293 MiB      1 GiB      -      ..█.\n"
        "note: There is a gap from 2026-11-30T23:00:00Z to 2026-12-01T01:00:00Z in the records of ml. What was deleted "
        "in that time is missing from it.\n");
}

TEST_CASE("rows are chosen by level, name, key and period") {
  const std::string heading = "from,to,quota,share,namespace,resource,hours,peak,hard\n";
  const std::string whole = "2026-11-29T00:00:00Z,2026-12-02T12:00:00Z,ml,";
  CHECK(report_as_csv(report({.keys = {"memory"}})) == heading + whole + ",,requests.memory,25769803776,1073741824,\n");
  CHECK(report_as_csv(report({.by = By::share, .keys = {"cpu"}})) ==
        heading + whole + ",,requests.cpu,216,8,8\n" + whole + "leads/vision,,requests.cpu,192,8,\n");
  CHECK(report_as_csv(report({.by = By::member})) ==
        heading + whole + ",gone,requests.cpu,24,2,\n" + whole + "leads/vision,train,requests.cpu,192,8,\n");
  CHECK(report({.names = {"vision"}}).rows.at(0).share == "leads/vision");
  CHECK(report_as_csv(report({}, "2026-11", "2026-11-29")) ==
        heading + "2026-11-29T00:00:00Z,2026-11-30T00:00:00Z,ml,,,requests.cpu,24,2,16\n");
  CHECK_THAT(report({.by = By::member}, "2026-12-02").notes.at(0), Contains("whole months"));
  CHECK_THAT(report({}, "2025-01", "2025-02").notes.at(0), Contains("No usage"));
  CHECK_THROWS_WITH(report({.names = {"mll"}}), "found no record of a quota or share named \"mll\"");
}

TEST_CASE("JSON has the same rows, as numbers, and the gaps") {
  JsonParser parser;
  const Field read = parser.parse(report_as_json(report({.keys = {"requests.cpu"}})));
  CHECK((*read["rows"].items().begin())["hours"].integer() == 216);
  REQUIRE(read["gaps"].items().size() == 1);
  CHECK((*read["gaps"].items().begin())["to"].text() == "2026-12-01T01:00:00Z");
}

TEST_CASE("names stay text in a spreadsheet, a page and a terminal") {
  const UsageReport odd = make_report(two_months("=SUM(1,\"2\")", "<b>&\x1b[2J"),
                                      {.period = {day("2026-11-01"), day("2027-01-01")}, .by = By::member});
  CHECK_THAT(report_as_csv(odd), Contains(",\"'=SUM(1,\"\"2\"\")\","));
  CHECK_THAT(report_as_html(odd), Contains("&#60;b&#62;&#38;") && !Contains("<b>"));
  CHECK_THAT(report_as_text(odd, false), !Contains("\x1b"));
}

}  // namespace allot::usage_report_test
