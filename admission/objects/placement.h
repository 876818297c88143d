#pragma once

#include <string>
#include <vector>

#include "admission/objects/cluster_objects.h"
#include "admission/objects/labels.h"

namespace allot {

// The nodes that a pod may run on, by its nodeName, nodeSelector, required node affinity and tolerations.
struct Placement {
  struct Bound {
    std::string key;
    std::int64_t value = 0;
    bool greater = false;
  };
  struct Term {
    LabelSelector labels;
    std::vector<Bound> bounds;
    std::vector<Requirement> names;
  };
  struct Toleration {
    Node::Taint taint;  // An empty key or effect stands for all.
    bool any_value = false;
  };

  std::string node_name;
  Labels selector;
  std::vector<Term> terms;  // If there are any, one must match.
  std::vector<Toleration> tolerations;
  bool host_network = false;

  // A DaemonSet's pods also tolerate the taints that mark a node's conditions.
  bool allows(const Node& node, bool daemon) const;

  // The comparisons that `allows` may make for one node.
  std::size_t clauses() const;
};

Placement read_placement(const Field& pod_spec);

}  // namespace allot
