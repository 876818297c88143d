#include "quota/ledger/draft.h"

#include "admission/kinds/cluster/namespace.h"

namespace allot {

Reach reach_of(const State& state, const Totals& totals, const Quota& quota) {
  constexpr std::size_t most_members = 100;
  constexpr int most_candidates = 2000;
  if (!quota.is_shared()) return {{quota.ns}};

  Reach reach;
  const Quota* at = &quota;
  for (std::size_t depth = 0; at != nullptr && depth <= Tree::max_depth; ++depth) {
    reach.share_namespaces.insert({at->ns, at->division.shares_from});
    const auto& parent = at->division.parent;
    if (!parent) break;
    at = as<Quota>(state.find(parent->resource, parent->ns, parent->name));
  }
  if (at == nullptr || !at->is_cluster_quota() || !at->namespace_selector) return reach;
  if (const Account* account = totals.find({"", at->name}))
    reach.share_namespaces.insert(account->share_namespaces().begin(), account->share_namespaces().end());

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

Draft::Draft(const State& state, const Reach& reach, const Quota& subject, const ObjectPtr& written, WallTime now,
             int minor)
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
  totals_.set_minor_version(minor);
  totals_.advance_to(now);
}

std::unique_ptr<Tree> Draft::tree() const {
  if (root() == nullptr) return nullptr;
  auto tree = std::make_unique<Tree>(std::shared_ptr<const Quota>(root_, root()), state_, totals_.now(),
                                     totals_.minor_version());
  while (tree->grow(state_)) {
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
