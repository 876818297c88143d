#include "admission/base/time.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace allot {
namespace {

using namespace std::chrono;

// In `shape`, 0 stands for any digit.
bool has_shape(std::string_view text, std::string_view shape) {
  return std::equal(text.begin(), text.end(), shape.begin(), shape.end(), [](char found, char wanted) {
    return wanted == '0' ? found >= '0' && found <= '9' : found == wanted;
  });
}

int number(std::string_view text, std::size_t at, std::size_t digits = 2) {
  int value = 0;
  std::from_chars(&text[at], &text[at] + digits, value);
  return value;
}

std::optional<minutes> zone_offset(std::string_view zone) {
  if (zone == "Z") return minutes(0);
  if (!has_shape(zone, "+00:00") && !has_shape(zone, "-00:00")) return std::nullopt;
  return (hours(number(zone, 1)) + minutes(number(zone, 4))) * (zone[0] == '-' ? -1 : 1);
}

}  // namespace

std::optional<WallTime> parse_timestamp(std::string_view text) {
  constexpr std::string_view shape = "0000-00-00T00:00:00";
  if (!has_shape(text.substr(0, shape.size()), shape)) return std::nullopt;
  std::string_view zone = text.substr(shape.size());
  if (zone.starts_with('.')) zone.remove_prefix(std::min(zone.find_first_not_of("0123456789", 1), zone.size()));
  const auto offset = zone_offset(zone);
  const year_month_day date = year(number(text, 0, 4)) / number(text, 5) / number(text, 8);
  if (!offset || !date.ok() || number(text, 11) > 23 || number(text, 14) > 59 || number(text, 17) > 59)
    return std::nullopt;
  return sys_days(date) + hours(number(text, 11)) + minutes(number(text, 14)) + seconds(number(text, 17)) - *offset;
}

std::string format_timestamp(WallTime time) {
  const year_month_day date(floor<days>(time));
  const hh_mm_ss clock(time - floor<days>(time));
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}Z", int(date.year()), unsigned(date.month()),
                     unsigned(date.day()), clock.hours().count(), clock.minutes().count(), clock.seconds().count());
}

std::optional<Duration> parse_duration(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, double>, 4> units{{{"ms", 0.001}, {"s", 1}, {"m", 60}, {"h", 3600}}};
  if (text == "0") return Duration(0);
  duration<double> total{};
  do {
    double amount = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), amount, std::chars_format::fixed);
    text.remove_prefix(end - text.data());
    const auto* unit =
        std::find_if(units.begin(), units.end(), [&](auto& known) { return text.starts_with(known.first); });
    if (error != std::errc() || unit == units.end() || !(amount >= 0)) return std::nullopt;
    text.remove_prefix(unit->first.size());
    total += duration<double>(amount * unit->second);
  } while (!text.empty());
  if (total > years(100)) return std::nullopt;
  return round<Duration>(total);
}

}  // namespace allot
