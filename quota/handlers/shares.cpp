#include "quota/handlers/shares.h"

#include <fmt/core.h>

#include <algorithm>

#include "admission/base/text.h"
#include "admission/kinds/cluster/namespace.h"

namespace allot {
namespace {

Quantity shortage(const Level& level, std::size_t line) {
  return level.floors.empty() ? Quantity() : free_of(level.floors[line].wanted, level.floors[line].funded);
}

std::string say_short(const Level& level, std::size_t line) {
  return fmt::format("{} of its floor of {}={} can be funded", level.floors[line].funded.to_string(),
                     level.lines[line].key, level.floors[line].wanted.to_string());
}

// One share more would push another out of the tree.
std::optional<std::string> limit_reached(const ClusterFacts& facts, const Quota& share) {
  if (facts.state.in(share.resource, share.ns).size() >= Tree::max_shares_per_namespace)
    return fmt::format("namespace {} has the limit of {} QuotaShares", share.ns, Tree::max_shares_per_namespace);
  Reach reach = facts.reach(share);
  std::size_t nearby = 0;
  for (const std::string& ns : reach.share_namespaces) nearby += facts.state.in(share.resource, ns).size();
  if (nearby < Tree::max_shares) return std::nullopt;
  reach.members.clear();
  const auto tree = Draft(facts.state, reach, share, nullptr, facts.now, facts.minor_version).tree();
  if (!tree || tree->tiers().size() <= Tree::max_shares) return std::nullopt;
  return fmt::format("{} has the limit of {} QuotaShares", tree->quota().title(), Tree::max_shares);
}

class DivisionCheck {
 public:
  DivisionCheck(const ClusterFacts& facts, const Review& review, const Quota& quota)
      : facts_(facts),
        quota_(quota),
        old_(as<Quota>(review.old_object)),
        reach_(facts.reach(quota)),
        after_(facts.state, reach_, quota, review.object, facts.now, facts.minor_version),
        tree_(after_.tree()) {}

  Verdict run() {
    if (const Tier* tier = tree_ ? tree_->find(quota_.ref()) : nullptr) {
      check_pool_keys();
      check_floors();
      check_members(*tier);
      for (const std::string& gap : tier->gaps) warn(Rule::not_judged, "not enforced: " + gap);
      for (std::string& fault : pool_faults(facts_.state, quota_)) warn(Rule::share_advice, std::move(fault));
    } else {
      const std::string fault = find_ancestry(after_.state(), quota_).fault;
      warn(Rule::share_advice,
           "this share binds no one: " +
               (fault.empty() ? fmt::format("its tree has over {} shares", Tree::max_shares) : fault));
    }
    Verdict verdict = Verdict::deny(std::move(denials_));
    verdict.warnings = std::move(warnings_);
    return verdict;
  }

 private:
  void deny(Rule rule, std::string message) {
    denials_.push_back({rule, std::move(message), Finding::Subject::of(quota_)});
  }
  void warn(Rule rule, std::string message) {
    warnings_.push_back({rule, std::move(message), Finding::Subject::of(quota_)});
  }

  void check_pool_keys() {
    const auto lists = [](const Quota& one) {
      return std::array{std::pair("hard", &one.hard), std::pair("floor", &one.division.floor),
                        std::pair("perNamespace", &one.division.per_namespace),
                        std::pair("perNamespace", &one.division.per_namespace_percent)};
    };
    std::vector<std::string> names;
    for (const Quota::Pool& pool : tree_->metering().pools()) names.push_back(pool.name);
    for (const auto& [field, list] : lists(quota_))
      for (const auto& entry : *list)
        if (const std::string pool = Meter(entry.name).pool;
            !pool.empty() && std::find(names.begin(), names.end(), pool) == names.end())
          deny(Rule::invalid, fmt::format("spec.{}.{}: {} has no pool {} (it has {})", field, entry.name,
                                          tree_->quota().title(), pool, names.empty() ? "none" : join(names, ", ")));
  }

  // A share that was in no tree had nothing to lose, and must not let a lead stand in the way of its parent.
  void check_floors() {
    const auto before = Draft(facts_.state, reach_, tree_->quota(), nullptr, facts_.now, facts_.minor_version).tree();
    for (const auto& tier : tree_->tiers())
      for (std::size_t line = 0; line < tier->lines.size() && denials_.size() + warnings_.size() < 20; ++line) {
        const Quantity lacking = shortage(*tier, line);
        if (!lacking.is_positive()) continue;
        const Tier* was = before ? before->find(tier->quota->ref()) : nullptr;
        if (was != nullptr &&
            lacking <= shortage_under(*before, *was, tree_->metering().meters()[tier->lines[line].meter]))
          continue;
        std::string message = fmt::format("this leaves the floor of {} short: {}, out of what {} has",
                                          tier->quota->title(), say_short(*tier, line), tier->parent->quota->title());
        if (was != nullptr || tier->quota->ref() == quota_.ref())
          deny(Rule::floor_short, std::move(message));
        else
          warn(Rule::floor_short, std::move(message));
      }
  }

  static Quantity shortage_under(const Tree& tree, const Tier& tier, const Meter& meter) {
    for (std::size_t line = 0; line < tier.lines.size(); ++line)
      if (tree.metering().meters()[tier.lines[line].meter].means_the_same(meter)) return shortage(tier, line);
    return {};
  }

  void check_members(const Tier& tier) {
    if (old_ != nullptr && old_->namespace_selector == quota_.namespace_selector) return;
    bool any = false;
    for (const std::string& ns : reach_.members) {
      const Labels& labels = facts_.state.namespace_labels(ns);
      if (!quota_.selects(labels)) continue;
      const Tree::Place place = tree_->place(labels);
      const Tier* winner = place.tier;
      while (winner->depth > tier.depth) winner = winner->parent;
      if (winner->parent != tier.parent) continue;
      any = true;
      for (const Tier* loser : place.losers)
        if (loser->parent == tier.parent && (loser == &tier || winner == &tier))
          return warn(Rule::share_advice,
                      fmt::format("shares {} and {} both pick namespace {}, which belongs to {}, the first by name",
                                  winner->quota->name, loser->quota->name, ns, winner->quota->name));
    }
    if (!any && reach_.is_whole && facts_.state.is_complete(Namespace::resource_name) &&
        !facts_.state.in(Namespace::resource_name, "").empty())
      warn(Rule::no_effect, fmt::format("its namespaceSelector matches no namespace{}",
                                        quota_.is_share() ? " of " + tier.parent->quota->title() : ""));
  }

  const ClusterFacts& facts_;
  const Quota& quota_;
  const Quota* old_;
  const Reach reach_;
  const Draft after_;
  const std::unique_ptr<Tree> tree_;
  Findings denials_;
  Findings warnings_;
};

}  // namespace

Verdict judge_division(const ClusterFacts& facts, const Review& review) {
  const auto* quota = review.subresource.empty() ? as<Quota>(review.object) : nullptr;
  const auto* old = as<Quota>(review.old_object);
  if (quota == nullptr || !quota->is_shared() || quota->deleting) return Verdict::allow();
  const auto spec = [](const Quota& one) {
    return std::tie(one.hard, one.scopes, one.namespace_selector, one.division);
  };
  if (old != nullptr && spec(*old) == spec(*quota)) return Verdict::allow();
  if (const auto limit = old == nullptr && quota->is_share() ? limit_reached(facts, *quota) : std::nullopt)
    return Verdict::deny({{Rule::invalid, *limit, Finding::Subject::of(*quota)}});
  return DivisionCheck(facts, review, *quota).run();
}

std::vector<std::string> short_floors(const Level& level) {
  std::vector<std::string> lines;
  for (std::size_t line = 0; line < level.lines.size(); ++line)
    if (shortage(level, line).is_positive()) lines.push_back(say_short(level, line));
  return lines;
}

std::vector<std::string> pool_faults(const State& state, const Quota& quota) {
  std::vector<std::string> faults;
  if (!state.is_complete(Node::resource_name)) return faults;
  for (const Quota::Pool& pool : quota.division.pools) {
    bool any = false;
    std::vector<std::string> untainted;
    state.for_each<Node>("", [&](const Node& node) {
      if (!pool.selector.matches(node.labels)) return;
      any = true;
      const auto has = [&](const Node::Taint& taint) {
        return std::find(node.taints.begin(), node.taints.end(), taint) != node.taints.end();
      };
      if (!std::all_of(pool.taints.begin(), pool.taints.end(), has)) untainted.push_back(node.name);
    });
    if (!any) faults.push_back(fmt::format("pool {} has no Node", pool.name));
    if (!untainted.empty())
      faults.push_back(
          fmt::format("in pool {}, Node {} lacks a taint that the pool declares, so pods can land there uncharged",
                      pool.name, join_some(std::move(untainted), 3)));
  }
  return faults;
}

}  // namespace allot
