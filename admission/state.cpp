#include "admission/state.h"

#include <algorithm>

#include "admission/objects/cluster_objects.h"
#include "admission/objects/pod.h"

namespace allot {
namespace {

// As is each object of a list, since the API server sends them in order. That spares it a search.
bool comes_last(const State::Objects& objects, std::string_view name) {
  return objects.empty() || (*objects.rbegin())->name < name;
}

const Pod* pod_in_grace(const ObjectPtr& object) {
  const Pod* pod = object && object->deleting ? as<Pod>(object) : nullptr;
  return pod != nullptr && !pod->past_grace ? pod : nullptr;
}

}  // namespace

void State::put(ObjectPtr object) {
  Objects& objects = namespaces_[object->ns][object->resource];
  ObjectPtr old;
  if (comes_last(objects, object->name)) {
    objects.insert(objects.end(), object);
  } else if (auto [position, added] = objects.insert(object); !added) {
    auto node = objects.extract(position++);
    old = std::exchange(node.value(), object);
    objects.insert(position, std::move(node));
  }
  announce(old, object);
}

void State::erase(std::string_view resource, std::string_view ns, std::string_view name) {
  const auto shelves = namespaces_.find(ns);
  if (shelves == namespaces_.end()) return;
  const auto shelf = shelves->second.find(resource);
  if (shelf == shelves->second.end()) return;
  const auto position = shelf->second.find(name);
  if (position == shelf->second.end()) return;
  const ObjectPtr old = std::move(shelf->second.extract(position).value());
  if (shelf->second.empty()) shelves->second.erase(shelf);
  if (shelves->second.empty()) namespaces_.erase(shelves);
  announce(old, nullptr);
}

void State::erase_namespace(std::string_view ns) {
  if (ns.empty()) return;
  while (const Shelves* shelves = find_in(namespaces_, ns)) {
    const ObjectPtr first = *shelves->begin()->second.begin();
    erase(first->resource, first->ns, first->name);
  }
  erase(Namespace::resource_name, "", ns);
}

void State::announce(const ObjectPtr& old, const ObjectPtr& now) {
  if (const Pod* pod = pod_in_grace(old)) in_grace_.erase({pod->grace_ends, pod});
  if (const Pod* pod = pod_in_grace(now)) in_grace_.emplace(pod->grace_ends, pod);
  if (const auto* ns = as<Namespace>(old))
    for (const auto& [key, value] : ns->labels) labelled_.erase({key, value, ns});
  if (const auto* ns = as<Namespace>(now))
    for (const auto& [key, value] : ns->labels) labelled_.emplace(key, value, ns);
  for (const Observer& observer : observers_) observer(old, now);
}

void State::advance_to(WallTime now) {
  while (!in_grace_.empty() && in_grace_.begin()->first < now) {
    auto pod = std::make_shared<Pod>(*as<Pod>(in_grace_.begin()->second));
    pod->past_grace = true;
    put(std::move(pod));
  }
}

const State::Objects& State::in(std::string_view resource, std::string_view ns) const {
  static const Objects none;
  const Shelves* shelves = find_in(namespaces_, ns);
  const Objects* objects = shelves != nullptr ? find_in(*shelves, resource) : nullptr;
  return objects != nullptr ? *objects : none;
}

const Object* State::find(std::string_view resource, std::string_view ns, std::string_view name) const {
  const Objects& objects = in(resource, ns);
  if (comes_last(objects, name)) return nullptr;
  const auto found = objects.find(name);
  return found == objects.end() ? nullptr : found->get();
}

std::vector<std::string> State::namespaces() const {
  std::vector<std::string> names;
  names.reserve(namespaces_.size());
  for (const auto& [name, shelves] : namespaces_) names.push_back(name);
  return names;
}

bool State::knows_namespace(std::string_view ns) const {
  return namespaces_.contains(ns) || find(Namespace::resource_name, "", ns) != nullptr;
}

const Labels& State::namespace_labels(std::string_view ns) const {
  static const Labels none;
  const auto* found = get<Namespace>("", ns);
  return found != nullptr ? found->labels : none;
}

std::vector<const Namespace*> State::candidates_for(const LabelSelector& selector) const {
  std::vector<const Namespace*> found;
  const auto add_labelled = [&](std::string_view key, std::optional<std::string_view> value) {
    for (auto label = labelled_.lower_bound({key, value.value_or(""), nullptr}); label != labelled_.end(); ++label) {
      const auto& [its_key, its_value, ns] = *label;
      if (its_key != key || its_value != value.value_or(its_value)) break;
      found.push_back(ns);
    }
  };
  const auto needs_label = [](const Requirement& requirement) { return !requirement.matches(std::nullopt); };
  const auto needed = std::find_if(selector.requirements.begin(), selector.requirements.end(), needs_label);
  if (needed == selector.requirements.end()) {
    for_each<Namespace>("", [&](const Namespace& ns) { found.push_back(&ns); });
  } else if (needed->op == Requirement::Operator::exists) {
    add_labelled(needed->key, std::nullopt);
  } else {
    for (const std::string& value : std::set(needed->values.begin(), needed->values.end()))
      add_labelled(needed->key, value);
  }
  return found;
}

const Coverage& State::coverage(std::string_view resource) const {
  const Coverage* found = find_in(coverage_, resource);
  return found != nullptr ? *found : default_coverage_;
}

void State::set_coverage(std::string_view resource, Coverage coverage) {
  coverage_.insert_or_assign(std::string(resource), std::move(coverage));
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
