#include "quota/handlers/owners.h"

#include "admission/base/shared.h"
#include "admission/kinds/pods/device_claim.h"
#include "admission/kinds/pods/pod.h"
#include "admission/kinds/workloads/autoscaler.h"

namespace allot {
namespace {

Uid key_of(std::string_view ns, std::string_view first, std::string_view second) {
  return {mix_hash(mix_hash(1, ns), first), mix_hash(2, second)};
}

// Nothing unless it can be adopted.
std::optional<Labels> orphan_labels(const Object& object) {
  if (object.owner || object.deleting) return std::nullopt;
  if (const auto* pod = as<Pod>(&object); pod != nullptr && pod->uses_quota()) return pod->labels().unpacked();
  const auto* set = as<Workload>(&object);
  if (set == nullptr || set->type != Workload::Type::replica_set || !set->pod_template) return std::nullopt;
  return set->pod_template->labels;
}

void for_each_key(const Object& object, auto visit) {
  const auto* pod = as<Pod>(&object);
  const auto* workload = as<Workload>(&object);
  if (object.owner &&
      (pod != nullptr ? pod->uses_quota()
                      : workload != nullptr || as<Claim>(&object) != nullptr || as<DeviceClaim>(&object) != nullptr))
    visit(object.owner);
  if (const auto labels = orphan_labels(object))
    for (const auto& [key, value] : *labels) visit(key_of(object.ns, key, value));
  // No label has a space in its key.
  if (const auto* autoscaler = as<Autoscaler>(&object))
    visit(key_of(object.ns, " " + autoscaler->target_kind, autoscaler->target_name));
  if (workload != nullptr && !workload->template_from.empty())
    visit(key_of(object.ns, " " + workload->template_kind, workload->template_from));
}

}  // namespace

void Owners::add(const Object& object) const {
  for_each_key(object, [&](const Uid& key) {
    Objects& objects = index_[key];
    objects.insert(objects.end(), &object);  // A growing heap gives rising addresses.
  });
}

void Owners::follow(State& state) {
  following_ = true;
  state.observe([this](const ObjectPtr& before, const ObjectPtr& after) {
    if (before)
      for_each_key(*before, [&](const Uid& key) {
        const auto objects = index_.find(key);
        objects->second.erase(before.get());
        if (objects->second.empty()) index_.erase(objects);
      });
    if (after) add(*after);
  });
}

const Owners::Objects& Owners::under(const std::string& ns, const Uid& key) const {
  static const Objects none;
  if (!following_ && indexed_.insert(ns).second) {
    state_.for_each_workload(ns, [&](const Workload& workload) { add(workload); });
    for (const auto resource :
         {Pod::resource_name, Claim::resource_name, DeviceClaim::resource_name, Autoscaler::resource_name,
          Autoscaler::keda_resource_name, Autoscaler::vertical_resource_name})
      for (const ObjectPtr& object : state_.in(resource, ns)) add(*object);
  }
  const auto* found = find_in(index_, key);
  return found != nullptr ? *found : none;
}

std::vector<const Object*> Owners::orphans(const std::string& ns, const LabelSelector& selector) const {
  std::vector<const Object*> found;
  const auto consider = [&](const Object& object) {
    if (const auto labels = orphan_labels(object); labels && selector.matches(*labels)) found.push_back(&object);
  };
  const Requirement* needed = selector.needed_label();
  if (needed != nullptr && needed->op == Requirement::Operator::in) {
    for (const std::string& value : std::set(needed->values.begin(), needed->values.end()))
      for (const Object* object : under(ns, key_of(ns, needed->key, value))) consider(*object);
  } else if (!selector.requirements.empty()) {
    for (const auto resource : {Pod::resource_name, Workload::resource_of(Workload::Type::replica_set)})
      for (const ObjectPtr& object : state_.in(resource, ns)) consider(*object);
  }
  return found;
}

const Owners::Objects& Owners::pointing_at(const Workload& workload) const {
  return under(workload.ns, key_of(workload.ns, " " + std::string(workload.kind()), workload.name));
}

}  // namespace allot
