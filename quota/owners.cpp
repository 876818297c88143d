#include "quota/owners.h"

#include "admission/objects/pod.h"
#include "admission/objects/workload.h"

namespace allot {
namespace {

bool is_indexed(const ObjectPtr& object) {
  if (!object || !object->owner) return false;
  if (const auto* pod = as<Pod>(object)) return pod->uses_quota();
  const auto* workload = as<Workload>(object);
  return workload != nullptr && workload->controlled;
}

}  // namespace

void Owners::follow(State& state) {
  following_ = true;
  state.observe([this](const ObjectPtr& old, const ObjectPtr& now) {
    if (is_indexed(now)) {
      Children& family = children_[now->owner];
      family.insert(family.end(), now.get());  // A growing heap gives rising addresses.
    }
    if (is_indexed(old)) {
      const auto family = children_.find(old->owner);
      family->second.erase(old.get());
      if (family->second.empty()) children_.erase(family);
    }
  });
}

const Owners::Children& Owners::children(const Object& owner) const {
  static const Children none;
  if (!following_ && indexed_.insert(owner.ns).second)
    for (const auto resource : {Pod::resource_name, Workload::resource_of(Workload::Type::replica_set),
                                Workload::resource_of(Workload::Type::job)})
      for (const ObjectPtr& object : state_.in(resource, owner.ns))
        if (is_indexed(object)) children_[object->owner].insert(object.get());
  const auto* found = find_in(children_, owner.uid);
  return found != nullptr ? *found : none;
}

}  // namespace allot
