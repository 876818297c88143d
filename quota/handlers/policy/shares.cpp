#include "quota/handlers/policy/shares.h"

#include <fmt/core.h>

#include <algorithm>

#include "admission/base/text.h"
#include "admission/kinds/cluster/namespace.h"
#include "quota/handlers/policy/key_faults.h"
#include "quota/handlers/policy/lead_edits.h"
#include "quota/handlers/rights.h"

namespace allot {
namespace {

constexpr std::size_t max_findings_of_a_kind = 20;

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

  Verdict run(const Review& review, const Rights& rights) {
    denials_ = find_key_faults(facts_.state, facts_.settings, quota_, old_,
                               tree_ ? tree_->root().quota : std::shared_ptr<const Quota>());
    append(denials_, find_pool_typos(facts_.state, quota_, old_));
    if (const Level* level = tree_ ? tree_->find(quota_.ref()) : nullptr) {
      check_floors();
      check_gaps();
      check_members(*level);
      for (std::string& fault : pool_faults(facts_.state, quota_)) warn(Rule::share_advice, std::move(fault));
    } else {
      check_detached();
    }
    check_cut_off();
    Verdict verdict = denials_.empty() ? check_lead(review, rights) : Verdict::deny(std::move(denials_));
    verdict.warnings = std::move(warnings_);
    return verdict;
  }

 private:
  // So that judging one share among thousands does not build them all. Most have no bearing on it: only its own line of
  // ancestors, what is below it, and those that compete with one of these for floors, members or new keys.
  std::function<bool(const Quota&)> bears_on_write() const {
    const Quota* root = after_.root();
    if (root == nullptr || !quota_.is_share() || brings_keys(quota_, *root) || !quota_.division.per_label.empty())
      return {};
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

  // Its parent may come later in the same apply. But no later write can make a tree hold more than its limits.
  void check_detached() {
    const Ancestry ancestry = find_ancestry(after_.state(), quota_);
    const std::string fault =
        ancestry.root != nullptr ? fmt::format("its tree has over {} shares", Tree::max_shares) : ancestry.fault;
    const bool was_detached = old_ != nullptr && find_ancestry(facts_.state, *old_).root == nullptr;
    if ((ancestry.root != nullptr || ancestry.is_past_a_limit) && !was_detached)
      deny(Rule::invalid, "this share would bind no one: " + fault);
    else
      warn(Rule::share_advice, "this share binds no one: " + fault);
  }

  void check_gaps() {
    for (const auto& level : tree_->levels())
      for (const std::string& gap : level->gaps) {
        const Level* was = tree_before() != nullptr ? tree_before()->find(level->quota->ref()) : nullptr;
        const bool is_own = level->quota->ref() == quota_.ref();
        const bool is_new = was != nullptr ? std::count(was->gaps.begin(), was->gaps.end(), gap) == 0 : is_own;
        if (is_new && denials_.size() < max_findings_of_a_kind)
          deny(Rule::not_judged,
               fmt::format("this would leave a limit of {} unenforced: {}", level->quota->title(), gap));
        if (!is_new && is_own) warn(Rule::not_judged, "not enforced: " + gap);
      }
  }

  void check_cut_off() {
    if (old_ == nullptr || old_->division.shares_from.empty() ||
        (old_->division.shares_from == quota_.division.shares_from && old_->division.parent == quota_.division.parent))
      return;
    const auto was = Draft(facts_.state, facts_.reach(*old_), *old_, nullptr, facts_.now).tree();
    if (!was) return;
    std::vector<std::string> names;
    for (const auto& level : was->levels())
      if (const Quota& share = *level->quota;
          share.is_share() && share.ref() != quota_.ref() && find_ancestry(after_.state(), share).root == nullptr)
        names.push_back(qualified_name(share.ns, share.name));
    if (!names.empty())
      warn(Rule::cuts_off_shares, fmt::format("this cuts off QuotaShare {}, whose floors and limits then bind no one",
                                              join_some(std::move(names), 5)));
  }

  Verdict check_lead(const Review& review, const Rights& rights) const {
    if (!tree_ || rights.may_edit_cluster_quotas.value_or(false)) return Verdict::allow();
    const std::optional<QuotaView> parent = facts_.divided_share(quota_);
    const auto overdraft = parent ? find_overdraft(facts_.state, *parent, *after_.tree()) : std::nullopt;
    if (!overdraft) return Verdict::allow();
    return require_right(Rule::floor_short, {*overdraft, {tree_->quota().division.shares_from}}, review, rights);
  }

  // A share that was in no tree had nothing to lose, and must not let a lead stand in the way of its parent. Nor may
  // floors stand in the way of an administrator.
  void check_floors() {
    for (const auto& level : tree_->levels())
      for (std::size_t line = 0; line < level->lines.size() && denials_.size() < max_findings_of_a_kind; ++line) {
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
        if (quota_.is_share() && (was != nullptr || level->quota->ref() == quota_.ref()))
          deny(Rule::floor_short, std::move(message));
        else if (warnings_.size() < max_findings_of_a_kind)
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

Verdict judge_division(const ClusterFacts& facts, const Review& review, const Rights& rights) {
  const auto* quota = review.subresource.empty() ? as<Quota>(review.object) : nullptr;
  const auto* old = as<Quota>(review.old_object);
  if (quota == nullptr || !quota->is_shared() || quota->deleting) return Verdict::allow();
  if (old != nullptr && old->has_same_spec(*quota)) return Verdict::allow();
  if (const auto limit = old == nullptr && quota->is_share() ? limit_reached(facts, *quota) : std::nullopt)
    return Verdict::deny({{Rule::invalid, *limit, Finding::Subject::of(*quota)}});
  return DivisionCheck(facts, review, *quota).run(review, rights);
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
