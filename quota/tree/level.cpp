#include "quota/tree/level.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

namespace allot {

std::optional<std::size_t> Level::line_of(std::size_t meter) const {
  if (meter < lines.size() && lines[meter].meter == meter) return meter;
  const auto found = std::find_if(lines.begin(), lines.end(), [&](const Line& line) { return line.meter == meter; });
  return found == lines.end() ? std::nullopt : std::optional(static_cast<std::size_t>(found - lines.begin()));
}

Quantity room_under(const Level& from, const Level& top, std::size_t line, const Quantity& limit, Side side,
                    const Quantity& given_back) {
  const Quantity taken = top.lines[line].taken(side);
  if (!top.kept(line, side).is_positive()) return limit - taken;

  Quantity unused_floors;  // Of the shares passed so far.
  // What may be added on the strength of one of those floors, whatever `top` holds.
  std::optional<Quantity> within_floors;
  Quantity freed = given_back;
  for (const Level* share = &from; share != &top; share = share->parent) {
    const auto its_line = share->line_of(top.lines[line].meter);
    if (!its_line) continue;
    const Quantity floor = share->floor(*its_line);
    const Quantity held = share->held(*its_line, side) - freed;
    unused_floors += free_of(floor, held);
    const Quantity below_floor = floor - (share->lines[*its_line].taken(side) - given_back);
    if (held <= floor) within_floors = unused_floors;
    if (within_floors) within_floors = std::min(*within_floors, below_floor);
    freed = std::max(floor, held + freed) - std::max(floor, held);
  }
  const Quantity held = top.held(line, side) - freed;
  const Quantity may_add = held <= limit ? unused_floors + (limit - held) : within_floors.value_or(limit - held);
  // Room that is kept for groups is in `held`. Where that is over the limit, a floor comes before it.
  return std::min(*top.lines[line].hard - top.lines[line].used.*side, may_add - given_back);
}

std::string say_short_floor(std::string_view key, const Quantity& wanted, const Quantity& funded) {
  return fmt::format("{} of its floor of {}={} can be funded", funded.to_string(), key, wanted.to_string());
}

double part_used(const Quantity& used, const Quantity& hard) {
  if (!used.is_positive()) return 0;
  return hard.is_positive() ? used.to_double() / hard.to_double() : std::numeric_limits<double>::infinity();
}

Quantity free_of(const Quantity& hard, const Quantity& used) {
  return used < hard ? (hard - used).in_format(hard.format()) : Quantity();
}

}  // namespace allot
