#pragma once

#include <optional>
#include <vector>

#include "admission/kinds/object.h"

namespace allot {

// A HorizontalPodAutoscaler, KEDA's ScaledObject or a VerticalPodAutoscaler.
struct Autoscaler final : Object {
  static constexpr std::string_view resource_name = "horizontalpodautoscalers.autoscaling";
  static constexpr std::string_view keda_resource_name = "scaledobjects.keda.sh";
  static constexpr std::string_view vertical_resource_name = "verticalpodautoscalers.autoscaling.k8s.io";

  // What a VerticalPodAutoscaler sets in one container.
  struct ContainerPolicy {
    std::string container;  // "*" stands for each container that has no policy of its own.
    bool sets_cpu = true;
    bool sets_memory = true;
    bool sets_limits = true;
  };

  std::string target_kind;  // Empty if it has no effect of its own.
  std::string target_name;
  std::int32_t least = 0;
  std::optional<std::int32_t> most;  // Only one that was written.
  bool is_paused = false;            // It holds the workload at `least`, which equals `most`.
  bool scaled_to_zero = false;       // A HorizontalPodAutoscaler's status says that it took the last pod away.
  std::vector<ContainerPolicy> policies;

  bool is_vertical() const { return resource == vertical_resource_name; }
  bool is_keda() const { return resource == keda_resource_name; }
  std::string title() const;
  ContainerPolicy policy_for(std::string_view container) const;

  std::size_t weight() const override { return policies.size() * (sizeof(ContainerPolicy) + max_name_bytes); }
};

void read_body(const Field& object, const ReadOptions& options, Autoscaler& autoscaler);

}  // namespace allot
