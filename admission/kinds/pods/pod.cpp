#include "admission/kinds/pods/pod.h"

#include <algorithm>
#include <limits>
#include <map>

#include "admission/json/parser.h"
#include "admission/json/writer.h"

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

bool is_infeasible(const Field& status) {
  for (const Field condition : status["conditions"].items())
    if (condition["type"].text() == "PodResizePending") return condition["reason"].text() == "Infeasible";
  return false;
}

// During a resize a container holds the larger of what it has and what it wants, unless it can never get the latter.
std::optional<PodSpec> as_held_by_node(const PodSpec& spec, const Field& status, bool infeasible) {
  std::map<std::string_view, Field> reports;
  for (const std::string_view list : {"containerStatuses", "initContainerStatuses"})
    for (const Field report : status[list].items())
      if (report["resources"]) reports.insert_or_assign(report["name"].text(), report);
  if (reports.empty()) return std::nullopt;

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

// From the pod's own JSON, so that it is sure to be read again.
std::string write_makeup(const Field& spec, const std::string& runtime_class) {
  std::string text = json_object([&](JsonWriter& out) {
    const auto copy = [&](const Field& from, std::string_view name) {
      if (from[name]) out.member(name, from[name]);
    };
    const auto write_container = [&](const Field& container) {
      copy(container, "name");
      copy(container, "restartPolicy");
      out.object("resources",
                 [&] { copy(container["resources"], "requests"), copy(container["resources"], "limits"); });
    };
    for (const std::string_view list : {"containers", "initContainers"})
      if (spec[list]) out.objects(list, spec[list].items(), write_container);
    copy(spec, "overhead");
    out.member_unless_empty("runtimeClassName", runtime_class);
  });
  text.shrink_to_fit();
  return text;
}

void keep_for_forecasts(const Field& object, const PodSpec& spec, Pod& pod) {
  PodDetails details = *pod.details;
  if (!pod.owner) details.labels = read_short_entries(object["metadata"]["labels"]);
  if (pod.owner && (spec.containers.size() + spec.init_containers.size() > 1 || !spec.overhead.empty()))
    details.makeup = write_makeup(object["spec"], spec.runtime_class);
  if (!details.makeup.empty() || !details.labels.empty()) pod.details = Shared(std::move(details));
}

WallTime end_of_grace(const Field& metadata) {
  const auto deleted = read_timestamp(metadata["deletionTimestamp"]);
  const auto grace = metadata["deletionGracePeriodSeconds"].integer();
  // The API server adds the grace in nanoseconds of 64 bits. Past that, the time that it states has wrapped round.
  constexpr std::int64_t longest_grace = std::numeric_limits<std::int64_t>::max() / 1'000'000'000;
  if (!deleted || !grace || *grace > longest_grace) return WallTime::max();
  return *deleted + std::chrono::seconds(std::max<std::int64_t>(*grace, 0));
}

}  // namespace

std::uint64_t hash_of(const PodDetails& details) {
  std::uint64_t hash = hash_of(*details.placement);
  for (const auto& [key, value] : details.labels) hash = mix_hash(hash, value);
  return details.makeup.empty() ? hash : mix_hash(hash, details.makeup);
}

std::size_t weight_of(const PodDetails& details) {
  return weight_of(*details.placement) + weight_of(*details.resized) + weight_of(details.labels) +
         details.makeup.size();
}

std::optional<PodSpec> Pod::makeup() const {
  if (details->makeup.empty()) return std::nullopt;
  PodSpec spec = read_pod_spec(parser_for_stored().parse(details->makeup));
  apply_api_defaults(spec);
  return spec;
}

std::size_t Pod::weight() const {
  std::size_t bytes = weight_of(*footprint) + weight_of(*details);
  for (const PodVolume& volume : volumes) bytes += weight_of(volume);
  return bytes;
}

std::shared_ptr<Object> Pod::shed() const {
  auto kept = std::make_shared<Pod>(*this);
  kept->volumes = std::vector<PodVolume>();
  kept->hashed_names = true;
  kept->footprint = Footprint(with_hashed_names(*footprint));
  PodDetails rest{.placement = Shared(Placement{.unknown = true})};
  if (details->resized) rest.resized = Footprint(with_hashed_names(*details->resized));
  kept->details = Shared(std::move(rest));
  return kept;
}

void describe_pod(const PodSpec& spec, Pod& pod) {
  pod.best_effort = is_best_effort(spec);
  pod.has_deadline = spec.has_deadline;
  pod.cross_namespace_affinity = spec.cross_namespace_affinity;
  pod.footprint = Footprint(sums_of(spec));
  pod.details = spec.node_name.empty() ? Shared(PodDetails{.placement = spec.placement}) : Shared<PodDetails>();
  pod.node_name = shared_name(spec.node_name);
  pod.priority_class = shared_name(spec.priority_class);
  pod.volumes = spec.volumes;
}

PodSpec read_body(const Field& object, const ReadOptions& options, Pod& pod) {
  PodSpec spec = read_pod_spec(object["spec"]);
  apply_api_defaults(spec);
  describe_pod(spec, pod);

  if (!options.in_review) keep_for_forecasts(object, spec, pod);

  const Field status = object["status"];
  const bool infeasible = is_infeasible(status);
  if (const auto held = as_held_by_node(spec, status, infeasible)) {
    pod.footprint = Footprint(sums_of(*held));
    // The kubelet may yet grant it, or the one after it, by a status write that no one can refuse.
    if (infeasible) {
      PodDetails details = *pod.details;
      details.resized = Footprint(sums_of(*as_held_by_node(spec, status, false)));
      pod.details = Shared(std::move(details));
    }
  }
  if (const std::string_view qos = status["qosClass"].text(); !qos.empty()) pod.best_effort = qos == "BestEffort";
  const std::string_view phase = status["phase"].text();
  pod.finished = phase == "Succeeded" || phase == "Failed";
  if (pod.deleting) pod.grace_ends = end_of_grace(object["metadata"]);
  pod.past_grace = options.now > pod.grace_ends;
  return spec;
}

}  // namespace allot
