#pragma once

#include <set>
#include <unordered_map>

#include "admission/state.h"

namespace allot {

// The pods that use quota, and the ReplicaSets and Jobs, by the uid of their controller.
// This follows `state`, which must be empty at first and outlive it.
class Owners {
 public:
  explicit Owners(State& state);
  Owners(const Owners&) = delete;
  Owners& operator=(const Owners&) = delete;

  // In no useful order. Valid until the state changes.
  using Children = std::set<const Object*>;
  const Children& children(const Uid& owner) const;

 private:
  std::unordered_map<Uid, Children> children_;
};

}  // namespace allot
