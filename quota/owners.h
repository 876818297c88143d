#pragma once

#include <set>
#include <unordered_map>

#include "admission/state.h"

namespace allot {

// The pods that use quota, and the ReplicaSets and Jobs, by the uid of their controller.
class Owners {
 public:
  // Of a state that no longer changes. Each namespace is indexed when it is first asked about.
  explicit Owners(const State& state) : state_(state) {}
  Owners(const Owners&) = delete;
  Owners& operator=(const Owners&) = delete;

  // Keeps up with the state instead, which must still be empty.
  void follow(State& state);

  // In no useful order. Valid until the state changes.
  using Children = std::set<const Object*>;
  const Children& children(const Object& owner) const;

 private:
  const State& state_;
  bool following_ = false;
  mutable std::set<std::string> indexed_;
  mutable std::unordered_map<Uid, Children> children_;
};

}  // namespace allot
