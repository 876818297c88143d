#include "server/webhook/rules/reporting/held_room.h"

#include <algorithm>
#include <utility>

namespace allot {

std::vector<std::string> HeldRoom::look_on(const Ledger& ledger, Instant now) {
  constexpr std::size_t steps_per_slice = 500;
  std::size_t steps = 0;
  for (auto held = ledger.reservations().after(last_.get()); !held.empty();
       held = ledger.reservations().after(last_.get())) {
    if (++steps > steps_per_slice) return {};
    last_ = held.front().object;
    const auto is_lasting = [&](const Reservation& one) { return one.first_made <= now - lasting; };
    if (std::none_of(held.begin(), held.end(), is_lasting) || ++next_counts_[last_->ns] > 1) continue;
    for (const Membership& membership : ledger.totals().memberships(last_->ns))
      for (const Level* level = membership.level; level != nullptr && level->quota->is_shared();
           level = level->parent) {
        next_levels_.insert(level->quota->ref());
        ++steps;
      }
  }

  last_ = nullptr;
  levels_ = std::exchange(next_levels_, {});
  const Counts before = std::exchange(counts_, std::exchange(next_counts_, {}));
  std::vector<std::string> changed;
  for (const auto& [ns, count] : before)
    if (!counts_.contains(ns)) changed.push_back(ns);
  for (const auto& [ns, count] : counts_)
    if (const std::size_t* earlier = find_in(before, ns); earlier == nullptr || *earlier != count)
      changed.push_back(ns);
  return changed;
}

void HeldRoom::hide_passing(LevelView& level) const {
  if (is_held(*level.quota)) return;
  for (LineView& line : level.lines) line.in_flight = {};
}

}  // namespace allot
