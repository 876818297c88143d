#pragma once

#include <optional>

#include "admission/kinds/object.h"

namespace allot {

// A HorizontalPodAutoscaler, KEDA's ScaledObject or a VerticalPodAutoscaler.
struct Autoscaler final : Object {
  static constexpr std::string_view resource_name = "horizontalpodautoscalers.autoscaling";
  static constexpr std::string_view keda_resource_name = "scaledobjects.keda.sh";
  static constexpr std::string_view vertical_resource_name = "verticalpodautoscalers.autoscaling.k8s.io";

  std::string target_kind;  // Empty if it has no effect of its own.
  std::string target_name;
  std::int32_t least = 0;
  std::optional<std::int32_t> most;  // Only one that was written.

  bool is_vertical() const { return resource == vertical_resource_name; }
  std::string title() const;
};

void read_body(const Field& object, const ReadOptions& options, Autoscaler& autoscaler);

}  // namespace allot
