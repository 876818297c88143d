#include "promises.h"

#include <algorithm>

namespace allot::simulation {
namespace {

// To growth, a reserve is a floor that is funded first, and kept for no namespace.
plain::Tree tree_for_growth(plain::Policy policy, int reserved_cpu) {
  if (reserved_cpu == 0) return {policy, WallTime()};
  policy.root.shares_from = "leads";
  const plain::Name first{"leads", ""};
  policy.shares[first] = {first, policy.root.name, {{"no", "namespace"}}, {}, {{plain::cpu, 1000 * reserved_cpu}}};
  return {policy, WallTime()};
}

// To a replacement it is a raise: a part of `hard` that funds no floor.
plain::Tree tree_for_replacements(plain::Policy policy, int reserved_cpu) {
  if (reserved_cpu == 0) return {policy, WallTime()};
  policy.root.hard.at(plain::cpu) -= 1000L * reserved_cpu;
  policy.root.raises.push_back({{{plain::cpu, 1000 * reserved_cpu}}, WallTime::max()});
  return {policy, WallTime()};
}

}  // namespace

int group_size(Purpose purpose) {
  if (purpose == Purpose::of_duo) return 2;
  return purpose == Purpose::of_trio ? 3 : 0;
}

void Census::add(const std::string& ns, Purpose purpose, const plain::Amounts& amounts) {
  using plain::operator+;
  Pods& alike = pods_[{ns, purpose}];
  alike = {alike.count + 1, alike.sum + amounts};
}

int Census::count(const std::string& ns, Purpose purpose) const {
  const auto found = pods_.find({ns, purpose});
  return found == pods_.end() ? 0 : found->second.count;
}

plain::Usage Census::usage(bool with_replacements) const {
  plain::Usage sums;
  for (const auto& [where, alike] : pods_) {
    const auto& [ns, purpose] = where;
    int counted = std::max(alike.count, group_size(purpose));
    if (!with_replacements && purpose == Purpose::of_app) counted = std::min(counted, app_replicas);
    if (!with_replacements && purpose == Purpose::of_named_user) counted = 0;
    plain::Amounts& sum = sums[ns];
    for (const plain::Key key : plain::keys) sum[key] += alike.sum[key] * counted / alike.count;
  }
  return sums;
}

Promises::Promises(const plain::Policy& policy, int reserved_cpu)
    : reserved_cpu_(reserved_cpu),
      for_growth_(tree_for_growth(policy, reserved_cpu)),
      for_replacements_(tree_for_replacements(policy, reserved_cpu)) {}

void Promises::follow_floors(const plain::Policy& edited) {
  for_growth_ = tree_for_growth(edited, reserved_cpu_);
  for_replacements_ = tree_for_replacements(edited, reserved_cpu_);
  plain::Policy floorless = edited;
  for (auto& [name, share] : floorless.shares) share.floor.clear();
  caps_alone_.emplace(floorless, WallTime());
}

bool Promises::admits(const Census& before, const std::string& ns, Purpose purpose,
                      const plain::Amounts& amounts) const {
  const int alike = before.count(ns, purpose);
  if (alike > 0 && alike < group_size(purpose)) return true;
  const bool replaces = purpose == Purpose::of_named_user || (purpose == Purpose::of_app && alike >= app_replicas);
  Census after = before;
  after.add(ns, purpose, amounts);
  return (replaces ? for_replacements_ : for_growth_)
      .admits(ns, {plain::keys.begin(), plain::keys.end()}, after.taken());
}

std::optional<std::string> Promises::broken_by(const Census& pods) const {
  if (caps_alone_) return caps_alone_->excess(pods.taken());
  if (auto excess = for_replacements_.excess(pods.taken()); excess || reserved_cpu_ == 0) return excess;
  const auto excess = for_growth_.excess(pods.taken_by_growth());
  return excess ? std::optional("growth has taken the reserve: " + *excess) : std::nullopt;
}

}  // namespace allot::simulation
