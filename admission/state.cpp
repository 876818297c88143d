#include "admission/state.h"

#include <algorithm>

#include "admission/kinds/cluster/namespace.h"
#include "admission/kinds/pods/pod.h"
#include "admission/kinds/storage/claim.h"
#include "admission/kinds/storage/storage_class.h"
#include "admission/kinds/workloads/workload.h"

namespace allot {
namespace {

const Labels& indexed_labels(const Namespace& ns) {
  constexpr std::size_t most_to_index = 64;
  static const Labels too_many{{"", ""}};
  return ns.labels.size() <= most_to_index ? ns.labels : too_many;
}

const Pod* pod_in_grace(const ObjectPtr& object) {
  const Pod* pod = object && object->deleting ? as<Pod>(object) : nullptr;
  return pod != nullptr && !pod->past_grace ? pod : nullptr;
}

}  // namespace

void State::begin_excerpt(const State& whole) {
  is_excerpt_ = true;
  coverage_ = whole.coverage_;
  kube_version_ = whole.kube_version_;
  add_excerpt(whole, "");
}

void State::add_excerpt(const State& whole, std::string_view ns, std::string_view resource) {
  const StoresByResource* stores = find_in(whole.namespaces_, ns);
  if (stores == nullptr) return;
  StoresByResource& ours = namespaces_[*ordered_.emplace(ns).first];
  for (const auto& [name, store] : *stores)
    if (resource.empty() || name == resource) ours.insert_or_assign(name, store.snapshot());
}

void State::for_each_workload(std::string_view ns, const std::function<void(const Workload&)>& visit) const {
  const StoresByResource* stores = find_in(namespaces_, ns);
  if (stores == nullptr) return;
  const auto visit_all = [&](const ObjectStore& store) {
    for (const ObjectPtr& object : store)
      if (const auto* workload = as<Workload>(object)) visit(*workload);
  };
  for (const std::string_view resource : Workload::resource_names) visit_all(in(resource, ns));
  for (const auto& [resource, store] : *stores)
    if (const auto* first = store.empty() ? nullptr : as<Workload>(*store.begin()); first != nullptr && first->custom)
      visit_all(store);
}

void State::put(ObjectPtr object) {
  const auto [stores, is_new] = namespaces_.try_emplace(object->ns);
  if (is_new) ordered_.insert(object->ns);
  ObjectStore& store = stores->second[object->resource];
  const ObjectPtr old = store.put(object);
  if (limited_)
    if (ObjectPtr kept = allowance_.exchange(old, object); kept != object) store.put(object = std::move(kept));
  announce(old, object);
}

void State::erase(std::string_view resource, std::string_view ns, std::string_view name) {
  const auto stores = namespaces_.find(ns);
  if (stores == namespaces_.end()) return;
  const auto store = stores->second.find(resource);
  if (store == stores->second.end()) return;
  const ObjectPtr old = store->second.erase(name);
  if (!old) return;
  if (store->second.empty()) stores->second.erase(store);
  if (stores->second.empty()) {
    ordered_.erase(old->ns);
    namespaces_.erase(stores);
  }
  if (limited_) allowance_.exchange(old, nullptr);
  announce(old, nullptr);
}

void State::erase_namespace(std::string_view ns) {
  if (ns.empty()) return;
  while (const StoresByResource* stores = find_in(namespaces_, ns)) {
    const ObjectPtr first = *stores->begin()->second.begin();
    erase(first->resource, first->ns, first->name);
  }
  erase(Namespace::resource_name, "", ns);
}

void State::announce(const ObjectPtr& old, const ObjectPtr& now) {
  if (const Pod* pod = pod_in_grace(old)) in_grace_.erase({pod->grace_ends, pod});
  if (const Pod* pod = pod_in_grace(now)) in_grace_.emplace(pod->grace_ends, pod);
  if (const auto* ns = as<Namespace>(old))
    for (const auto& [key, value] : indexed_labels(*ns)) labelled_.erase({key, value, ns->name});
  if (const auto* ns = as<Namespace>(now))
    for (const auto& [key, value] : indexed_labels(*ns)) labelled_[{key, value, ns->name}] = ns;
  for (const Observer& observer : observers_) observer(old, now);
}

void State::advance_to(WallTime now) {
  while (!in_grace_.empty() && in_grace_.begin()->first < now) {
    auto pod = std::make_shared<Pod>(*as<Pod>(in_grace_.begin()->second));
    pod->past_grace = true;
    put(std::move(pod));
  }
}

const ObjectStore& State::in(std::string_view resource, std::string_view ns) const {
  static const ObjectStore none;
  const StoresByResource* stores = find_in(namespaces_, ns);
  const ObjectStore* store = stores != nullptr ? find_in(*stores, resource) : nullptr;
  return store != nullptr ? *store : none;
}

const Object* State::find(std::string_view resource, std::string_view ns, std::string_view name) const {
  const ObjectPtr* found = in(resource, ns).find(name);
  return found != nullptr ? found->get() : nullptr;
}

ObjectPtr State::share(std::string_view resource, std::string_view ns, std::string_view name) const {
  const ObjectPtr* found = in(resource, ns).find(name);
  return found != nullptr ? *found : nullptr;
}

std::vector<std::string> State::namespaces() const { return {ordered_.begin(), ordered_.end()}; }

std::optional<std::string> State::namespace_after(std::string_view ns) const {
  const auto next = ordered_.upper_bound(ns);
  return next == ordered_.end() ? std::nullopt : std::optional(*next);
}

bool State::knows_namespace(std::string_view ns) const {
  return namespaces_.contains(ns) || find(Namespace::resource_name, "", ns) != nullptr;
}

const Labels& State::namespace_labels(std::string_view ns) const {
  static const Labels none;
  const auto* found = get<Namespace>("", ns);
  return found != nullptr ? found->labels : none;
}

const Namespace* State::next_candidate(const LabelSelector& selector, Search& search) const {
  const Requirement* needed = selector.needed_label();
  if (needed == nullptr || is_excerpt_) {
    const ObjectStore& all = in(Namespace::resource_name, "");
    for (auto next = all.upper_bound(search.name); next != all.end(); ++next) {
      search.name = (*next)->name;
      if (const auto* ns = as<Namespace>(*next)) return ns;
    }
    return nullptr;
  }
  // One round for each value, or for any value, and a last one for the namespaces whose labels are not indexed.
  const std::size_t last_round = std::max<std::size_t>(needed->values.size(), 1);
  for (; search.value <= last_round; search = {.value = search.value + 1}) {
    const std::string_view key = search.value == last_round ? std::string_view() : needed->key;
    const bool any_value = search.value >= needed->values.size();
    if (!any_value) search.label_value = needed->values[search.value];
    const auto next = labelled_.upper_bound({key, search.label_value, search.name});
    if (next == labelled_.end()) continue;
    const auto& [its_key, its_value, name] = next->first;
    if (its_key != key || (!any_value && its_value != search.label_value)) continue;
    search.label_value = its_value;
    search.name = name;
    return next->second;
  }
  return nullptr;
}

const Coverage& State::coverage(std::string_view resource) const {
  const Coverage* found = find_in(*coverage_, resource);
  return found != nullptr ? *found : coverage_->find(std::string_view())->second;
}

void State::set_coverage(std::string_view resource, Coverage coverage) {
  auto changed = std::make_shared<StringMap<Coverage>>(*coverage_);
  changed->insert_or_assign(std::string(resource), std::move(coverage));
  coverage_ = std::move(changed);
}

void State::forget_coverage(std::string_view resource) {
  auto changed = std::make_shared<StringMap<Coverage>>(*coverage_);
  changed->erase(std::string(resource));
  coverage_ = std::move(changed);
}

std::optional<std::string> class_of_new_claim(const State& state, const Claim& claim) {
  if (claim.storage_class) return claim.storage_class;
  const StorageClass* newest = nullptr;
  state.for_each<StorageClass>("", [&](const StorageClass& candidate) {
    if (candidate.is_default && (newest == nullptr || candidate.created > newest->created)) newest = &candidate;
  });
  return newest != nullptr ? std::optional(newest->name) : std::nullopt;
}

}  // namespace allot
