#pragma once

#include <string>
#include <vector>

#include "admission/kinds/object.h"
#include "admission/kinds/pods/pod_marks.h"
#include "admission/kinds/pods/pod_spec.h"
#include "admission/values/labels.h"

namespace allot {

// What the pods of one workload mostly have in common.
struct PodDetails {
  Shared<Placement> placement;  // While it has no node. See `abridged`.
  Shared<PodMarks> marks;
  // During a resize, ResizeSums::most and ResizeSums::largest_sum. Each is set only if it differs from the footprint.
  Footprint resized;
  Footprint largest_sum;
  std::string makeup;  // See Pod::makeup. As JSON, which takes a third of the memory.

  bool operator==(const PodDetails&) const = default;
};

std::uint64_t hash_of(const PodDetails& details);
std::size_t weight_of(const PodDetails& details);
inline bool interchangeable(const PodDetails& left, const PodDetails& right) { return left == right; }

struct Pod final : Object {
  static constexpr std::string_view resource_name = "pods";

  bool finished = false;    // Succeeded or Failed.
  bool past_grace = false;  // Still there after `grace_ends`, as on a lost node.
  bool best_effort = false;
  bool has_deadline = false;
  bool cross_namespace_affinity = false;
  bool hashed_names = false;           // See `with_hashed_names`.
  bool ends = false;                   // See PodSpec.
  bool tolerates_its_devices = false;  // See Placement::tolerates_devices.
  Moment started;
  Moment ended;  // If it is `finished`.
  Moment grace_ends = Moment::max();
  Footprint footprint;  // Its sums with overhead. During a resize, ResizeSums::sum_of_largest.
  Shared<PodDetails> details;
  SharedName node_name;
  SharedName priority_class;
  std::vector<PodVolume> volumes;

  // Any other pod counts only as an object.
  bool uses_quota() const { return !finished && !past_grace; }
  const PodLabels& labels() const { return details->marks->labels; }
  // What a ClusterQuota charges: the most that the pod can hold.
  const Resources& strict_sums() const { return details->resized ? *details->resized : *footprint; }

  // Its containers, overhead and runtime class, from which forecasts learn. Kept only of a controller's pod that may
  // have more than its template.
  std::optional<PodSpec> makeup() const;

  // A copy, as the API server stores it after a binding.
  std::shared_ptr<Pod> bound_to(std::string_view node) const;

  std::size_t weight() const override;
  std::shared_ptr<Object> shed() const override;
};

// Gives `pod` all that follows from `spec`, which has its defaults. The first leaves its labels and its group alone.
void describe_pod(const PodSpec& spec, Pod& pod);
void describe_pod(const PodSpec& spec, PodLabels labels, std::int32_t group_size, Pod& pod);

// Returns the spec, with the API's defaults, for those who check it.
PodSpec read_body(const Field& object, const ReadOptions& options, Pod& pod);

}  // namespace allot
