#include "quota/handlers/unspecified.h"

#include <fmt/core.h>

#include <algorithm>

namespace allot {

std::string containers_without(const PodSpec& spec, const QuotaKey& key, bool for_cluster_quota) {
  const bool is_limit = key.measure == QuotaKey::Measure::limit;
  const bool must_be_positive = is_limit && for_cluster_quota;
  if (!must_be_positive && (!is_cpu_or_memory(key.summed_resource()) || has_pod_level_resources(spec))) return {};
  if (must_be_positive && spec.pod_level.limits.amount_of(key.subject).is_positive()) return {};

  std::vector<std::string_view> names;
  bool any_is_zero = false;
  for (const auto* containers : {&spec.containers, &spec.init_containers})
    for (const Container& container : *containers) {
      const Quantity* amount = (is_limit ? container.resources.limits : container.resources.requests).find(key.subject);
      const bool is_zero = must_be_positive && amount != nullptr && amount->is_zero();
      if (amount == nullptr || is_zero) names.emplace_back(container.name);
      any_is_zero = any_is_zero || is_zero;
    }
  std::sort(names.begin(), names.end());
  constexpr std::size_t longest = 4096;
  std::string joined;
  for (const std::string_view name : names) {
    if (joined.size() > longest) return joined + ",...";
    joined.append(joined.empty() ? "" : ",").append(name);
  }
  return any_is_zero ? joined + " (above 0, which means no limit)" : joined;
}

std::string say_label_needed(const CapByLabel& cap, std::string_view key) {
  return fmt::format("the {} must have the label {}, since {} is capped for each of its values",
                     cap.spec->is_of_pods ? "pod" : "namespace", cap.spec->label, key);
}

std::optional<std::string> find_bad_marks(const Metering& metering, const Object& object, const PodCharge& pod) {
  const std::int32_t group_size = pod.traits.marks->group_size;
  if (!pod.labels().are_known() && (!metering.pod_labels().empty() || group_size > 0))
    return fmt::format("metadata.labels: are past the {} KiB that allot reads, and this quota needs them",
                       PodLabels::max_bytes >> 10);
  if (group_size == PodMarks::bad_group_size)
    return fmt::format("metadata.annotations[{}]: must be a whole number from 1 to {}, in quotes",
                       group_size_annotation, max_group_size);
  if (group_size > 0 && !object.owner && !pod.labels().find(group_label))
    return fmt::format("metadata.labels[{}]: is required, since the pod has {} and no owner", group_label,
                       group_size_annotation);
  return std::nullopt;
}

std::optional<std::string> find_change_of_group(const PodCharge& before, const PodCharge& after) {
  const std::int32_t size = after.traits.marks->group_size;
  const std::int32_t old_size = before.traits.marks->group_size;
  if (size == 0) return std::nullopt;
  if (size > old_size || (size == PodMarks::bad_group_size && size != old_size))
    return fmt::format("metadata.annotations[{}]: may only be lowered or removed once the pod exists",
                       group_size_annotation);
  if (before.labels().find(group_label) != after.labels().find(group_label))
    return fmt::format("metadata.labels[{}]: may not change while the pod has {}", group_label, group_size_annotation);
  return std::nullopt;
}

}  // namespace allot
