#include "quota/handlers/policy/lead_edits.h"

#include <fmt/core.h>

namespace allot {

std::optional<std::string> find_overdraft(const State& state, const QuotaView& parent, Tree& after) {
  const LevelView& before = parent.path.front();
  const Level* share = after.find(before.quota->ref());
  if (share == nullptr) return std::nullopt;
  const auto meters_like = [&](const LineView& line) {
    return after.metering().find(parent.metering->meters()[line.meter].key);
  };
  for (const Holder& member : before.holders) {
    Usage usage(after.metering().meters().size());
    for (const LineView& line : before.lines)
      for (const std::uint32_t meter : meters_like(line)) usage[meter].used.stored = before.used_by(member, line);
    Tree::apply(*after.place(state.namespace_labels(member.name)).level, usage, 1);
  }

  Overdraft highest;
  for (const LineView& line : before.lines) {
    const auto its_line = meters_like(line).empty() ? std::nullopt : share->line_of(meters_like(line).front());
    if (!its_line) continue;
    const Quantity held = share->held(*its_line, &Tally::stored) + line.awaited;
    const Quantity change = std::max(line.floor, held) - std::max(line.floor, line.held());
    pass_up(std::span(parent.path).subspan(1), line.meter, change, highest);
  }
  return highest.level != nullptr ? std::optional(say_overdraft(highest)) : std::nullopt;
}

std::string say_overdraft(const Overdraft& overdraft) {
  const LineView& line = *overdraft.line;
  return fmt::format(
      "raises what {} holds of {} to {}, past the {} that it may grow to, and so takes room from the "
      "floors of others",
      overdraft.level->quota->title(), line.key, overdraft.held.to_string(), (*line.hard - line.reserve).to_string());
}

}  // namespace allot
