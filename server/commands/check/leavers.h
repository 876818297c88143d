#pragma once

#include <cstdint>
#include <limits>
#include <map>

#include "server/commands/check/input/bundle.h"

namespace allot {

// The stored objects that Helm, Argo CD or Flux deletes since the manifests lack them. The deletion ends an upgrade.
// New pods can wait for that room, so `stop` takes the old pods away early, and `remove` the objects.
class Leavers {
 public:
  static constexpr std::int64_t last_wave = std::numeric_limits<std::int64_t>::max();

  // The object goes unless a bundle has it.
  void add(Finding::Subject object, std::int64_t wave = 0) { waves_.emplace(std::move(object), wave); }
  // Adds it if a GitOps tool that manages what `selector` picks would prune it.
  void add_if_pruned(const StoredManifest& stored, const LabelSelector& selector);
  void spare(const Bundle& bundle);

  // For those of this wave and of earlier ones. Returns whether it changed the state.
  bool stop(std::int64_t wave, State& state, const Owners& owners) const;
  void remove(State& state) const;

 private:
  std::map<Finding::Subject, std::int64_t> waves_;
};

// Takes a stored object away with all that it controls, as the garbage collector would.
void remove_with_dependents(State& state, const Owners& owners, const Finding::Subject& name);

}  // namespace allot
