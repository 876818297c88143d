#pragma once

#include <vector>

#include "admission/kinds/object.h"
#include "admission/kinds/pods/pod_spec.h"

namespace allot {

// Kubernetes' PodGroup. A claim that both the group and its pods list is made once, for the group.
struct SchedulingGroup final : Object {
  static constexpr std::string_view resource_name = "podgroups.scheduling.k8s.io";

  std::vector<TemplatedClaim> claims;

  std::size_t weight() const override { return weight_of(claims); }
};

inline void read_body(const Field& object, const ReadOptions& /*options*/, SchedulingGroup& group) {
  group.claims = read_templated_claims(object["spec"]["resourceClaims"]);
}

}  // namespace allot
