#include "quota/usage/calendar.h"

namespace allot {

Interval period_around(Period period, WallTime time) {
  const std::chrono::sys_days day = std::chrono::floor<std::chrono::days>(time);
  if (period == Period::day) return {day, day + std::chrono::days(1)};
  if (period == Period::month) return {add_months(time, 0), add_months(time, 1)};
  const std::chrono::sys_days monday = day - (std::chrono::weekday(day) - std::chrono::Monday);
  return {monday, monday + std::chrono::days(7)};
}

WallTime add_months(WallTime time, int count) {
  const std::chrono::year_month_day date(std::chrono::floor<std::chrono::days>(time));
  return std::chrono::sys_days((date.year() / date.month() + std::chrono::months(count)) / 1);
}

std::string_view period_name(Period period) {
  if (period == Period::day) return "Day";
  return period == Period::week ? "Week" : "Month";
}

std::string format_month(WallTime time) { return format_timestamp(time).substr(0, std::string_view("2026-12").size()); }

std::string format_day(WallTime time) {
  return format_timestamp(time).substr(0, std::string_view("2026-12-30").size());
}

std::optional<WallTime> parse_month(std::string_view text) { return parse_day(std::string(text) + "-01"); }

std::optional<WallTime> parse_day(std::string_view text) { return parse_timestamp(std::string(text) + "T00:00:00Z"); }

}  // namespace allot
