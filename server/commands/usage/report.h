#pragma once

#include <optional>
#include <string>
#include <vector>

#include "quota/usage/month.h"

namespace allot {

// What `allot usage` is asked.
struct UsageQuery {
  enum class By { quota, share, member };

  Interval period;  // Of whole days.
  By by = By::quota;
  std::vector<std::string> names;  // Of ClusterQuotas or shares. If empty, all.
  std::vector<std::string> keys;   // If empty, all.
  std::string ns;                  // If set, only this member.
};

// The period that --since and --until give, either of which may be empty. Throws BadInput.
Interval read_period(const std::string& since, const std::string& until, WallTime now);

// All that `allot usage` has to say. Its text is as it was stored: the printers escape it.
struct UsageReport {
  struct Member {
    std::string name;
    Milli seconds = 0;
  };
  struct Row {
    std::string quota;
    std::string share;
    std::string ns;
    std::string resource;
    Interval counted;  // The part of the period that the quota's records cover.
    Cell total;
    std::optional<Milli> hard;    // The latest.
    std::vector<Cell> days;       // Of a level: one for each day of the report's period.
    std::vector<Member> members;  // Of a ClusterQuota, in a period of whole months. The largest come first.

    Milli average() const { return counted.empty() ? 0 : total.seconds / counted.seconds(); }
  };
  struct Gap {
    std::string quota;
    Interval time;
  };

  UsageQuery::By by = UsageQuery::By::quota;
  Interval period;  // Of whole days, from the first that any record covers to the last.
  std::vector<Row> rows;
  std::vector<Gap> gaps;
  std::vector<std::string> notes;

  Interval day(std::size_t index) const;
  // Nothing for a day that was not counted.
  std::optional<Milli> average_of_day(const Row& row, std::size_t index) const;
  // A sentence for each time in which no replica ran.
  std::vector<std::string> say_gaps() const;
};

// `months` are in the order of RecordReader's. Throws BadInput for a name that no record has.
UsageReport make_report(const std::vector<UsageMonth>& months, UsageQuery query);

// For people: "12.5", "1,250" or "3.5 GiB", and for hours "1,250" or "310 GiB-h".
std::string readable_amount(std::string_view resource, Milli amount);
std::string readable_hours(std::string_view resource, Milli seconds);
// "43%". Empty without a limit.
std::string part_of_hard(Milli amount, const std::optional<Milli>& hard);
// "2026-12-01 to 2026-12-30", with both days included.
std::string say_period(const Interval& period);

std::string report_as_text(const UsageReport& report, bool colour);
std::string report_as_csv(const UsageReport& report);
std::string report_as_json(const UsageReport& report);
std::string report_as_html(const UsageReport& report);

}  // namespace allot
