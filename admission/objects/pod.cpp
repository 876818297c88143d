#include "admission/objects/pod.h"

#include <algorithm>
#include <map>

namespace allot {
namespace {

bool asks_for_cpu_or_memory(const Resources& resources) {
  for (const ResourceList* list : {&resources.requests, &resources.limits})
    for (const auto& [name, amount] : *list)
      if (is_cpu_or_memory(name) && amount.is_positive()) return true;
  return false;
}

bool is_best_effort(const PodSpec& spec) {
  if (has_pod_level_resources(spec)) return !asks_for_cpu_or_memory(spec.pod_level);
  const auto asks = [](const Container& container) { return asks_for_cpu_or_memory(container.resources); };
  return std::none_of(spec.containers.begin(), spec.containers.end(), asks) &&
         std::none_of(spec.init_containers.begin(), spec.init_containers.end(), asks);
}

Resources sums_of(const PodSpec& spec) {
  Resources total = sum_containers(spec);
  total.requests.replace_with(spec.pod_level.requests.only(is_pod_level_resource));
  total.limits.replace_with(spec.pod_level.limits.only(is_pod_level_resource));
  if (spec.overhead.empty()) return total;
  total.requests.add(spec.overhead);
  // No limit means unlimited, and overhead does not change that.
  total.limits.add(spec.overhead.only([&](std::string_view name) {
    const Quantity* limit = total.limits.find(name);
    return limit != nullptr && !limit->is_zero();
  }));
  return total;
}

bool resize_is_infeasible(const Field& status) {
  for (const Field condition : status["conditions"].items())
    if (condition["type"].text() == "PodResizePending") return condition["reason"].text() == "Infeasible";
  return false;
}

// During a resize a container holds the larger of what it has and what it wants, unless it can never get the latter.
std::optional<PodSpec> as_held_by_node(const PodSpec& spec, const Field& status) {
  std::map<std::string_view, Field> reports;
  for (const std::string_view list : {"containerStatuses", "initContainerStatuses"})
    for (const Field report : status[list].items())
      if (report["resources"]) reports.insert_or_assign(report["name"].text(), report);
  if (reports.empty()) return std::nullopt;

  const bool infeasible = resize_is_infeasible(status);
  const auto hold = [&](Container& container) {
    const auto report = reports.find(container.name);
    if (report == reports.end()) return;
    const Resources actual = read_resources(report->second["resources"]);
    if (infeasible) container.resources = {};
    container.resources.requests.raise_to(actual.requests);
    container.resources.requests.raise_to(read_resource_list(report->second["allocatedResources"]));
    container.resources.limits.raise_to(actual.limits);
  };
  PodSpec held = spec;
  for (Container& container : held.containers) hold(container);
  for (Container& container : held.init_containers)
    if (container.sidecar) hold(container);
  return held;
}

WallTime end_of_grace(const Field& metadata) {
  const auto deleted = read_timestamp(metadata["deletionTimestamp"]);
  const auto grace = metadata["deletionGracePeriodSeconds"].integer();
  constexpr std::int64_t longest_grace = std::int64_t{1} << 40;
  if (!deleted || !grace) return WallTime::max();
  return *deleted + std::chrono::seconds(std::clamp<std::int64_t>(*grace, 0, longest_grace));
}

}  // namespace

void describe_pod(const PodSpec& spec, Pod& pod) {
  pod.best_effort = is_best_effort(spec);
  pod.has_deadline = spec.has_deadline;
  pod.cross_namespace_affinity = spec.cross_namespace_affinity;
  pod.footprint = Footprint(sums_of(spec));
  pod.node_name = spec.node_name;
  pod.priority_class = spec.priority_class;
  pod.volumes = spec.volumes;
}

PodSpec read_body(const Field& object, const ReadOptions& options, Pod& pod) {
  PodSpec spec = read_pod_spec(object["spec"]);
  apply_api_defaults(spec);
  describe_pod(spec, pod);

  const Field status = object["status"];
  if (const auto held = as_held_by_node(spec, status)) pod.footprint = Footprint(sums_of(*held));
  if (const std::string_view qos = status["qosClass"].text(); !qos.empty()) pod.best_effort = qos == "BestEffort";
  const std::string_view phase = status["phase"].text();
  pod.finished = phase == "Succeeded" || phase == "Failed";
  if (pod.deleting) pod.grace_ends = end_of_grace(object["metadata"]);
  pod.past_grace = options.now > pod.grace_ends;
  return spec;
}

void read_body(const Field& object, const ReadOptions& /*options*/, Binding& binding) {
  binding.node_name = object["target"]["name"].required_text();
}

}  // namespace allot
