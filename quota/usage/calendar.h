#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

#include "admission/base/time.h"
#include "admission/policy/quota.h"

// Days, weeks and months, all in UTC. A week starts on Monday.
namespace allot {

using Period = Quota::Hours::Period;

// The time from `from` up to, and not including, `until`.
struct Interval {
  WallTime from;
  WallTime until;

  bool empty() const { return until <= from; }
  double seconds() const { return empty() ? 0 : static_cast<double>((until - from).count()); }
  Interval within(const Interval& other) const { return {std::max(from, other.from), std::min(until, other.until)}; }
  bool operator==(const Interval&) const = default;
};

// The day, the week or the month that holds `time`.
Interval period_around(Period period, WallTime time);
inline WallTime start_of_month(WallTime time) { return period_around(Period::month, time).from; }
// The start of the month that is `count` months after the month of `time`.
WallTime add_months(WallTime time, int count);

// "Day", "Week" or "Month", as a spec writes it.
std::string_view period_name(Period period);

// 2026-12 and 2026-12-30.
std::string format_month(WallTime time);
std::string format_day(WallTime time);
std::optional<WallTime> parse_month(std::string_view text);
std::optional<WallTime> parse_day(std::string_view text);

}  // namespace allot
