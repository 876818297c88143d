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

// One share more would push another out of the tree.
std::optional<std::string> limit_reached(const ClusterFacts& facts, const Quota& share) {
  if (facts.state.in(share.resource, share.ns).size() >= Tree::max_shares_per_namespace)
    return fmt::format("namespace {} has the limit of {} QuotaShares", share.ns, Tree::max_shares_per_namespace);
  Reach reach = facts.reach(share);
  std::size_t nearby = 0;
  for (const std::string& ns : reach.share_namespaces) nearby += facts.state.in(share.resource, ns).size();
  if (nearby < Tree::max_shares) return std::nullopt;
  reach.members.clear();
  const auto tree = Draft(facts.state, reach, share, nullptr, facts.now).tree();
  if (!tree || tree->levels().size() <= Tree::max_shares) return std::nullopt;
  return fmt::format("{} has the limit of {} QuotaShares", tree->quota().title(), Tree::max_shares);
}

class DivisionCheck {
 public:
  DivisionCheck(const ClusterFacts& facts, const Review& review, const Quota& quota)
      : facts_(facts),
        quota_(quota),
        old_(as<Quota>(review.old_object)),
        reach_(facts.reach(quota)),
        after_(facts.state, reach_, quota, review.object, facts.now),
        tree_(after_.tree(bears_on_write())) {}

  Verdict run() {
    if (const Level* level = tree_ ? tree_->find(quota_.ref()) : nullptr) {
      check_pool_keys();
      check_floors();
      check_members(*level);
      for (const std::string& gap : level->gaps) warn(Rule::not_judged, "not enforced: " + gap);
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
  // So that judging one share among thousands does not build them all. Most have no bearing on it: only its own line of
  // ancestors, what is below it, and those that compete with one of these for floors, members or new keys.
  std::function<bool(const Quota&)> bears_on_write() const {
    const Quota* root = after_.root();
    if (root == nullptr || !quota_.is_share() || brings_keys(quota_, *root)) return {};
    std::set<QuotaRef> line{quota_.ref()};
    for (const Quota* at = &quota_; at->division.parent; at = find_parent(after_.state(), *at))
      line.insert(*at->division.parent);
    std::vector<const Labels*> picked;
    for (const std::string& ns : reach_.members)
      if (const Labels& labels = facts_.state.namespace_labels(ns); quota_.selects(labels)) picked.push_back(&labels);
    return [this, line, picked](const Quota& share) {
      if (!line.contains(*share.division.parent) || share.division.parent == quota_.ref()) return true;
      return !share.division.floor.empty() || line.contains(share.ref()) ||
             std::any_of(picked.begin(), picked.end(), [&](const Labels* labels) { return share.selects(*labels); });
    };
  }

  static bool brings_keys(const Quota& share, const Quota& root) {
    return std::any_of(share.keys.begin(), share.keys.end(), [&](const QuotaKey& key) {
      return std::find(root.keys.begin(), root.keys.end(), key) == root.keys.end();
    });
  }

  // Null if there was none.
  const Tree* tree_before() {
    if (!before_) before_ = Draft(facts_.state, reach_, tree_->quota(), nullptr, facts_.now).tree();
    return before_->get();
  }

  void deny(Rule rule, std::string message) {
    denials_.push_back({rule, std::move(message), Finding::Subject::of(quota_)});
  }
  void warn(Rule rule, std::string message) {
    warnings_.push_back({rule, std::move(message), Finding::Subject::of(quota_)});
  }

  void check_pool_keys() {
    std::vector<std::string> names;
    for (const Quota::Pool& pool : tree_->metering().pools()) names.push_back(pool.name);
    quota_.for_each_list([&](const std::string& field, const ResourceList& list) {
      for (const auto& entry : list)
        if (const std::string& pool = quota_.key(entry.name).pool;
            !pool.empty() && std::find(names.begin(), names.end(), pool) == names.end())
          deny(Rule::invalid, fmt::format("spec.{}.{}: {} has no pool {} (it has {})", field, entry.name,
                                          tree_->quota().title(), pool, names.empty() ? "none" : join(names, ", ")));
    });
  }

  // A share that was in no tree had nothing to lose, and must not let a lead stand in the way of its parent.
  void check_floors() {
    for (const auto& level : tree_->levels())
      for (std::size_t line = 0; line < level->lines.size() && denials_.size() + warnings_.size() < 20; ++line) {
        const Quantity lacking = shortage(*level, line);
        if (!lacking.is_positive()) continue;
        const Tree* before = tree_before();
        const Level* was = before != nullptr ? before->find(level->quota->ref()) : nullptr;
        if (was != nullptr &&
            lacking <= shortage_under(*before, *was, tree_->metering().meters()[level->lines[line].meter]))
          continue;
        std::string message =
            fmt::format("this leaves the floor of {} short: {}, out of what {} has", level->quota->title(),
                        say_short_floor(level->lines[line].key, level->floors[line].wanted, level->floors[line].funded),
                        level->parent->quota->title());
        if (was != nullptr || level->quota->ref() == quota_.ref())
          deny(Rule::floor_short, std::move(message));
        else
          warn(Rule::floor_short, std::move(message));
      }
  }

  static Quantity shortage_under(const Tree& tree, const Level& level, const Meter& meter) {
    for (std::size_t line = 0; line < level.lines.size(); ++line)
      if (tree.metering().meters()[level.lines[line].meter].key == meter.key) return shortage(level, line);
    return {};
  }

  void check_members(const Level& level) {
    if (old_ != nullptr && old_->namespace_selector == quota_.namespace_selector) return;
    bool any = false;
    for (const std::string& ns : reach_.members) {
      const Labels& labels = facts_.state.namespace_labels(ns);
      if (!quota_.selects(labels)) continue;
      const Tree::Place place = tree_->place(labels);
      const Level* winner = place.level;
      while (winner->depth > level.depth) winner = winner->parent;
      if (winner->parent != level.parent) continue;
      any = true;
      for (const Level* loser : place.losers)
        if (loser->parent == level.parent && (loser == &level || winner == &level))
          return warn(Rule::share_advice,
                      fmt::format("shares {} and {} both pick namespace {}, which belongs to {}, the first by name",
                                  winner->quota->name, loser->quota->name, ns, winner->quota->name));
    }
    if (!any && reach_.is_whole && facts_.state.is_complete(Namespace::resource_name) &&
        !facts_.state.in(Namespace::resource_name, "").empty())
      warn(Rule::no_effect, fmt::format("its namespaceSelector matches no namespace{}",
                                        quota_.is_share() ? " of " + level.parent->quota->title() : ""));
  }

  const ClusterFacts& facts_;
  const Quota& quota_;
  const Quota* old_;
  const Reach reach_;
  const Draft after_;
  const std::unique_ptr<Tree> tree_;
  std::optional<std::unique_ptr<Tree>> before_;
  Findings denials_;
  Findings warnings_;
};

}  // namespace

Verdict judge_division(const ClusterFacts& facts, const Review& review) {
  const auto* quota = review.subresource.empty() ? as<Quota>(review.object) : nullptr;
  const auto* old = as<Quota>(review.old_object);
  if (quota == nullptr || !quota->is_shared() || quota->deleting) return Verdict::allow();
  if (old != nullptr && old->has_same_spec(*quota)) return Verdict::allow();
  if (const auto limit = old == nullptr && quota->is_share() ? limit_reached(facts, *quota) : std::nullopt)
    return Verdict::deny({{Rule::invalid, *limit, Finding::Subject::of(*quota)}});
  return DivisionCheck(facts, review, *quota).run();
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
