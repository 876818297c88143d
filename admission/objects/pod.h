#pragma once

#include "admission/objects/footprint.h"
#include "admission/objects/object.h"
#include "admission/objects/pod_spec.h"

namespace allot {

struct Pod final : Object {
  static constexpr std::string_view resource_name = "pods";

  bool finished = false;    // Succeeded or Failed.
  bool past_grace = false;  // Still there after `grace_ends`, as on a lost node.
  bool best_effort = false;
  bool has_deadline = false;
  bool cross_namespace_affinity = false;
  WallTime grace_ends = WallTime::max();
  Footprint footprint;  // What quota charges: with overhead, and with what an unfinished resize still holds.
  std::string node_name;
  std::string priority_class;
  std::vector<PodVolume> volumes;

  // Any other pod counts only as an object.
  bool uses_quota() const { return !finished && !past_grace; }
};

// Gives `pod` all that follows from `spec`, which has its defaults.
void describe_pod(const PodSpec& spec, Pod& pod);

// Returns the spec, with the API's defaults, for those who check it.
PodSpec read_body(const Field& object, const ReadOptions& options, Pod& pod);

// The request to put a pod on a node. It has the pod's namespace and name.
struct Binding final : Object {
  static constexpr std::string_view resource_name = "bindings";

  std::string node_name;
};

void read_body(const Field& object, const ReadOptions& options, Binding& binding);

}  // namespace allot
