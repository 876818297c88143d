#include "server/commands/check/release.h"

#include <unordered_set>
#include "admission/base/text.h"
#include "admission/kinds/pods/pod.h"
#include "quota/forecast/rollout/plan.h"

namespace allot {

void Release::notice(const StoredManifest& stored) {
  const Field annotations = stored.json["metadata"]["annotations"];
  // A Deployment copies its annotations to its ReplicaSets.
  if (!*this || annotations["meta.helm.sh/release-name"].text() != name_ || stored.object.owner ||
      annotations["helm.sh/resource-policy"].text() == "keep")
    return;
  members_.emplace_back(annotations["meta.helm.sh/release-namespace"].string(), Finding::Subject::of(stored.object));
}

void Release::resolve(const std::string& ns, const State& state, const Bundle& bundle) {
  ns_ = ns;
  for (const auto& [release_ns, member] : members_)
    if (release_ns == ns || release_ns.empty()) leavers_.insert(member);
  const std::string prefix = secret_prefix();
  for (const ObjectPtr& secret : state.in("secrets", ns))
    if (const auto revision = secret->name.starts_with(prefix)
                                  ? parse_whole<std::int32_t>(secret->name.substr(prefix.size()))
                                  : std::nullopt)
      revisions_.insert(*revision);
  is_upgrade_ = !leavers_.empty() || !revisions_.empty();
  for (const Entry& entry : bundle.entries()) {
    const Object& object = *entry.object;
    leavers_.erase(Finding::Subject::of(object));
    if (!*this && !entry.hook && as<Workload>(&object) != nullptr && entry.stored_in(state) != nullptr)
      is_upgrade_ = true;
  }
}

Entry Release::next_secret(State& state) const {
  constexpr std::size_t history = 10;
  std::size_t kept = revisions_.size();
  for (auto oldest = revisions_.begin(); kept >= history; --kept)
    state.erase("secrets", ns_, secret_prefix() + std::to_string(*oldest++));
  Entry entry{.file = "--release", .line = 1, .kind = "Secret", .object = std::make_shared<Object>()};
  entry.object->resource = "secrets";
  entry.object->ns = ns_;
  entry.shown_name = entry.object->name =
      secret_prefix() + std::to_string(revisions_.empty() ? 1 : *revisions_.rbegin() + 1);
  return entry;
}

bool Release::stop_leavers(State& state, const Owners& owners) const {
  for (const auto& [resource, ns, name] : leavers_) {
    const auto* workload = as<Workload>(state.find(resource, ns, name));
    if (workload == nullptr) continue;
    auto stopped = std::make_shared<Workload>(*workload);
    stopped->deleting = true;
    remove_with_dependents(state, owners, {resource, ns, name});
    state.put(std::move(stopped));
  }
  return !leavers_.empty();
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

void Release::remove_leavers(State& state) const {
  for (const auto& [resource, ns, name] : leavers_) state.erase(resource, ns, name);
}

}  // namespace allot
