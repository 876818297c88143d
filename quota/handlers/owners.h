#pragma once

#include <set>
#include <unordered_map>

#include "admission/kinds/workloads/workload.h"
#include "admission/state.h"

namespace allot {

// Which objects belong to a workload, could, or point at it. Each answer is in no useful order, and is valid until the
// state changes.
class Owners {
 public:
  using Objects = std::set<const Object*>;

  // Of a state that no longer changes. Each namespace is indexed when it is first asked about.
  explicit Owners(const State& state) : state_(state) {}
  Owners(const Owners&) = delete;
  Owners& operator=(const Owners&) = delete;

  // Keeps up with the state instead, which must still be empty.
  void follow(State& state);

  // What it controls: pods that use quota, workloads and claims.
  const Objects& children(const Object& owner) const { return under(owner.ns, owner.uid); }
  // The pods and ReplicaSets that have no controller, and that the selector picks.
  std::vector<const Object*> orphans(const std::string& ns, const LabelSelector& selector) const;
  // Its autoscalers, and the Rollouts that take their template from it.
  const Objects& pointing_at(const Workload& workload) const;

 private:
  const Objects& under(const std::string& ns, const Uid& key) const;
  void add(const Object& object) const;

  const State& state_;
  bool following_ = false;
  mutable std::set<std::string> indexed_;
  mutable std::unordered_map<Uid, Objects> index_;
};

}  // namespace allot
