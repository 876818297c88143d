#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace allot {

// What Kubernetes does, with its default feature gates, in only some of its versions.
enum class Behaviour : std::uint8_t {
  job_managed_by,
  pod_level_resources,
  stateful_set_max_unavailable,
  quota_counts_implicit_device_names,
  quota_counts_claims_as_requests,
  portworx_always_migrated,
  suspended_job_is_mutable,
  service_name_may_start_with_digit,
  offers_pod_groups,
  offers_stateful_set_recreate,
  quota_charges_largest_sum,
  pod_level_defaults_follow_admission,
  autoscaler_marks_scale_to_zero,
  drivers_may_require_themselves,
  limit_ranger_checks_only_changes,
};

inline constexpr int oldest_minor_version = 30;
// The newest release whose source was read. It is assumed where nothing says which Kubernetes this is.
inline constexpr int default_minor_version = 37;
// The newest version that the table has a row for.
inline constexpr int newest_minor_version = 38;

// Kubernetes 1.`minor`.
struct KubeVersion {
  int minor = default_minor_version;
  bool is_known = false;  // A server, a snapshot or --kube-version gave it.

  // The one table of what differs by version. A version outside the table behaves as the nearest one in it.
  bool has(Behaviour behaviour) const;
  std::string text() const { return "1." + std::to_string(minor); }
};

// From 1.36, v1.36.2, 1.36.2-eks-1 and the like. Nothing for any other text.
std::optional<int> parse_minor_version(std::string_view text);

}  // namespace allot
