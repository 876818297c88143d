#pragma once

#include <string>
#include <vector>

#include "admission/base/shared.h"
#include "admission/kinds/cluster/node.h"
#include "admission/values/labels.h"

namespace allot {

// The nodes that a pod may run on, by its nodeSelector, required node affinity and tolerations.
struct Placement {
  // Keys, values and tolerations in all.
  static constexpr std::size_t max_clauses = 1024;

  struct Bound {
    std::string key;
    std::int64_t value = 0;
    bool greater = false;
    bool operator==(const Bound&) const = default;
  };
  struct Term {
    LabelSelector labels;
    std::vector<Bound> bounds;
    std::vector<Requirement> names;

    // Such a term matches no node.
    bool is_empty() const { return labels.requirements.empty() && bounds.empty() && names.empty(); }
    bool operator==(const Term&) const = default;
  };
  struct Toleration {
    Node::Taint taint;  // An empty key or effect stands for all.
    bool any_value = false;
    bool operator==(const Toleration&) const = default;
  };

  Labels selector;
  std::vector<Term> terms;  // If there are any, one must match.
  std::vector<Toleration> tolerations;
  bool host_network = false;
  // It has too many clauses, or one that allot does not know. The rest is then empty, and proves nothing.
  bool unknown = false;

  // A DaemonSet's pods also tolerate the taints that mark a node's conditions.
  bool allows(const Node& node, bool daemon) const;
  bool is_kept_off_by(const Node::Taint& taint, bool daemon) const;

  // The admission plugin ExtendedResourceToleration lets a pod tolerate the taint of each extended resource that it
  // requests. This says whether a pod with `requests` has such resources and all of those tolerations.
  bool tolerates_devices(const ResourceList& requests) const;
  void add_device_tolerations(const ResourceList& requests);

  // The comparisons that `allows` may make for one node.
  std::size_t clauses() const;

  bool operator==(const Placement&) const = default;
};

Placement read_placement(const Field& pod_spec);
// As the members of a pod's spec that `read_placement` reads.
void write_json(JsonWriter& out, const Placement& placement);

std::uint64_t hash_of(const Placement& placement);
std::size_t weight_of(const Placement& placement);
inline bool interchangeable(const Placement& left, const Placement& right) { return left == right; }

// What a pod keeps of its placement, in a review and in the cache alike, so that it is charged to the pools under which
// it was admitted. One that is too heavy loses its affinity, and if that is not enough, all of it.
inline constexpr std::size_t heaviest_kept_placement = 6 << 10;
Shared<Placement> abridged(const Shared<Placement>& placement);

}  // namespace allot
