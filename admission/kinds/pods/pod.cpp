#include "admission/kinds/pods/pod.h"

#include <algorithm>
#include <limits>

#include "admission/json/parser.h"
#include "admission/json/writer.h"
#include "admission/kinds/pods/resize.h"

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

// From the pod's own JSON, so that it is sure to be read again.
std::string write_makeup(const Field& spec, const std::string& runtime_class) {
  std::string text = json_object([&](JsonWriter& out) {
    const auto copy = [&](const Field& from, std::string_view name) {
      if (from[name]) out.member(name, from[name]);
    };
    const auto write_container = [&](const Field& container) {
      copy(container, "name");
      copy(container, "restartPolicy");
      out.object("resources", [&] {
        copy(container["resources"], "requests");
        copy(container["resources"], "limits");
      });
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
  if (!pod.owner || (spec.containers.size() + spec.init_containers.size() == 1 && spec.overhead.empty())) return;
  PodDetails details = *pod.details;
  details.makeup = write_makeup(object["spec"], spec.runtime_class);
  pod.details = Shared(std::move(details));
}

// When its last container ended. A pod that never ran one ended when it began.
Moment end_of_pod(const Field& status, const Pod& pod) {
  Moment last = std::max(pod.created, pod.started);
  for (const std::string_view list : {"containerStatuses", "initContainerStatuses"})
    for (const Field report : status[list].items())
      if (const auto ended = read_timestamp(report["state"]["terminated"]["finishedAt"]))
        last = std::max(last, to_moment(*ended));
  return last;
}

std::int32_t read_group_size(const Field& metadata) {
  const Field size = metadata["annotations"][group_size_annotation];
  if (!size) return 0;
  return size.value()->IsString() ? parse_group_size(size.text()) : PodMarks::bad_group_size;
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
  const std::uint64_t hash = mix_hash(hash_of(*details.placement), hash_of(*details.marks));
  return details.makeup.empty() ? hash : mix_hash(hash, details.makeup);
}

std::size_t weight_of(const PodDetails& details) {
  return weight_of(*details.placement) + weight_of(*details.resized) + weight_of(*details.largest_sum) +
         weight_of(*details.marks) + details.makeup.size();
}

std::optional<PodSpec> Pod::makeup() const {
  if (details->makeup.empty()) return std::nullopt;
  PodSpec spec = read_pod_spec(parser_for_stored().parse(details->makeup));
  apply_api_defaults(spec);
  return spec;
}

std::shared_ptr<Pod> Pod::bound_to(std::string_view node) const {
  auto bound = std::make_shared<Pod>(*this);
  bound->node_name = shared_name(node);
  PodDetails rest = *details;
  rest.placement = {};
  bound->details = Shared(std::move(rest));
  return bound;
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
  PodDetails rest{details->placement, details->marks};  // Both are bounded.
  if (details->resized) rest.resized = Footprint(with_hashed_names(*details->resized));
  if (details->largest_sum) rest.largest_sum = Footprint(with_hashed_names(*details->largest_sum));
  kept->details = Shared(std::move(rest));
  return kept;
}

void describe_pod(const PodSpec& spec, Pod& pod) {
  describe_pod(spec, pod.labels(), pod.details->marks->group_size, pod);
}

void describe_pod(const PodSpec& spec, PodLabels labels, std::int32_t group_size, Pod& pod) {
  pod.best_effort = is_best_effort(spec);
  pod.has_deadline = spec.deadline_seconds.has_value();
  pod.cross_namespace_affinity = spec.cross_namespace_affinity;
  pod.footprint = Footprint(pod_sums(spec, sum_containers(spec)));
  pod.ends = spec.ends;
  pod.tolerates_its_devices = spec.placement->tolerates_devices(pod.footprint->requests);
  pod.details =
      Shared(PodDetails{spec.node_name.empty() ? abridged(spec.placement) : Shared<Placement>(),
                        Shared(PodMarks{std::move(labels), group_size, spec.grace_seconds, spec.deadline_seconds})});
  pod.node_name = shared_name(spec.node_name);
  pod.priority_class = shared_name(spec.priority_class);
  pod.volumes = spec.volumes;
}

PodSpec read_body(const Field& object, const ReadOptions& options, Pod& pod) {
  PodSpec spec = read_pod_spec(object["spec"]);
  apply_api_defaults(spec);
  const Field metadata = object["metadata"];
  describe_pod(spec, PodLabels(metadata["labels"]), read_group_size(metadata), pod);

  if (!options.in_review) keep_for_forecasts(object, spec, pod);

  const Field status = object["status"];
  if (auto sums = read_resize(spec, status)) {
    PodDetails details = *pod.details;
    if (sums->most != sums->sum_of_largest) details.resized = Footprint(std::move(sums->most));
    if (sums->largest_sum != sums->sum_of_largest) details.largest_sum = Footprint(std::move(sums->largest_sum));
    if (details.resized || details.largest_sum) pod.details = Shared(std::move(details));
    pod.footprint = Footprint(std::move(sums->sum_of_largest));
  }
  if (const std::string_view qos = status["qosClass"].text(); !qos.empty()) pod.best_effort = qos == "BestEffort";
  const std::string_view phase = status["phase"].text();
  pod.finished = phase == "Succeeded" || phase == "Failed";
  pod.started = to_moment(read_timestamp(status["startTime"]).value_or(WallTime()));
  if (pod.finished) pod.ended = end_of_pod(status, pod);
  if (pod.deleting) pod.grace_ends = to_moment(end_of_grace(metadata));
  pod.past_grace = options.now > pod.grace_ends;
  return spec;
}

}  // namespace allot
