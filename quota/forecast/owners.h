#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "admission/state.h"

namespace allot {

// The pods that use quota, and the ReplicaSets and Jobs, by the uid of their controller: one pointer for each.
// This follows `state`, which must be empty at first and outlive it.
class Owners {
 public:
  explicit Owners(State& state);
  Owners(const Owners&) = delete;
  Owners& operator=(const Owners&) = delete;

  // In no useful order. Valid until the state changes.
  std::span<const Object* const> children(const Uid& owner) const;

 private:
  std::unordered_map<Uid, std::vector<const Object*>> children_;  // Each sorted by address.
};

}  // namespace allot
