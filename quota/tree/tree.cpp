#include "quota/tree/tree.h"

#include <fmt/core.h>

#include <algorithm>

namespace allot {
namespace {

constexpr std::size_t max_inherited_keys = 16;

bool is_within_limit(const State& state, const Quota& share) {
  const Shelf& shares = state.in(Quota::share_resource_name, share.ns);
  return shares.size() <= Tree::max_shares_per_namespace || shares.rank(share.name) < Tree::max_shares_per_namespace;
}

void lower_to(std::optional<Quantity>& limit, const Quantity& amount) {
  if (!limit || amount < *limit) limit = amount;
}

// Rounded down to a milli-unit.
Quantity percent_of(const Quantity& whole, const Quantity& percent) {
  const Quantity milli = *Quantity::parse("1m");
  constexpr std::int64_t millis_in_all = 100'000;
  // Whole hundreds are split off first, so that no step passes 64 bits for any amount that a cluster can have.
  const std::int64_t part = percent.times_fitting(milli);
  const std::int64_t hundreds = whole.times_fitting(Quantity(100));
  const std::int64_t rest = (whole - Quantity(100) * hundreds).times_fitting(milli) % millis_in_all;
  return (milli * part * hundreds + milli * (rest * part / millis_in_all)).in_format(whole.format());
}

}  // namespace

Tree::Tree(std::shared_ptr<const Quota> root, const State& state, WallTime now, int minor)
    : metering_(std::make_shared<Metering>(root, state, minor)), now_(now) {
  Tier& top = *tiers_.emplace_back(std::make_unique<Tier>());
  top.quota = std::move(root);
  const ResourceList raised = top.quota->raised(now);
  top.lines.reserve(raised.size());
  for (std::uint32_t meter = 0; meter < raised.size(); ++meter)
    top.lines.push_back({meter, top.quota->hard[meter].name, raised[meter].amount});
  add_limits(top, state);
}

// The lines of every meter with the meaning of `key`. There are two only if the root has one key in two spellings.
std::vector<std::size_t> Tree::lines_for(Tier& tier, const std::string& key, const State& state) {
  Meter wanted = metering_->meter_for(key, state);
  const std::vector<Meter>& meters = metering_->meters();
  if (std::none_of(meters.begin(), meters.end(), [&](const Meter& meter) { return meter.means_the_same(wanted); })) {
    std::size_t& brought = new_keys_[tier.quota->ns];
    if (tier.parent != nullptr &&
        (brought == max_new_keys_per_namespace || meters.size() >= quota().hard.size() + max_new_keys)) {
      tier.gaps.push_back(fmt::format(
          "{}: the shares of one namespace may bring {} keys that their ClusterQuota lacks, and all together {}", key,
          max_new_keys_per_namespace, max_new_keys));
      return {};
    }
    ++brought;
    metering_->add(wanted);
  }
  std::vector<std::size_t> lines;
  for (std::uint32_t meter = 0; meter < meters.size(); ++meter) {
    if (!meters[meter].means_the_same(wanted)) continue;
    lines.push_back(tier.line_of(meter).value_or(tier.lines.size()));
    if (lines.back() == tier.lines.size()) tier.lines.push_back({meter, key});
  }
  return lines;
}

void Tree::add_limits(Tier& tier, const State& state) {
  const Quota& quota = *tier.quota;
  const Quota::Division& division = quota.division;
  for (const auto& [key, cap] : division.per_namespace)
    for (const std::size_t line : lines_for(tier, key, state)) lower_to(tier.lines[line].per_namespace, cap);
  for (const auto& [key, percent] : division.per_namespace_percent)
    for (const std::size_t index : lines_for(tier, key, state))
      if (Level::Line& line = tier.lines[index]; line.hard)
        lower_to(line.per_namespace, percent_of(*line.hard, percent));
  for (const Quota::Raise& raise : division.raises)
    if (raise.until > now_) valid_until_ = std::min(valid_until_, raise.until);

  if (tier.parent != nullptr || !division.shares_from.empty() || !quota.unseen_kept.empty())
    tier.floors.resize(tier.lines.size());
  for (std::size_t index = 0; index < tier.lines.size(); ++index) {
    Level::Line& line = tier.lines[index];
    if (const Quantity* unseen = quota.unseen_used.find(line.key)) line.used = {*unseen, *unseen};
    if (const Quantity* unseen = quota.unseen_kept.find(line.key)) tier.floors[index].kept = {*unseen, *unseen};
    if (tier.parent == nullptr && !tier.floors.empty() && index < quota.hard.size())
      tier.floors[index].funded = quota.hard[index].amount;
  }
}

void Tree::add_share(const std::shared_ptr<const Quota>& share, Tier& parent, const State& state) {
  Tier& tier = *tiers_.emplace_back(std::make_unique<Tier>());
  tier.quota = share;
  tier.parent = &parent;
  tier.depth = parent.depth + 1;
  parent.children.push_back(&tier);
  if (!parent.index) parent.index = std::make_unique<SelectorIndex<Tier*>>();
  parent.index->add(*share->namespace_selector, &tier);
  shares_[{share->ns, share->name}] = &tier;
  share_namespaces_.insert(share->ns);

  // A floor counts as no more than the share's own `hard`, without its raises.
  std::map<std::size_t, std::optional<Quantity>> most;
  std::map<std::size_t, Quantity> floors;
  const ResourceList raised = share->raised(now_);
  for (std::size_t index = 0; index < raised.size(); ++index)
    for (const std::size_t line : lines_for(tier, share->hard[index].name, state)) {
      lower_to(tier.lines[line].hard, raised[index].amount);
      lower_to(most[line], share->hard[index].amount);
    }
  for (const auto& [key, floor] : share->division.floor)
    for (const std::size_t line : lines_for(tier, key, state))
      floors[line] = std::max(floors[line], std::min(floor, most[line].value_or(floor)));
  // It also totals the first keys of its parent, so that it can be shown, and named as a holder.
  for (const Level::Line& above : std::span(parent.lines).first(std::min(parent.lines.size(), max_inherited_keys)))
    if (!tier.line_of(above.meter)) tier.lines.push_back({above.meter, above.key});
  add_limits(tier, state);
  for (const auto& [line, floor] : floors) tier.floors[line].wanted = floor;
  fund(tier);
}

void Tree::fund(Tier& tier) {
  for (std::size_t line = 0; line < tier.lines.size(); ++line) {
    Level::Floor& floor = tier.floors[line];
    const auto above = tier.parent->line_of(tier.lines[line].meter);
    if (!above || !floor.wanted.is_positive()) continue;
    Level::Floor& source = tier.parent->floors[*above];
    floor.funded = std::min(floor.wanted, source.funded - source.given);
    floor.parent_line = static_cast<std::uint32_t>(*above);
    source.given += floor.funded;
    std::size_t index = line;
    for (Tier* at = &tier; at->parent != nullptr && at->floors[index].funded.is_positive(); at = at->parent) {
      restate_claim(*at, index);
      index = at->floors[index].parent_line;
    }
  }
}

// held(parent) has max(floor, held(share)) for this share, of which what the share uses is in used(parent) already.
void Tree::restate_claim(Tier& tier, std::size_t line) {
  Level::Floor& floor = tier.floors[line];
  Tally& kept = tier.parent->floors[floor.parent_line].kept;
  kept -= floor.claim;
  for (const Side side : {&Tally::stored, &Tally::all})
    floor.claim.*side = std::max(floor.funded - tier.lines[line].used.*side, floor.kept.*side);
  kept += floor.claim;
}

bool Tree::grow(const State& state) {
  if (growing_ == tiers_.size() || tiers_.size() > max_shares) return false;
  Tier& parent = *tiers_[growing_];
  const std::string& ns = parent.quota->division.shares_from;
  const Shelf& shares = state.in(Quota::share_resource_name, ns);
  const auto next = shares.upper_bound(last_share_);
  if (ns.empty() || next == shares.end() || parent.depth == max_depth) {
    last_share_.clear();
    return ++growing_ < tiers_.size();
  }
  last_share_ = (*next)->name;
  const auto* share = as<Quota>(*next);
  if (share != nullptr && share->namespace_selector && share->division.parent == parent.quota->ref() &&
      is_within_limit(state, *share) && !shares_.contains({share->ns, share->name}))
    add_share({*next, share}, parent, state);
  return true;
}

const Tier* Tree::find(const QuotaRef& ref) const {
  if (ref.resource != Quota::share_resource_name) return &root();
  const auto found = shares_.find({ref.ns, ref.name});
  return found == shares_.end() ? nullptr : found->second;
}

Tree::Place Tree::place(const Labels& labels) const {
  Place found{tiers_.front().get()};
  while (const auto* index = found.tier->index.get()) {
    Tier* first = nullptr;
    index->for_each_candidate(labels, [&](Tier* share) {
      if (!share->quota->selects(labels)) return;
      if (first == nullptr || share->quota->name < first->quota->name) std::swap(first, share);
      constexpr std::size_t most_to_tell = 8;
      if (share != nullptr && found.losers.size() < most_to_tell) found.losers.push_back(share);
    });
    if (first == nullptr) break;
    found.tier = first;
  }
  return found;
}

void Tree::apply(Tier& leaf, const Usage& usage, int sign) {
  for (Tier* tier = &leaf; tier != nullptr; tier = tier->parent)
    for (std::size_t index = 0; index < tier->lines.size(); ++index) {
      Level::Line& line = tier->lines[index];
      const Tally& amount = usage[line.meter];
      if (amount.is_zero()) continue;
      sign > 0 ? line.used += amount : line.used -= amount;
      if (tier->parent != nullptr && tier->floors[index].funded.is_positive()) restate_claim(*tier, index);
    }
}

Ancestry find_ancestry(const State& state, const Quota& share) {
  const Quota* at = &share;
  for (std::size_t depth = 0; at->is_share(); ++depth) {
    const std::string who = at == &share ? "it" : at->title();
    if (!at->division.parent || !at->namespace_selector) return {.fault = who + " cannot be read"};
    if (depth > 0 && at->ref() == share.ref()) return {.fault = "its parents form a cycle"};
    if (depth == Tree::max_depth)
      return {.fault = fmt::format("it is over {} shares deep, or its parents form a cycle", Tree::max_depth)};
    if (!is_within_limit(state, *at))
      return {.fault = fmt::format("namespace {} has more than {} shares", at->ns, Tree::max_shares_per_namespace)};
    const QuotaRef& ref = *at->division.parent;
    const auto* parent = as<Quota>(state.find(ref.resource, ref.ns, ref.name));
    if (parent == nullptr)
      return {.fault = fmt::format("{} {} does not exist", ref.ns.empty() ? "ClusterQuota" : "QuotaShare",
                                   qualified_name(ref.ns, ref.name))};
    if (const std::string& from = parent->division.shares_from; from != at->ns)
      return {.fault = fmt::format("{} stands in namespace {}, and {} {}", who, at->ns, parent->title(),
                                   from.empty() ? "has no sharesFrom" : "takes its sharesFrom " + from)};
    at = parent;
  }
  return {at};
}

}  // namespace allot
