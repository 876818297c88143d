#include "admission/kinds/workloads/autoscaler.h"

#include <algorithm>

namespace allot {

std::string Autoscaler::title() const {
  if (resource == keda_resource_name) return "ScaledObject " + name;
  return (is_vertical() ? "VerticalPodAutoscaler " : "HorizontalPodAutoscaler ") + name;
}

void read_body(const Field& object, const ReadOptions& /*options*/, Autoscaler& autoscaler) {
  const Field spec = object["spec"];
  const bool is_keda = autoscaler.resource == Autoscaler::keda_resource_name;
  const Field target = spec[autoscaler.is_vertical() ? "targetRef" : "scaleTargetRef"];
  // KEDA works through a HorizontalPodAutoscaler of its own, which has its defaults.
  const auto controller = find_controller(object["metadata"]);
  if ((controller && (*controller)["kind"].text() == "ScaledObject") ||
      spec["updatePolicy"]["updateMode"].text() == "Off")
    return;
  autoscaler.target_kind = is_keda && !target["kind"] ? "Deployment" : target["kind"].text().substr(0, max_name_bytes);
  autoscaler.target_name = target["name"].text().substr(0, max_name_bytes + 1);
  if (autoscaler.is_vertical()) return;
  autoscaler.least =
      std::max(0, spec[is_keda ? "minReplicaCount" : "minReplicas"].integer32().value_or(is_keda ? 0 : 1));
  if (const auto most = spec[is_keda ? "maxReplicaCount" : "maxReplicas"].integer32())
    autoscaler.most = std::max(*most, autoscaler.least);
}

}  // namespace allot
