#include "quota/tree/level.h"

#include <algorithm>
#include <limits>

namespace allot {

std::optional<std::size_t> Level::line_of(std::size_t meter) const {
  if (meter < lines.size() && lines[meter].meter == meter) return meter;
  const auto found = std::find_if(lines.begin(), lines.end(), [&](const Line& line) { return line.meter == meter; });
  return found == lines.end() ? std::nullopt : std::optional(static_cast<std::size_t>(found - lines.begin()));
}

// Growth first fills the unused floors on the way up, and only the rest adds to what `path[top]` holds.
Quantity kept_from(Path path, std::size_t top, std::size_t line, Side side, const Quantity& own) {
  const Level& level = *path[top];
  if (!level.kept(line, side).is_positive()) return {};
  Quantity slack;
  Quantity freed = own;
  for (const Level* below : path.first(top)) {
    const auto its_line = below->line_of(level.lines[line].meter);
    if (!its_line) continue;
    const Quantity floor = below->floor(*its_line);
    const Quantity held = below->held(*its_line, side);
    slack += free_of(floor, held - freed);
    freed = std::max(floor, held) - std::max(floor, held - freed);
  }
  const Quantity& hard = *level.lines[line].hard;
  const Quantity may_add = slack + free_of(hard, level.held(line, side) - freed) - own;
  return free_of(hard - level.lines[line].used.*side, may_add).in_format(hard.format());
}

double part_used(const Quantity& used, const Quantity& hard) {
  if (!used.is_positive()) return 0;
  return hard.is_positive() ? used.to_double() / hard.to_double() : std::numeric_limits<double>::infinity();
}

Quantity free_of(const Quantity& hard, const Quantity& used) {
  return used < hard ? (hard - used).in_format(hard.format()) : Quantity();
}

std::vector<Standing::Limit> Standing::limits(bool lasting) const {
  std::vector<const Level*> levels;
  for (const Level& level : path) levels.push_back(&level);
  std::vector<Limit> found;
  for (std::size_t top = 0; top < path.size(); ++top)
    for (std::size_t index = 0; index < path[top].lines.size(); ++index) {
      const Level::Line& line = path[top].lines[index];
      const Quantity& mine = own[line.meter].stored;
      if (line.per_namespace) found.push_back({&path[top], &line, true, *line.per_namespace, mine});
      if (!line.hard) continue;
      found.push_back({&path[top], &line, false, *line.hard, line.used.stored,
                       kept_from(levels, top, index, &Tally::stored, lasting ? mine : Quantity())});
    }
  return found;
}

}  // namespace allot
