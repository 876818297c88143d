#include "quota/forecast/owners.h"

#include "admission/objects/pod.h"
#include "admission/objects/workload.h"

namespace allot {
namespace {

bool is_indexed(const ObjectPtr& object) {
  if (!object || !object->owner) return false;
  if (const auto* pod = as<Pod>(object)) return pod->uses_quota();
  const auto* workload = as<Workload>(object);
  return workload != nullptr && workload->controlled();
}

}  // namespace

Owners::Owners(State& state) {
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

const Owners::Children& Owners::children(const Uid& owner) const {
  static const Children none;
  const auto* found = find_in(children_, owner);
  return found != nullptr ? *found : none;
}

}  // namespace allot
