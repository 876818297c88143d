#include "quota/handlers/shortfall.h"

#include <fmt/core.h>

#include "admission/base/text.h"

namespace allot {

void Shortfall::add(const Bound& bound, Key key) {
  constexpr std::size_t most_keys = 200;
  if (keys_.empty()) bound_ = bound;
  if (bound == bound_ && keys_.size() < most_keys) keys_.push_back(std::move(key));
}

std::string Shortfall::list(Quantity Key::*amount, std::string_view title) const {
  constexpr std::size_t longest = 4096;
  std::string text;
  for (const Key& one : keys_)
    if (text.size() < longest && (title.empty() || (one.*amount).is_positive()))
      text += fmt::format("{}{}={}", text.empty() ? "" : ",", one.key, (one.*amount).to_string());
  return title.empty() || text.empty() ? text : fmt::format("{}: {}, ", title, text);
}

std::string Shortfall::say_sharing() const {
  const Quota& quota = *bound_.level->quota;
  if (!quota.is_shared()) return {};
  const std::string what = quota.is_share() ? "QuotaShare in " + quota.ns : "ClusterQuota";
  if (bound_.per_namespace) return fmt::format(" (a {}, and its limit for each namespace)", what);
  if (bound_.cap != nullptr) return fmt::format(" (a {}, and its limit for {})", what, bound_.cap->say(bound_.value));
  const std::size_t members = bound_.level->member_count;
  if (members < 2) return fmt::format(" (a {}, shared by the namespaces that it selects)", what);
  return fmt::format(" (a {}, shared by {} namespaces)", what, members);
}

// A flat ClusterQuota keeps Kubernetes' message.
std::string Shortfall::say_holders(const Membership& membership) const {
  constexpr std::size_t most_to_compare = 2048;
  const Level& level = *bound_.level;
  if (!bound_.is_of_level() || membership.account->levels().size() == 1 ||
      level.children.size() + level.outside.size() > most_to_compare)
    return {};
  const std::size_t line = *level.line_of(keys_.front().meter);
  std::vector<std::string> parts;
  for (const Holder& holder : largest_holders(level, line, 3))
    parts.push_back(
        fmt::format("{} {} ({})", holder.is_share ? "share" : "namespace", holder.name, holder.used[line].to_string()));
  return parts.empty() ? "" : fmt::format(". Largest holders of {}: {}", keys_.front().key, join(parts, ", "));
}

std::string Shortfall::say_remedy(const Membership& membership, const Write& write) const {
  const PodCharge* pod = write.charge.pod();
  std::string text;
  if (keys_.front().of_group.is_positive())
    text += fmt::format(". Its group of {} pods is admitted whole or not at all, and needs {} beside this pod",
                        pod->traits.marks->group_size, list(&Key::of_group));
  if (keys_.front().reserve.is_positive())
    text += ". The reserve is only for pods that replace others, as in a rollout. Free some room, or raise hard";
  const std::string& name = membership.metering().meters()[keys_.front().meter].key.pool;
  for (const Quota::Pool& pool : membership.metering().pools()) {
    if (pool.name != name || pod == nullptr || !pod->traits.node->empty()) continue;
    const auto& spec = write.review.pod_spec;
    if (spec && (spec->placement->unknown || !spec->placement.is(pod->traits.placement)))
      text += fmt::format(". Its node affinity, selector and tolerations are past the {} KiB that allot reads of them",
                          heaviest_kept_placement >> 10);
    text += ". " + how_to_avoid(pool);
  }
  return text;
}

Room Shortfall::tell(Room::Fit fit, const Membership& membership, const Write& write) const {
  const Quota& quota = *bound_.level->quota;
  const std::string demand = fmt::format("requested: {}, used: {}", list(&Key::requested), list(&Key::used));
  const std::string limits = fmt::format("{}{}{}limited: {}{}", list(&Key::for_floors, "kept for others"),
                                         list(&Key::for_groups, "kept for groups"), list(&Key::reserve, "reserve"),
                                         list(&Key::limit), say_sharing());
  Finding finding{.rule = Rule::try_again,
                  .quota = quota.ref(),
                  .key = std::string(keys_.front().key),
                  .mode = membership.root().division.mode};
  if (fit == Room::Fit::exceeded) {
    finding.rule = Rule::exceeded_quota;
    finding.message = fmt::format("exceeded quota: {}, {}, {}{}{}", quota.name, demand, limits, say_holders(membership),
                                  say_remedy(membership, write));
  } else if (fit == Room::Fit::held_by_reservations) {
    finding.message = fmt::format("quota {} has no room until other writes settle, {}, reserved: {}, {}", quota.name,
                                  demand, list(&Key::in_flight), limits);
  } else {
    finding.message = fmt::format(
        "earlier writes for this object's owner were allowed but not stored, and hold over half of the free {} of "
        "quota {}. Another admission check may be refusing them; try again",
        finding.key, quota.name);
  }
  return {fit, std::move(finding)};
}

}  // namespace allot
