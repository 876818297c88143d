#include "admission/values/kube_version.h"

#include "admission/base/text.h"

namespace allot {

// docs/versions.md has these rows for users, and test/e2e/commands/test_versions.py asks the real servers.
bool KubeVersion::has(Behaviour behaviour) const {
  switch (behaviour) {
    // The server keeps a Job's managedBy.
    case Behaviour::job_managed_by:
      return minor >= 32;
    // The server keeps a pod's spec.resources.
    case Behaviour::pod_level_resources:
      return minor >= 34;
    // The server keeps a StatefulSet's maxUnavailable. 1.36 turned that off again, for a regression.
    case Behaviour::stateful_set_max_unavailable:
      return minor == 35 || minor >= 37;
    // A ResourceQuota counts requests.deviceclass.resource.kubernetes.io/CLASS.
    case Behaviour::quota_counts_implicit_device_names:
      return minor >= 35;
    // A ResourceQuota counts a claim's devices under the `requests.` keys of their class.
    case Behaviour::quota_counts_claims_as_requests:
    // In-tree Portworx volumes take slots on every node that has a CSINode.
    case Behaviour::portworx_always_migrated:
    // A suspended Job's resources can be changed, and its placement also after it has run.
    case Behaviour::suspended_job_is_mutable:
    case Behaviour::service_name_may_start_with_digit:
    // A gate, which is off by default, adds the kind PodGroup.
    case Behaviour::offers_pod_groups:
      return minor >= 36;
    // A gate, which is off by default, adds the StatefulSet strategy Recreate.
    case Behaviour::offers_stateful_set_recreate:
    // During a resize a ResourceQuota charges the largest of the pod's wanted, allocated and actual sums, with plain
    // init containers. Before, it added up each container's largest amount, without those.
    case Behaviour::quota_charges_largest_sum:
    // A pod's own requests and limits get their defaults after mutating admission, where they did before it.
    case Behaviour::pod_level_defaults_follow_admission:
    // A HorizontalPodAutoscaler wakes only a workload that it has marked ScaledToZero.
    case Behaviour::autoscaler_marks_scale_to_zero:
    // The server keeps a CSIDriver's preventPodSchedulingIfMissing.
    case Behaviour::drivers_may_require_themselves:
      return minor >= 37;
    // LimitRanger passes the amounts that an update of a claim, or a resize, leaves as they are.
    case Behaviour::limit_ranger_checks_only_changes:
      return minor >= 38;
  }
  return false;
}

std::optional<int> parse_minor_version(std::string_view text) {
  if (text.starts_with('v')) text.remove_prefix(1);
  constexpr std::string_view major = "1.";
  if (!text.starts_with(major)) return std::nullopt;
  text.remove_prefix(major.size());
  return parse_whole<int>(text.substr(0, text.find_first_of(".+-")));
}

}  // namespace allot
