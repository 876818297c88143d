#include "admission/kinds/workloads/autoscaler.h"

#include <algorithm>

#include "admission/base/text.h"

namespace allot {
namespace {

void read_vertical_autoscaler(const Field& spec, Autoscaler& autoscaler) {
  for (const Field policy : spec["resourcePolicy"]["containerPolicies"].items()) {
    const std::vector<std::string> controlled = policy["controlledResources"].strings();
    const auto sets = [&](std::string_view resource) {
      return policy["mode"].text() != "Off" &&
             (!policy["controlledResources"] || std::count(controlled.begin(), controlled.end(), resource) != 0);
    };
    autoscaler.policies.push_back({std::string(policy["containerName"].text().substr(0, max_name_bytes)), sets("cpu"),
                                   sets("memory"), policy["controlledValues"].text() != "RequestsOnly"});
  }
}

void read_replica_range(const Field& least, std::int32_t default_least, const Field& most, Autoscaler& autoscaler) {
  autoscaler.least = std::max(0, least.integer32().value_or(default_least));
  if (const auto count = most.integer32()) autoscaler.most = std::max(*count, autoscaler.least);
}

void read_scaled_object(const Field& object, Autoscaler& autoscaler) {
  const Field spec = object["spec"];
  read_replica_range(spec["minReplicaCount"], 0, spec["maxReplicaCount"], autoscaler);
  // While its triggers fail, KEDA asks for the fallback's replicas, up to the maximum.
  if (const auto fallback = spec["fallback"]["replicas"].integer32(); !autoscaler.most && fallback > autoscaler.least)
    autoscaler.most = fallback;
  const Field annotations = object["metadata"]["annotations"];
  const Field paused = annotations["autoscaling.keda.sh/paused"];
  if (const auto held = parse_whole<std::int32_t>(annotations["autoscaling.keda.sh/paused-replicas"].text());
      held >= 0) {
    autoscaler.most = autoscaler.least = *held;
    autoscaler.is_paused = true;
  } else if (const std::string value = lower_case(paused.text());
             paused && value != "false" && value != "f" && value != "0") {
    autoscaler.target_kind.clear();  // The workload keeps the replicas that it has.
  }
}

void read_horizontal_autoscaler(const Field& object, Autoscaler& autoscaler) {
  read_replica_range(object["spec"]["minReplicas"], 1, object["spec"]["maxReplicas"], autoscaler);
  for (const Field condition : object["status"]["conditions"].items())
    if (condition["type"].text() == "ScaledToZero") autoscaler.scaled_to_zero = condition["status"].text() == "True";
}

}  // namespace

std::string Autoscaler::title() const {
  if (is_keda()) return "ScaledObject " + name;
  return (is_vertical() ? "VerticalPodAutoscaler " : "HorizontalPodAutoscaler ") + name;
}

Autoscaler::ContainerPolicy Autoscaler::policy_for(std::string_view container) const {
  for (const std::string_view wanted : {container, std::string_view("*")})
    for (const ContainerPolicy& policy : policies)
      if (policy.container == wanted) return policy;
  return {};
}

void read_body(const Field& object, const ReadOptions& /*options*/, Autoscaler& autoscaler) {
  const Field spec = object["spec"];
  const Field target = spec[autoscaler.is_vertical() ? "targetRef" : "scaleTargetRef"];
  // KEDA works through a HorizontalPodAutoscaler of its own, which has its defaults.
  const auto controller = find_controller(object["metadata"]);
  if ((controller && (*controller)["kind"].text() == "ScaledObject") ||
      spec["updatePolicy"]["updateMode"].text() == "Off")
    return;
  autoscaler.target_kind =
      autoscaler.is_keda() && !target["kind"] ? "Deployment" : target["kind"].text().substr(0, max_name_bytes);
  autoscaler.target_name = target["name"].text().substr(0, max_name_bytes + 1);
  if (autoscaler.is_vertical())
    read_vertical_autoscaler(spec, autoscaler);
  else if (autoscaler.is_keda())
    read_scaled_object(object, autoscaler);
  else
    read_horizontal_autoscaler(object, autoscaler);
}

}  // namespace allot
