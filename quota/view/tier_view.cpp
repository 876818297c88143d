#include "quota/view/tier_view.h"

#include "admission/kinds/cluster/namespace.h"

namespace allot {

std::optional<Quantity> available_at(const Tier& tier, std::size_t meter) {
  const auto path = Membership{nullptr, &tier, nullptr}.path();
  std::optional<Quantity> least;
  for (std::size_t top = 0; top < path.size(); ++top) {
    const auto index = path[top]->line_of(meter);
    if (!index || !path[top]->lines[*index].hard) continue;
    const Level::Line& line = path[top]->lines[*index];
    const Quantity free =
        free_of(*line.hard, line.used.stored + kept_from({path.data(), path.size()}, top, *index, &Tally::stored));
    if (!least || free < *least) least = free;
  }
  return least;
}

TierView::TierView(const State& state, const QuotaSettings& settings, const Account& account, const Tier& tier)
    : level(tier), mode(account.quota().division.mode), gaps(tier.gaps) {
  for (const Level::Line& line : tier.lines) {
    counting.push_back(counting_of(state, settings, account.metering().meters()[line.meter]));
    available.push_back(available_at(tier, line.meter));
  }
  constexpr std::size_t most_to_name = 5;
  for (auto ns = tier.lost.begin(); ns != tier.lost.end() && lost.size() < most_to_name; ++ns) lost.emplace_back(*ns);
  const Coverage& shares = state.coverage(Quota::share_resource_name);
  if (!tier.quota->division.shares_from.empty() && !shares.reason.empty())
    gaps.push_back("sharesFrom: " + shares.reason);
}

bool TierView::add_members(const State& state, const Account& account, const Tier& tier, std::size_t most) {
  for (; next_tier < account.tiers().size(); ++next_tier, last_member.clear()) {
    const Tier& candidate = *account.tiers()[next_tier];
    const Tier* above = &candidate;
    while (above->depth > tier.depth) above = above->parent;
    if (above != &tier) continue;
    for (auto member = candidate.outside.upper_bound(last_member); member != candidate.outside.end(); ++member) {
      if (most-- == 0) return true;
      User& user = users.emplace_back(User{last_member = member->first});
      // The account may have been built anew, with other keys, since the first slice.
      const Usage& usage = member->second->usage;
      for (const Level::Line& line : level.lines)
        user.used.push_back(line.meter < usage.size() ? usage[line.meter].stored : Quantity());
      namespaces.push_back(state.share(Namespace::resource_name, "", user.name));
    }
  }
  return false;
}

}  // namespace allot
