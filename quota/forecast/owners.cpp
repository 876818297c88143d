#include "quota/forecast/owners.h"

#include <algorithm>

#include "admission/pod.h"
#include "admission/workload.h"

namespace allot {
namespace {

bool is_indexed(const ObjectPtr& object) {
  if (!object || !object->owner) return false;
  if (const auto* pod = as<Pod>(object)) return pod->uses_quota();
  const auto* workload = as<Workload>(object);
  return workload != nullptr && workload->controlled();
}

auto position_of(std::vector<const Object*>& siblings, const ObjectPtr& object) {
  return std::lower_bound(siblings.begin(), siblings.end(), object.get(), std::less<>());
}

}  // namespace

Owners::Owners(State& state) {
  state.observe([this](const ObjectPtr& old, const ObjectPtr& now) {
    if (is_indexed(now)) {
      auto& siblings = children_[now->owner];
      siblings.insert(position_of(siblings, now), now.get());
    }
    if (is_indexed(old)) {
      const auto family = children_.find(old->owner);
      family->second.erase(position_of(family->second, old));
      if (family->second.empty()) children_.erase(family);
    }
  });
}

std::span<const Object* const> Owners::children(const Uid& owner) const {
  const auto* found = find_in(children_, owner);
  return found != nullptr ? *found : std::span<const Object* const>();
}

}  // namespace allot
