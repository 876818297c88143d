#pragma once

#include <optional>

#include "admission/kinds/pods/pod_spec.h"

namespace allot {

// A pod's sums while its status differs from its spec. Each includes the overhead.
struct ResizeSums {
  // What a ResourceQuota charges: see Behaviour::quota_charges_largest_sum.
  Resources sum_of_largest;
  Resources largest_sum;
  // The most that the pod can hold with no further write that allot is asked about. Unlike Kubernetes' quota, this
  // counts the pod's own status, and an Infeasible resize, which the kubelet may yet grant.
  Resources most;
};

// Nothing unless a resize is under way. `spec` has the API's defaults.
std::optional<ResizeSums> read_resize(const PodSpec& spec, const Field& status);

}  // namespace allot
