#include "quota/view/alerts.h"

#include <fmt/core.h>

namespace allot {
namespace {

constexpr std::chrono::minutes just_after{10};
constexpr std::size_t max_alerts = 16;

void add_raises(const LevelView& level, const LineView& line, WallTime now, std::vector<Alert>& alerts) {
  const Quota& quota = *level.quota;
  for (const Quota::Raise& raise : quota.division.raises) {
    const Quantity* by = raise.by.find(line.key);
    if (by == nullptr || raise.until < now - just_after || raise.until > now + raise_notice) continue;
    const ResourceList afterwards = quota.raised(std::max(raise.until, now));
    const Quantity* hard = afterwards.find(line.key);
    const bool has_ended = raise.until <= now;
    if (hard == nullptr || (!has_ended && line.used <= *hard)) continue;
    alerts.push_back(
        {has_ended ? "RaiseEnded" : "RaiseEnding", line.key,
         fmt::format("{}: the raise of {} by {} {} at {}, which leaves {}, and {} is used.{}", quota.title(), line.key,
                     by->to_string(), has_ended ? "ended" : "ends", format_timestamp(raise.until), hard->to_string(),
                     line.used.to_string(), line.used > *hard ? " Nothing is evicted, and growth is refused." : "")});
  }
}

}  // namespace

std::vector<Alert> alerts_of(const LevelView& level, WallTime now) {
  std::vector<Alert> alerts;
  for (const LineView& line : level.lines) {
    if (!line.hard || alerts.size() >= max_alerts) continue;
    add_raises(level, line, now, alerts);
    const Quantity& used = line.used;
    if (!used.is_positive() || part_used(used, *line.hard) < nearly_full) continue;
    const bool is_over = used > *line.hard;
    alerts.push_back({is_over ? "OverLimit" : "NearlyFull", line.key,
                      fmt::format("{} is {}: {} of {} {} is used.", level.quota->title(),
                                  is_over              ? "over its limit"
                                  : used == *line.hard ? "full"
                                                       : "nearly full",
                                  used.to_string(), line.hard->to_string(), line.key)});
  }
  return alerts;
}

}  // namespace allot
