#include "quota/forecast/model/injection.h"

#include <fmt/core.h>

#include <algorithm>

#include "admission/base/text.h"
#include "admission/kinds/cluster/namespace.h"
#include "admission/kinds/pods/pod_classes.h"
#include "admission/policy/injector.h"
#include "limits/limit_range.h"
#include "limits/pod_rules.h"

namespace allot::forecasting {
namespace {

class Candidate {
 public:
  Candidate(const State& state, const std::string& ns, const PodTemplate& pod) : state_(state), pod_(pod) {
    if (const auto* stored = state.get<Namespace>("", ns)) namespace_ = stored;
    absent_.labels = {{std::string(Namespace::name_label), ns}};
  }
  Candidate(const Candidate&) = delete;
  Candidate& operator=(const Candidate&) = delete;

  bool meets_any(const std::vector<Injector::Condition>& conditions) const {
    return std::any_of(conditions.begin(), conditions.end(), [&](const Injector::Condition& one) {
      return one.namespace_labels.matches(namespace_->labels) &&
             one.namespace_annotations.matches(namespace_->annotations) && one.pod_labels.matches(pod_.labels) &&
             one.pod_annotations.matches(pod_.annotations) &&
             one.host_network.value_or(pod_.spec.host_network) == pod_.spec.host_network &&
             (!one.nodes_before || has_nodes_before(*one.nodes_before));
    });
  }

  // Applies the annotations that size a container. An annotation that is no quantity removes the amount.
  Resources sized(const Injector& injector, Resources resources) const {
    bool is_first = true;
    for (const Injector::Sizing& sizing : injector.sizings) {
      auto text = find_label(pod_.annotations, sizing.annotation);
      if (!text && injector.inherited) text = find_label(namespace_->annotations, sizing.annotation);
      if (!text) continue;
      if (std::exchange(is_first, false) && injector.drops_defaults) resources = {};
      ResourceList& list = sizing.is_limit ? resources.limits : resources.requests;
      list = list.only([&](std::string_view name) { return name != sizing.resource; });
      if (const auto amount = Quantity::parse(*text); amount && *amount >= Quantity())
        list.add(ResourceList({{sizing.resource, *amount}}));
    }
    return resources;
  }

 private:
  bool has_nodes_before(int minor) const {
    const ObjectStore& nodes = state_.in(Node::resource_name, "");
    return state_.kube_version().minor < minor || std::any_of(nodes.begin(), nodes.end(), [&](const ObjectPtr& node) {
             return as<Node>(node) != nullptr && as<Node>(node)->kubelet_minor_version.value_or(minor) < minor;
           });
  }

  const State& state_;
  const PodTemplate& pod_;
  Namespace absent_;
  const Namespace* namespace_ = &absent_;
};

// Whether a class that the state lacks does not exist. Files with no class of that kind prove nothing, unless they
// have a whole cluster's PriorityClasses.
bool are_known(const State& state, std::string_view resource) {
  return state.is_complete(resource) &&
         (!state.in(resource, "").empty() ||
          state.find(PriorityClass::resource_name, "", "system-cluster-critical") != nullptr);
}

void add_scheduling(const RuntimeClass& runtime, PodSpec& spec, std::vector<std::string>& faults) {
  const Placement& added = runtime.scheduling;
  if (spec.placement->unknown || added == Placement()) return;
  Placement merged = *spec.placement;
  for (const auto& [key, value] : added.selector) {
    if (const auto own = find_label(merged.selector, key); own && *own != value)
      faults.push_back(
          fmt::format("RuntimeClass {} selects nodes with {}={}, and the pod's nodeSelector has {}. "
                      "Remove that, or name another class.",
                      runtime.name, key, value, in_quotes(*own)));
    set_label(merged.selector, key, value);
  }
  merged.tolerations.insert(merged.tolerations.end(), added.tolerations.begin(), added.tolerations.end());
  if (added.unknown) merged = added;
  spec.placement = Shared(std::move(merged));
}

// The pod's own requests are filled in from the containers that it has before injection.
std::vector<std::string> apply_defaults_up_to_1_36(const State& limit_ranges, const std::string& ns,
                                                   const PodSpec& written, PodSpec& spec) {
  if (spec.pod_level != Resources()) {
    PodSpec defaulted = written;
    apply_api_defaults(defaulted);
    spec.pod_level = std::move(defaulted.pod_level);
  }
  apply_api_defaults(spec);
  std::vector<std::string> conflicts = apply_limit_defaults(limit_ranges, ns, spec);
  return conflicts.empty() ? resource_faults(spec) : conflicts;
}

std::vector<std::string> broken_by_injection(const State& limit_ranges, const std::string& ns, const PodSpec& written,
                                             PodSpec injected) {
  PodSpec alone = written;
  if (!apply_defaults_up_to_1_36(limit_ranges, ns, written, alone).empty()) return {};
  std::vector<std::string> faults = apply_defaults_up_to_1_36(limit_ranges, ns, written, injected);
  for (std::string& fault : faults) fault += " (up to Kubernetes 1.36: give --kube-version if yours is newer)";
  return faults;
}

// Returns whether the Injector changes the pod.
bool inject(const Injector& injector, const Candidate& candidate, const PodSpec& written, PodSpec& spec,
            Injection& injection) {
  std::vector<std::string_view> added;
  std::ptrdiff_t leading = 0;  // How many init containers it has put first.
  for (const Injector::Addition& addition : injector.additions) {
    const std::string& name = addition.container.name;
    const bool is_there = spec.find(name) != nullptr;
    const bool merges = is_there && addition.merges && written.find(name) != nullptr;
    if ((is_there && !merges) || std::count(added.begin(), added.end(), name) != 0 ||
        candidate.meets_any(addition.unless))
      continue;
    Container container = addition.container;
    container.resources = candidate.sized(injector, std::move(container.resources));
    if (merges) container.resources = merge_over(name, std::move(container.resources), spec);
    added.push_back(name);
    (merges ? injection.merged : injection.containers).push_back(name);
    std::vector<Container>& list = addition.is_init ? spec.init_containers : spec.containers;
    const bool goes_first = addition.is_init && !addition.goes_last;
    list.insert(list.begin() + (goes_first ? std::min(leading++, std::ssize(list)) : std::ssize(list)),
                std::move(container));
  }
  return !added.empty();
}

}  // namespace

Resources merge_over(const std::string& name, Resources base, PodSpec& spec) {
  const Resources own = spec.find(name)->resources;
  base.requests.replace_with(own.requests);
  // The API server has given the container a request for each of its limits by then.
  base.requests.replace_with(own.limits.only([&](std::string_view one) { return own.requests.find(one) == nullptr; }));
  base.limits.replace_with(own.limits);
  for (auto* list : {&spec.containers, &spec.init_containers})
    std::erase_if(*list, [&](const Container& one) { return one.name == name; });
  return base;
}

Injection inject_declared(const State& state, const std::string& ns, const PodTemplate& pod, PodSpec& spec) {
  const Candidate candidate(state, ns, pod);
  Injection injection;
  std::vector<std::string> names;
  std::size_t seen = 0;
  state.for_each<Injector>("", [&](const Injector& injector) {
    if (++seen > max_injectors || !candidate.meets_any(injector.when) || candidate.meets_any(injector.unless)) return;
    if (inject(injector, candidate, pod.spec, spec, injection)) names.push_back(injector.name);
  });
  if (!names.empty()) injection.source = fmt::format("as Injector {} declares", join(names, " and "));
  return injection;
}

std::vector<std::string> apply_pod_classes(const State& state, PodSpec& spec) {
  std::vector<std::string> faults;
  const std::string& priority = spec.priority_class;
  if (priority.empty()) {
    // Of several defaults the lowest counts.
    const PriorityClass* lowest = nullptr;
    state.for_each<PriorityClass>("", [&](const PriorityClass& one) {
      if (one.is_default && (lowest == nullptr || one.value < lowest->value)) lowest = &one;
    });
    if (lowest != nullptr) spec.priority_class = lowest->name;
  } else if (priority != "system-node-critical" && priority != "system-cluster-critical" &&
             are_known(state, PriorityClass::resource_name) &&
             state.find(PriorityClass::resource_name, "", priority) == nullptr) {
    faults.push_back(fmt::format("there is no PriorityClass {}. Create it, or name another.", in_quotes(priority)));
  }

  if (spec.runtime_class.empty()) return faults;
  if (const auto* runtime = state.get<RuntimeClass>("", spec.runtime_class)) {
    spec.overhead = runtime->overhead;
    add_scheduling(*runtime, spec, faults);
  } else if (spec.overhead.empty() && are_known(state, RuntimeClass::resource_name)) {
    faults.push_back(
        fmt::format("there is no RuntimeClass {}. Create it, or name another.", in_quotes(spec.runtime_class)));
  }
  return faults;
}

std::vector<std::string> apply_pod_defaults(const State& state, const State& limit_ranges, const std::string& ns,
                                            const PodSpec& written, PodSpec& spec) {
  const KubeVersion version = state.kube_version();
  if (!version.has(Behaviour::pod_level_defaults_follow_admission))
    return apply_defaults_up_to_1_36(limit_ranges, ns, written, spec);
  // If no one says which Kubernetes this is, a sidecar that breaks the pod on the older ones must not pass.
  std::vector<std::string> faults;
  if (!version.is_known && spec.pod_level != Resources()) faults = broken_by_injection(limit_ranges, ns, written, spec);
  apply_container_defaults(spec);
  if (std::vector<std::string> conflicts = apply_limit_defaults(limit_ranges, ns, spec); !conflicts.empty())
    return conflicts;
  apply_late_pod_level_defaults(spec);
  std::vector<std::string> invalid = resource_faults(spec);
  return invalid.empty() ? faults : invalid;
}

}  // namespace allot::forecasting
