#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "admission/base/text.h"
#include "quota/keys/amount_advice.h"
#include "server/commands/usage/report.h"
#include "server/system/terminal.h"

namespace allot {
namespace {

// About three digits that matter, and commas between thousands.
std::string readable_number(double number) {
  if (number > 0 && number < 0.001) return "<0.001";
  const int places = number >= 100 ? 0 : number >= 10 ? 1 : number >= 1 ? 2 : 3;
  std::string text = fmt::format("{:.{}f}", number, places);
  if (places > 0) {
    text.erase(text.find_last_not_of('0') + 1);
    if (text.ends_with('.')) text.pop_back();
    return text;
  }
  for (std::size_t end = text.size(); end > 3; end -= 3) text.insert(end - 3, ",");
  return text;
}

bool counts_bytes(std::string_view resource) { return is_in_bytes(QuotaKey(resource).summed_resource()); }

// A mark for each day, or for each few days of a long period. A full mark is at `hard`, or else at the highest.
std::string sparkline(const UsageReport& report, const UsageReport::Row& row) {
  constexpr std::size_t most_marks = 31;
  constexpr std::array<std::string_view, 8> marks{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const std::size_t days_per_mark = (row.days.size() + most_marks - 1) / most_marks;
  std::vector<std::optional<Milli>> averages;
  Milli top = row.hard.value_or(0);
  for (std::size_t first = 0; first < row.days.size(); first += days_per_mark) {
    const std::size_t end = std::min(first + days_per_mark, row.days.size());
    const Interval counted = row.counted.within({report.day(first).from, report.day(end).from});
    Milli seconds = 0;
    for (std::size_t index = first; index < end; ++index) seconds += row.days[index].seconds;
    averages.push_back(counted.empty() ? std::nullopt : std::optional(seconds / counted.seconds()));
    top = std::max(top, averages.back().value_or(0));
  }
  std::string line;
  for (const std::optional<Milli>& average : averages) {
    const double height = average.value_or(0) > 0 ? std::ceil(*average / top * marks.size()) : 0;
    line += !average ? " " : height == 0 ? "." : marks[static_cast<std::size_t>(height) - 1];
  }
  return line;
}

std::string with_part_of_hard(const UsageReport::Row& row, Milli amount) {
  const std::string part = part_of_hard(amount, row.hard);
  return readable_amount(row.resource, amount) + (part.empty() ? "" : " (" + part + ")");
}

}  // namespace

std::string readable_amount(std::string_view resource, Milli amount) {
  constexpr std::array<std::string_view, 6> units{"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
  constexpr double step = 1024;
  double number = amount / milli_per_unit;
  if (!counts_bytes(resource) || number == 0) return readable_number(number);
  std::size_t unit = 0;
  for (; number >= step && unit + 1 < units.size(); ++unit) number /= step;
  return fmt::format("{} {}", readable_number(number), units[unit]);
}

std::string readable_hours(std::string_view resource, Milli seconds) {
  constexpr double gibibyte = 1 << 30;
  const double hours = seconds / milli_seconds_per_hour;
  return counts_bytes(resource) ? readable_number(hours / gibibyte) + " GiB-h" : readable_number(hours);
}

std::string part_of_hard(Milli amount, const std::optional<Milli>& hard) {
  if (hard.value_or(0) <= 0) return "";
  const double percent = 100 * amount / *hard;
  if (percent > 0 && percent < 1) return "<1%";
  return fmt::format("{:.0f}%", percent < 100 ? std::min(std::round(percent), 99.0) : percent);
}

std::string say_period(const Interval& period) {
  return format_day(period.from) + " to " + format_day(period.until - std::chrono::seconds(1));
}

std::string report_as_text(const UsageReport& report, bool colour) {
  const bool has_members = report.by == UsageQuery::By::member;
  const bool has_shares =
      std::any_of(report.rows.begin(), report.rows.end(), [](const auto& row) { return !row.share.empty(); });
  const auto columns = [&](std::string quota, std::string share, std::string ns, std::vector<std::string> figures,
                           std::vector<std::string> of_level) {
    std::vector<std::string> cells{std::move(quota)};
    if (has_shares) cells.push_back(std::move(share));
    if (has_members) cells.push_back(std::move(ns));
    cells.insert(cells.end(), figures.begin(), figures.end());
    if (!has_members) cells.insert(cells.end(), of_level.begin(), of_level.end());
    return cells;
  };
  Table table(columns("QUOTA", "SHARE", "NAMESPACE", {"RESOURCE", "HOURS", "AVERAGE", "PEAK"}, {"HARD", "DAYS"}),
              colour);
  WallTime newest;
  for (const UsageReport::Row& row : report.rows) {
    newest = std::max(newest, row.counted.until);
    table.add(columns(row.quota, row.share.empty() ? "-" : row.share, row.ns,
                      {row.resource, readable_hours(row.resource, row.total.seconds),
                       with_part_of_hard(row, row.average()), with_part_of_hard(row, row.total.peak)},
                      {row.hard ? readable_amount(row.resource, *row.hard) : "-", sparkline(report, row)}));
  }
  std::string text;
  if (!report.rows.empty())
    text = fmt::format("Usage from {} (UTC), counted until {}\n\n{}", say_period(report.period),
                       format_timestamp(newest), table.render());
  for (const std::vector<std::string>& notes : {report.say_gaps(), report.notes})
    for (const std::string& note : notes) text += fmt::format("note: {}\n", printable(note));
  return text;
}

}  // namespace allot
