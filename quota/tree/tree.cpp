#include "quota/tree/tree.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace allot {
namespace {

constexpr std::size_t max_inherited_keys = 16;

bool is_within_limit(const State& state, const Quota& share) {
  const ObjectStore& shares = state.in(Quota::share_resource_name, share.ns);
  return shares.size() <= Tree::max_shares_per_namespace || shares.rank(share.name) < Tree::max_shares_per_namespace;
}

void lower_to(std::optional<Quantity>& limit, const Quantity& amount) {
  if (!limit || amount < *limit) limit = amount;
}

std::vector<std::uint32_t> sorted_order(const std::vector<std::string>& values) {
  std::vector<std::uint32_t> order(values.size());
  std::iota(order.begin(), order.end(), 0U);
  std::sort(order.begin(), order.end(), [&](auto left, auto right) { return values[left] < values[right]; });
  return order;
}

// As LabelSelector::matches for the share's selector, by a binary search of each list of values.
bool share_picks(const Level& share, const Labels& labels, std::size_t& comparisons) {
  const std::vector<Requirement>& requirements = share.quota->namespace_selector->requirements;
  return std::equal(requirements.begin(), requirements.end(), share.value_orders.begin(),
                    [&](const Requirement& one, const std::vector<std::uint32_t>& order) {
                      ++comparisons;
                      const auto value = find_label(labels, one.key);
                      if (!value || one.values.empty()) return one.matches(value);
                      const auto found = std::partition_point(
                          order.begin(), order.end(), [&](std::uint32_t index) { return one.values[index] < *value; });
                      return (found != order.end() && one.values[*found] == *value) ==
                             (one.op == Requirement::Operator::in);
                    });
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

Tree::Tree(std::shared_ptr<const Quota> root, const State& state, WallTime now)
    : metering_(std::make_shared<Metering>(root, state)), now_(now) {
  Level& top = *levels_.emplace_back(std::make_unique<Level>());
  top.quota = std::move(root);
  const ResourceList raised = top.quota->raised(now);
  top.lines.reserve(raised.size());
  for (std::uint32_t meter = 0; meter < raised.size(); ++meter)
    top.lines.emplace_back(meter, top.quota->hard[meter].name).hard = raised[meter].amount;
  add_limits(top, state);
}

// The lines of every meter with the meaning of a key of the level's quota. They are added where they are missing.
std::vector<std::size_t> Tree::lines_for(Level& level, const std::string& text, const State& state) {
  const QuotaKey& key = level.quota->key(text);
  if (metering_->find(key).empty()) {
    std::size_t& brought = new_keys_[level.quota->ns];
    if (level.parent != nullptr &&
        (brought == max_new_keys_per_namespace || metering_->meters().size() >= quota().hard.size() + max_new_keys)) {
      level.gaps.push_back(fmt::format(
          "{}: the shares of one namespace may bring {} keys that their ClusterQuota lacks, and all together {}", text,
          max_new_keys_per_namespace, max_new_keys));
      return {};
    }
    ++brought;
    metering_->add(metering_->meter_for(key, state));
  }
  std::vector<std::size_t> lines;
  for (const std::uint32_t meter : metering_->find(key)) {
    lines.push_back(level.line_of(meter).value_or(level.lines.size()));
    if (lines.back() == level.lines.size()) level.lines.emplace_back(meter, key.text);
  }
  return lines;
}

void Tree::for_each_portion(Level& level, const Quota::Portions& portions, const State& state, auto visit) {
  for (const auto& [key, amount] : portions.amounts)
    for (const std::size_t line : lines_for(level, key, state)) visit(level.lines[line], amount);
  for (const auto& [key, percent] : portions.percents)
    for (const std::size_t line : lines_for(level, key, state))
      if (level.lines[line].hard) visit(level.lines[line], percent_of(*level.lines[line].hard, percent));
}

void Tree::add_cap(Level& level, const Quota::LabelCap& spec, const State& state) {
  if (spec.is_of_pods && !metering_->add_pod_label(spec.label)) {
    level.gaps.push_back(
        fmt::format("perLabel {}: one tree may cap by {} labels of pods", spec.label, Metering::max_pod_labels));
    return;
  }
  std::vector<CapByLabel::Line> lines;
  const auto line_like = [&](const Level::Line& own) -> CapByLabel::Line& {
    const auto found = std::find_if(lines.begin(), lines.end(), [&](auto& line) { return line.meter == own.meter; });
    return found != lines.end() ? *found : lines.emplace_back(CapByLabel::Line{std::string(own.key), own.meter});
  };
  for_each_portion(level, spec.hard, state,
                   [&](const Level::Line& own, const Quantity& amount) { lower_to(line_like(own).hard, amount); });
  for (const auto& entry : spec.overrides)
    for_each_portion(level, entry.second, state, [&](const Level::Line& own, const Quantity& amount) {
      line_like(own).overrides[entry.first] = amount;
    });
  level.caps.push_back({&spec, std::make_shared<const std::vector<CapByLabel::Line>>(std::move(lines))});
}

// Of two spellings of one key, the lower budget stands.
void Tree::add_budgets(Level& level, const State& state) {
  for (const auto& [key, hard] : level.quota->division.hours.hard) {
    const std::vector<std::size_t> lines = lines_for(level, key, state);
    if (lines.empty()) continue;
    const std::uint32_t meter = level.lines[lines.front()].meter;
    budget_meters_.insert(meter);
    const auto same = std::find_if(level.budgets.begin(), level.budgets.end(),
                                   [&](const Level::Budget& budget) { return budget.meter == meter; });
    if (same == level.budgets.end())
      level.budgets.push_back({meter, key, hard});
    else
      same->hard = std::min(same->hard, hard);
  }
}

void Tree::add_limits(Level& level, const State& state) {
  const Quota& quota = *level.quota;
  const Quota::Division& division = quota.division;
  for_each_portion(level, division.per_namespace, state,
                   [](Level::Line& line, const Quantity& cap) { lower_to(line.per_namespace, cap); });
  for_each_portion(level, division.reserve.amounts, state,
                   [](Level::Line& line, const Quantity& part) { line.reserve = std::max(line.reserve, part); });
  for (const Quota::LabelCap& cap : division.per_label) add_cap(level, cap, state);
  add_budgets(level, state);
  for (const Quota::Raise& raise : division.raises)
    if (raise.until > now_) valid_until_ = std::min(valid_until_, raise.until);

  if (level.parent != nullptr || !division.shares_from.empty() || !quota.unseen_kept.empty())
    level.floors.resize(level.lines.size());
  for (std::size_t index = 0; index < level.lines.size(); ++index) {
    Level::Line& line = level.lines[index];
    if (const Quantity* unseen = quota.unseen_used.find(line.key)) line.used = {*unseen, *unseen};
    if (const Quantity* unseen = quota.unseen_kept.find(line.key)) level.floors[index].kept = {*unseen, *unseen};
    if (level.parent == nullptr && !level.floors.empty() && index < quota.hard.size())
      level.floors[index].fundable = free_of(quota.hard[index].amount, line.reserve);
  }
}

void Tree::add_share(const std::shared_ptr<const Quota>& share, Level& parent, const State& state) {
  Level& level = *levels_.emplace_back(std::make_unique<Level>());
  level.quota = share;
  level.parent = &parent;
  level.depth = parent.depth + 1;
  parent.children.push_back(&level);
  if (!parent.index) parent.index = std::make_unique<SelectorIndex<Level*>>();
  parent.index->add(*share->namespace_selector, &level);
  shares_[{share->ns, share->name}] = &level;
  for (const Requirement& requirement : share->namespace_selector->requirements)
    level.value_orders.push_back(sorted_order(requirement.values));

  // A floor counts as no more than the share's own `hard`, without its raises.
  std::map<std::size_t, std::optional<Quantity>> most;
  std::map<std::size_t, Quantity> floors;
  const ResourceList raised = share->raised(now_);
  for (std::size_t index = 0; index < raised.size(); ++index)
    for (const std::size_t line : lines_for(level, share->hard[index].name, state)) {
      lower_to(level.lines[line].hard, raised[index].amount);
      lower_to(most[line], share->hard[index].amount);
    }
  for (const auto& [key, floor] : share->division.floor)
    for (const std::size_t line : lines_for(level, key, state))
      floors[line] = std::max(floors[line], std::min(floor, most[line].value_or(floor)));
  // It also totals the first keys of its parent, so that it can be shown, and named as a holder.
  for (const Level::Line& above : std::span(parent.lines).first(std::min(parent.lines.size(), max_inherited_keys)))
    if (!level.line_of(above.meter)) level.lines.emplace_back(above.meter, above.key);
  add_limits(level, state);
  for (const auto& [line, floor] : floors) level.floors[line].wanted = floor;
  fund(level);
}

void Tree::fund(Level& level) {
  for (std::size_t line = 0; line < level.lines.size(); ++line) {
    Level::Floor& floor = level.floors[line];
    const auto above = level.parent->line_of(level.lines[line].meter);
    if (!above || !floor.wanted.is_positive()) continue;
    Level::Floor& source = level.parent->floors[*above];
    floor.funded = std::min(floor.wanted, source.fundable);
    floor.fundable = level.lines[line].hard ? std::min(floor.funded, level.lines[line].growth_limit()) : floor.funded;
    floor.parent_line = static_cast<std::uint32_t>(*above);
    source.fundable -= floor.funded;
    std::size_t index = line;
    for (Level* at = &level; at->parent != nullptr && at->floors[index].funded.is_positive(); at = at->parent) {
      restate_claim(*at, index);
      index = at->floors[index].parent_line;
    }
  }
}

void Tree::restate_claim(Level& level, std::size_t line) {
  Level::Floor& floor = level.floors[line];
  Tally& kept = level.parent->floors[floor.parent_line].kept;
  kept.add(floor.claim, -1);
  for (const Side side : {&Tally::stored, &Tally::all})
    floor.claim.*side = claim_on_parent(floor.funded, level.lines[line].taken(side), floor.kept.*side);
  kept.add(floor.claim, 1);
}

std::optional<std::size_t> Tree::grow(const State& state, const std::function<bool(const Quota&)>& is_wanted) {
  if (growing_level_ == levels_.size() || levels_.size() > max_shares) {
    waiting_.clear();
    return std::nullopt;
  }
  Level& parent = *levels_[growing_level_];
  const std::string& ns = parent.quota->division.shares_from;
  if (!ns.empty() && !waiting_.contains(ns)) {
    std::map<QuotaRef, Shares>& by_parent = waiting_[ns];
    std::size_t read = 0;
    for (const ObjectPtr& object : state.in(Quota::share_resource_name, ns)) {
      if (read++ == max_shares_per_namespace) break;
      const auto* share = as<Quota>(object);
      if (share != nullptr && share->namespace_selector && share->division.parent && (!is_wanted || is_wanted(*share)))
        by_parent[*share->division.parent].emplace_back(object, share);
    }
    return read;
  }
  const Shares* shares = ns.empty() || parent.depth == max_depth ? nullptr : find_in(waiting_[ns], parent.quota->ref());
  if (shares == nullptr || next_share_ == shares->size()) {
    ++growing_level_;
    next_share_ = 0;
    return 0;
  }
  const std::shared_ptr<const Quota>& share = (*shares)[next_share_++];
  add_share(share, parent, state);
  std::size_t overrides = 0;
  for (const Quota::LabelCap& cap : share->division.per_label) overrides += 4 * (1 + cap.overrides.size());
  return overrides + levels_.back()->lines.size() + clauses_of(share->namespace_selector->requirements);
}

void Tree::lower_limits(const Quota& newer, WallTime now) {
  Level* const* share = find_in(shares_, std::pair<std::string_view, std::string_view>(newer.ns, newer.name));
  if (newer.is_share() && share == nullptr) return;
  Level& level = newer.is_share() ? **share : *levels_.front();
  // A limit for other members or other scopes says nothing of these totals.
  if (level.quota->uid != newer.uid || level.quota->scopes != newer.scopes ||
      level.quota->division.pod_selector != newer.division.pod_selector ||
      level.quota->division.units != newer.division.units ||
      level.quota->namespace_selector != newer.namespace_selector)
    return;
  for (const auto& [text, amount] : newer.raised(now))
    for (const std::uint32_t meter : metering_->find(newer.key(text)))
      if (const auto line = level.line_of(meter)) lower_to(level.lines[*line].hard, amount);
}

const Level* Tree::find(const QuotaRef& ref) const {
  if (ref.resource != Quota::share_resource_name) return &root();
  const auto found = shares_.find({ref.ns, ref.name});
  return found == shares_.end() ? nullptr : found->second;
}

Tree::Place Tree::place(const Labels& labels) const {
  Place found{levels_.front().get()};
  while (const auto* index = found.level->index.get()) {
    Level* first = nullptr;
    index->for_each_candidate(labels, [&](Level* share) {
      if (!share_picks(*share, labels, found.comparisons)) return;
      if (first == nullptr || share->quota->name < first->quota->name) std::swap(first, share);
      constexpr std::size_t most_to_tell = 8;
      if (share != nullptr && found.losers.size() < most_to_tell) found.losers.push_back(share);
    });
    if (first == nullptr) break;
    found.level = first;
  }
  return found;
}

void Tree::apply(Level& leaf, const Usage& usage, int sign) {
  for (Level* level = &leaf; level != nullptr; level = level->parent)
    for (std::size_t index = 0; index < level->lines.size(); ++index) {
      Level::Line& line = level->lines[index];
      const Load& amount = usage[line.meter];
      if (amount.is_zero()) continue;
      line.add(amount, sign);
      if (level->parent != nullptr && level->floors[index].funded.is_positive()) restate_claim(*level, index);
    }
}

const Quota* find_parent(const State& state, const Quota& quota) {
  const std::optional<QuotaRef>& ref = quota.division.parent;
  return ref ? as<Quota>(state.find(ref->resource, ref->ns, ref->name)) : nullptr;
}

Ancestry find_ancestry(const State& state, const Quota& share) {
  const Quota* at = &share;
  for (std::size_t depth = 0; at->is_share(); ++depth) {
    const std::string who = at == &share ? "it" : at->title();
    if (!at->division.parent || !at->namespace_selector) return {.fault = who + " cannot be read"};
    if (depth > 0 && at->ref() == share.ref()) return {.fault = "its parents form a cycle"};
    if (depth == Tree::max_depth)
      return {.fault = fmt::format("it is over {} shares deep, or its parents form a cycle", Tree::max_depth),
              .is_past_a_limit = true};
    if (!is_within_limit(state, *at))
      return {.fault = fmt::format("namespace {} has more than {} shares", at->ns, Tree::max_shares_per_namespace),
              .is_past_a_limit = true};
    const QuotaRef& ref = *at->division.parent;
    const auto* parent = find_parent(state, *at);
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
