#include "server/state_source/tenant_view.h"

#include <algorithm>

#include "admission/kinds/cluster/namespace.h"

namespace allot {
namespace {

using Entries = std::vector<ResourceList::Entry>;

Quantity amount_under(const ResourceList& list, const std::string& key) {
  const Meter meter(key);
  const auto same =
      std::find_if(list.begin(), list.end(), [&](auto& entry) { return Meter(entry.name).means_the_same(meter); });
  return same != list.end() ? same->amount : Quantity();
}

// The objects of a kind that could not be listed stay among the unseen.
void take_off_own(Quota& node, const AppliedNodes& applied, const LoadedSource& loaded) {
  Entries rest;
  for (const auto& [key, used] : node.unseen_used)
    rest.push_back({key, loaded.has_all(Meter(key).resource, applied.ns)
                             ? free_of(used, amount_under(applied.own_used, key))
                             : used});
  node.unseen_used = ResourceList(std::move(rest));
}

// The tree works out for itself what is kept for a share that it has.
void take_off_claim(Quota& parent, const Quota& share) {
  Entries rest;
  for (const auto& [key, kept] : parent.unseen_kept) {
    const Quantity for_floor = free_of(amount_under(share.division.floor, key), amount_under(share.unseen_used, key));
    rest.push_back({key, free_of(kept, std::max(for_floor, amount_under(share.unseen_kept, key)))});
  }
  parent.unseen_kept = ResourceList(std::move(rest));
}

bool is_hidden(const State& state, const LoadedSource& loaded, const Quota& root) {
  const auto* stored = as<Quota>(state.find(root.resource, "", root.name));
  if (stored == nullptr) return loaded.from == LoadedSource::From::files || !state.is_complete(root.resource);
  return loaded.shared_usage_partial ||
         (!stored->division.shares_from.empty() && !state.is_complete(Quota::share_resource_name));
}

// The nodes' figures already hold what the rest of their trees use and keep.
void erase_other_shares(State& state, const std::map<QuotaRef, std::shared_ptr<Quota>>& nodes) {
  std::vector<ObjectPtr> others;
  for (const std::string& ns : state.namespaces())
    for (const ObjectPtr& object : state.in(Quota::share_resource_name, ns)) {
      const auto* share = as<Quota>(object);
      if (share == nullptr || nodes.contains(share->ref())) continue;
      const Quota* root = find_ancestry(state, *share).root;
      if (root != nullptr && nodes.contains(root->ref())) others.push_back(object);
    }
  for (const ObjectPtr& share : others) state.erase(share->resource, share->ns, share->name);
}

}  // namespace

void stand_in_for_hidden_quotas(State& state, LoadedSource& loaded) {
  // The freshest copy of a node stands.
  std::stable_sort(loaded.applied.begin(), loaded.applied.end(), [](auto& a, auto& b) { return a.as_of > b.as_of; });
  std::map<QuotaRef, std::shared_ptr<Quota>> nodes;
  for (const AppliedNodes& applied : loaded.applied) {
    if (!is_hidden(state, loaded, *applied.path.front())) continue;
    loaded.applied_as_of.emplace(applied.path.front()->name, applied.as_of);
    Quota* parent = nullptr;
    for (const std::shared_ptr<Quota>& reported : applied.path) {
      const auto [known, is_new] = nodes.try_emplace(reported->ref(), std::make_shared<Quota>(*reported));
      Quota& node = *known->second;
      if (!is_new) node.namespace_selector->requirements.front().values.push_back(applied.ns);
      if (is_new && parent != nullptr) take_off_claim(*parent, *reported);
      if (parent != nullptr) parent->division.shares_from = node.ns;
      take_off_own(node, applied, loaded);
      parent = &node;
    }
    if (state.get<Namespace>("", applied.ns) != nullptr) continue;
    auto ns = std::make_shared<Namespace>();
    ns->resource = Namespace::resource_name;
    ns->name = applied.ns;
    ns->labels = {{std::string(Namespace::name_label), applied.ns}};
    state.put(std::move(ns));
  }
  if (nodes.empty()) return;

  // Stored shares hang from the stored root, or else from its stand-in once that is there.
  erase_other_shares(state, nodes);
  for (const auto& [ref, node] : nodes) state.put(node);
  erase_other_shares(state, nodes);
  loaded.shared_usage_partial = false;
}

}  // namespace allot
