#include "quota/charge/pod_charge.h"

#include <algorithm>

#include "quota/charge/stored_amounts.h"

namespace allot {

PodCharge::PodCharge(const Pod& pod)
    : traits{{pod.best_effort, pod.has_deadline, pod.cross_namespace_affinity, pod.priority_class},
             pod.uses_quota(),
             pod.hashed_names,
             pod.node_name,
             pod.details->placement,
             pod.details->marks},
      sums(pod.footprint),
      largest(pod.details->largest_sum),
      most(pod.details->resized),
      started(pod.started) {}

// Reading and writing take the fields apart by position, so a new field does not compile until it has a stored form.
PodCharge::PodCharge(const Field& stored) : sums(read_resources(stored)) {
  auto& [scopes, active, hashed_names, node, placement, marks] = traits;
  auto& [best_effort, has_deadline, cross_namespace_affinity, priority_class] = scopes;
  priority_class = shared_name(stored["priorityClass"].text());
  active = is_true(stored["active"]);
  best_effort = is_true(stored["bestEffort"]);
  has_deadline = is_true(stored["deadline"]);
  cross_namespace_affinity = is_true(stored["crossNamespace"]);
  hashed_names = is_true(stored["hashedNames"]);
  node = shared_name(stored["node"].text());
  if (node->empty())
    placement = Shared(stored["placement"] ? read_placement(stored["placement"]) : Placement{.unknown = true});
  marks = Shared(PodMarks{stored["labels"] ? PodLabels(stored["labels"]) : PodLabels::unknown(),
                          std::clamp(stored["groupSize"].integer32().value_or(0), 0, max_group_size),
                          stored["graceSeconds"].integer().value_or(0), stored["deadlineSeconds"].integer()});
}

void PodCharge::write_members(JsonWriter& out) const {
  const auto& [scopes, active, hashed_names, node, placement, marks] = traits;
  const auto& [best_effort, has_deadline, cross_namespace_affinity, priority_class] = scopes;
  write_amounts(out, "requests", most_held().requests);
  write_amounts(out, "limits", most_held().limits);
  out.member("priorityClass", *priority_class);
  out.member("active", active);
  out.member("bestEffort", best_effort);
  out.member("deadline", has_deadline);
  out.member("crossNamespace", cross_namespace_affinity);
  if (hashed_names) out.member("hashedNames", true);
  out.member_unless_empty("node", *node);
  if (node->empty() && !placement->unknown) out.member("placement", *placement);
  const auto& [its_labels, group_size, grace_seconds, deadline_seconds] = *marks;
  if (its_labels.are_known()) out.member("labels", LabelsAsJson{its_labels.unpacked()});
  if (group_size > 0) out.member("groupSize", group_size);
  if (grace_seconds > 0) out.member("graceSeconds", grace_seconds);
  if (deadline_seconds) out.member("deadlineSeconds", *deadline_seconds);
}

Quantity PodCharge::measure(const Meter& meter) const {
  const QuotaKey& key = meter.key;
  if (!traits.active) return {};
  if (key.measure == QuotaKey::Measure::active_pods) return Quantity(1);
  if (key.measure != QuotaKey::Measure::request && key.measure != QuotaKey::Measure::limit) return {};
  const Resources& charged = meter.sums == Meter::Sums::most                 ? most_held()
                             : meter.sums == Meter::Sums::largest && largest ? *largest
                                                                             : *sums;
  const ResourceList& list = key.measure == QuotaKey::Measure::request ? charged.requests : charged.limits;
  const auto amount_of = [&](const std::string& name) {
    const bool is_hashed = traits.hashed_names && name.find('/') != std::string::npos;
    return is_hashed ? list.amount_of(hashed_name(name)) : list.amount_of(name);
  };
  Quantity sum = amount_of(key.subject);
  for (const std::string& alias : meter.aliases) sum += amount_of(alias);
  return sum;
}

std::vector<std::string> PodCharge::likely_keys() const {
  std::vector<std::string> keys;
  for (const auto& entry : sums->requests) keys.insert(keys.end(), {entry.name, "requests." + entry.name});
  for (const auto& entry : sums->limits) keys.push_back("limits." + entry.name);
  return keys;
}

bool PodCharge::is_in(const Requirement& scope) const {
  const auto& [best_effort, has_deadline, cross_namespace_affinity, priority_class] = traits.scopes;
  if (scope.key == "Terminating") return has_deadline;
  if (scope.key == "NotTerminating") return !has_deadline;
  if (scope.key == "BestEffort") return best_effort;
  if (scope.key == "NotBestEffort") return !best_effort;
  if (scope.key == "CrossNamespacePodAffinity") return cross_namespace_affinity;
  if (scope.key != "PriorityClass") return false;
  return priority_class->empty() ? scope.matches(std::nullopt) : scope.matches(*priority_class);
}

std::optional<PodCharge> PodCharge::maximum(const PodCharge& other) const {
  PodCharge both = *this;
  return traits == other.traits && both.raise_to(other) ? std::optional(std::move(both)) : std::nullopt;
}

bool PodCharge::raise_to(const PodCharge& other) {
  if (sums.is(other.sums) && !most && !other.most) return true;
  Resources larger = most_held();
  larger.requests.raise_to(other.most_held().requests);
  larger.limits.raise_to(other.most_held().limits);
  if (larger.requests.size() > max_resource_names || larger.limits.size() > max_resource_names) return false;
  sums = Footprint(std::move(larger));
  largest = most = {};
  return true;
}

void PodCharge::forget_labels() {
  const PodMarks& marks = *traits.marks;
  traits.marks = Shared(PodMarks{PodLabels::unknown(), marks.group_size, marks.grace_seconds, marks.deadline_seconds});
}

}  // namespace allot
