#include "server/state_source/tenant_view.h"

#include <algorithm>

#include "admission/kinds/cluster/namespace.h"

namespace allot {
namespace {

using Entries = std::vector<ResourceList::Entry>;

Quantity amount_under(const ResourceList& list, const std::string& key) {
  const QuotaKey wanted(key);
  const auto same = std::find_if(list.begin(), list.end(), [&](auto& entry) { return QuotaKey(entry.name) == wanted; });
  return same != list.end() ? same->amount : Quantity();
}

// The objects of a kind that could not be listed stay among the unseen.
void take_off_own(Quota& level, const AppliedLevels& applied, const LoadedSource& loaded) {
  Entries rest;
  for (const auto& [key, used] : level.unseen_used)
    rest.push_back({key, loaded.has_all(QuotaKey(key).resource, applied.ns)
                             ? free_of(used, amount_under(applied.own_used, key))
                             : used});
  level.unseen_used = ResourceList(std::move(rest));
}

// The tree works out for itself what is kept for a share that it has.
void take_off_claim(Quota& parent, const Quota& share) {
  Entries rest;
  for (const auto& [key, kept] : parent.unseen_kept) {
    const Quantity claim = claim_on_parent(amount_under(share.division.floor, key),
                                           amount_under(share.unseen_used, key), amount_under(share.unseen_kept, key));
    rest.push_back({key, free_of(kept, claim)});
  }
  parent.unseen_kept = ResourceList(std::move(rest));
}

bool is_hidden(const State& state, const LoadedSource& loaded, const Quota& root) {
  const auto* stored = as<Quota>(state.find(root.resource, "", root.name));
  if (stored == nullptr) return loaded.from == LoadedSource::From::files || !state.is_complete(root.resource);
  return loaded.shared_usage_partial ||
         (!stored->division.shares_from.empty() && !state.is_complete(Quota::share_resource_name));
}

// The levels' figures already hold what the rest of their trees use and keep.
void erase_other_shares(State& state, const std::map<QuotaRef, std::shared_ptr<Quota>>& levels) {
  std::vector<ObjectPtr> others;
  for (const std::string& ns : state.namespaces())
    for (const ObjectPtr& object : state.in(Quota::share_resource_name, ns)) {
      const auto* share = as<Quota>(object);
      if (share == nullptr || levels.contains(share->ref())) continue;
      const Quota* root = find_ancestry(state, *share).root;
      if (root != nullptr && levels.contains(root->ref())) others.push_back(object);
    }
  for (const ObjectPtr& share : others) state.erase(share->resource, share->ns, share->name);
}

}  // namespace

void stand_in_for_hidden_quotas(State& state, LoadedSource& loaded) {
  // The freshest copy of a level stands.
  std::stable_sort(loaded.applied.begin(), loaded.applied.end(), [](auto& a, auto& b) { return a.as_of > b.as_of; });
  std::map<QuotaRef, std::shared_ptr<Quota>> levels;
  for (const AppliedLevels& applied : loaded.applied) {
    if (!is_hidden(state, loaded, *applied.path.front())) continue;
    loaded.applied_as_of.emplace(applied.path.front()->name, applied.as_of);
    Quota* parent = nullptr;
    for (const std::shared_ptr<Quota>& reported : applied.path) {
      const auto [known, is_new] = levels.try_emplace(reported->ref(), std::make_shared<Quota>(*reported));
      Quota& level = *known->second;
      if (!is_new) level.namespace_selector->requirements.front().values.push_back(applied.ns);
      if (is_new && parent != nullptr) take_off_claim(*parent, *reported);
      if (parent != nullptr) parent->division.shares_from = level.ns;
      take_off_own(level, applied, loaded);
      parent = &level;
    }
    if (state.get<Namespace>("", applied.ns) != nullptr) continue;
    auto ns = std::make_shared<Namespace>();
    ns->resource = Namespace::resource_name;
    ns->name = applied.ns;
    ns->labels = {{std::string(Namespace::name_label), applied.ns}};
    state.put(std::move(ns));
  }
  if (levels.empty()) return;

  // Stored shares hang from the stored root, or else from its stand-in once that is there.
  erase_other_shares(state, levels);
  for (const auto& [ref, level] : levels) state.put(level);
  erase_other_shares(state, levels);
  loaded.shared_usage_partial = false;
}

}  // namespace allot
