#include "quota/ledger/draft.h"

#include "admission/kinds/cluster/namespace.h"

namespace allot {
namespace {

// Adds those that the shares in these namespaces take their own shares from, and so on.
void add_share_namespaces(const State& state, std::set<std::string>& namespaces) {
  std::vector<std::string> unread(namespaces.begin(), namespaces.end());
  for (std::size_t looked_at = 0; !unread.empty() && looked_at < 2 * Tree::max_shares;) {
    const ObjectStore& shares = state.in(Quota::share_resource_name, unread.back());
    unread.pop_back();
    looked_at += 1 + shares.size();
    for (const ObjectPtr& object : shares)
      if (const auto* share = as<Quota>(object); share != nullptr && !share->division.shares_from.empty() &&
                                                 namespaces.insert(share->division.shares_from).second)
        unread.push_back(share->division.shares_from);
  }
}

}  // namespace

Reach reach_of(const State& state, const Quota& quota) {
  constexpr std::size_t most_members = 100;
  constexpr int most_candidates = 2000;
  if (!quota.is_shared()) return {{quota.ns}};

  Reach reach;
  const Quota* at = &quota;
  for (std::size_t depth = 0; at != nullptr && depth <= Tree::max_depth; ++depth) {
    reach.share_namespaces.insert({at->ns, at->division.shares_from});
    if (!at->division.parent) break;
    at = find_parent(state, *at);
  }
  if (at == nullptr || !at->is_cluster_quota() || !at->namespace_selector) return reach;
  add_share_namespaces(state, reach.share_namespaces);

  // Those that the written one picks come first.
  std::set<std::string> members;
  for (const Quota* picker : {&quota, at}) {
    State::Search search;
    for (int left = most_candidates; picker->namespace_selector; --left) {
      const Namespace* ns = state.next_candidate(*picker->namespace_selector, search);
      if (ns == nullptr) break;
      if (left == 0 || members.size() == most_members) {
        reach.is_whole = reach.is_whole && picker != &quota;
        break;
      }
      if (picker->selects(ns->labels) && at->selects(ns->labels)) members.insert(ns->name);
    }
  }
  reach.members.assign(members.begin(), members.end());
  return reach;
}

Draft::Draft(const State& state, const Reach& reach, const Quota& subject, const ObjectPtr& written, WallTime now)
    : reach_(reach) {
  state_.begin_excerpt(state);
  state_.drop_from_excerpt(Namespace::resource_name);
  for (const std::string& ns : reach.share_namespaces)
    if (!ns.empty()) state_.add_excerpt(state, ns, Quota::share_resource_name);
  for (const std::string& ns : reach.members) {
    state_.add_excerpt(state, ns);
    if (ObjectPtr object = state.share(Namespace::resource_name, "", ns)) state_.put(std::move(object));
  }
  if (written) state_.put(written);
  const Quota* root = subject.is_share() ? find_ancestry(state_, subject).root : &subject;
  if (root != nullptr) root_ = state_.share(root->resource, root->ns, root->name);
  totals_.advance_to(now);
}

std::unique_ptr<Tree> Draft::tree(const std::function<bool(const Quota&)>& is_wanted) const {
  if (root() == nullptr) return nullptr;
  auto tree = std::make_unique<Tree>(std::shared_ptr<const Quota>(root_, root()), state_, totals_.now());
  while (tree->grow(state_, is_wanted)) {
  }
  return tree;
}

const Totals& Draft::count(const ResourceList& unseen) {
  if (root() == nullptr) return totals_;
  auto with_unseen = std::make_shared<Quota>(*root());
  with_unseen->unseen_used = unseen;
  state_.put(with_unseen);
  for (const std::string& ns : reach_.members) totals_.follow_namespace(ns, true);
  totals_.follow_policy(nullptr, with_unseen);
  return totals_;
}

}  // namespace allot
