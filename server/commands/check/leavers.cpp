#include "server/commands/check/leavers.h"

#include <unordered_set>

#include "admission/base/text.h"
#include "admission/kinds/pods/pod.h"
#include "quota/forecast/rollout/plan.h"
#include "server/manifests/apply_merge.h"

namespace allot {
namespace {

// Kubernetes copies labels to these, and gives them no owner. A StatefulSet's claim ends in its pod's ordinal.
bool is_made_by_controller(const StoredManifest& stored) {
  const Field metadata = stored.json["metadata"];
  if (metadata["annotations"][last_applied_annotation] || find_applier(metadata, false)) return false;
  const std::string& name = stored.object.name;
  return stored.kind == "Endpoints" ||
         (as<Claim>(&stored.object) != nullptr && parse_whole<std::uint32_t>(name.substr(name.rfind('-') + 1)));
}

bool is_kept_from_pruning(const Field& metadata) {
  constexpr std::string_view flux_prune = "kustomize.toolkit.fluxcd.io/prune";
  return has_sync_option(metadata, "prune=false") || has_sync_option(metadata, "prune=confirm") ||
         metadata["annotations"][flux_prune].text() == "disabled" ||
         metadata["labels"][flux_prune].text() == "disabled" || Hook(metadata, false);
}

}  // namespace

void Leavers::add_if_pruned(const StoredManifest& stored, const LabelSelector& selector) {
  const Field metadata = stored.json["metadata"];
  Labels labels = read_short_entries(metadata["labels"]);
  // Argo CD can track by an annotation in place of this label. The annotation starts with the application's name.
  const std::string_view tracking = metadata["annotations"]["argocd.argoproj.io/tracking-id"].text();
  if (!tracking.empty()) set_label(labels, "argocd.argoproj.io/instance", tracking.substr(0, tracking.find(':')));
  if (!selector.matches(labels) || !metadata["ownerReferences"].items().empty() || is_kept_from_pruning(metadata) ||
      is_made_by_controller(stored))
    return;
  add(Finding::Subject::of(stored.object),
      has_sync_option(metadata, "prunelast=true") ? last_wave : read_wave(metadata).value_or(0));
}

void Leavers::spare(const Bundle& bundle) {
  for (const Entry& entry : bundle.entries()) waves_.erase(Finding::Subject::of(*entry.object));
  // The namespace of such an object is not known.
  for (const Omission& omitted : bundle.omissions())
    std::erase_if(waves_, [&](const auto& leaver) { return leaver.first.name == omitted.name; });
}

bool Leavers::stop(std::int64_t wave, State& state, const Owners& owners) const {
  bool has_stopped_any = false;
  for (const auto& [name, own_wave] : waves_) {
    const auto* workload = as<Workload>(state.find(name.resource, name.ns, name.name));
    if (workload == nullptr || own_wave > wave) continue;
    auto stopped = std::make_shared<Workload>(*workload);
    stopped->deleting = true;
    remove_with_dependents(state, owners, name);
    state.put(std::move(stopped));
    has_stopped_any = true;
  }
  return has_stopped_any;
}

void Leavers::remove(State& state) const {
  for (const auto& [name, wave] : waves_) state.erase(name.resource, name.ns, name.name);
}

void remove_with_dependents(State& state, const Owners& owners, const Finding::Subject& name) {
  const ObjectPtr stored = state.share(name.resource, name.ns, name.name);
  if (!stored) return;
  std::vector<ObjectPtr> family{stored};
  std::set<const Object*> seen{stored.get()};
  for (std::size_t index = 0; index < family.size(); ++index)
    for (const Object* child : owners.children(*family[index]))
      if (seen.insert(child).second) family.push_back(state.share(child->resource, child->ns, child->name));
  if (const auto* workload = as<Workload>(stored)) {
    const ObjectStore& pods = state.in(Pod::resource_name, name.ns);
    // Owners leaves out the pods that have ended.
    std::unordered_set<Uid> uids;
    for (const ObjectPtr& member : family)
      if (member->uid) uids.insert(member->uid);
    if (!uids.empty())
      for (const ObjectPtr& pod : pods)
        if (uids.contains(pod->owner) && !seen.contains(pod.get())) family.push_back(pod);
    const std::string prefix = forecasting::assumed_name_prefix(*workload);
    for (auto at = pods.lower_bound(prefix); at != pods.end() && (*at)->name.starts_with(prefix); ++at)
      family.push_back(*at);
  }
  for (const ObjectPtr& member : family) state.erase(member->resource, member->ns, member->name);
}

}  // namespace allot
