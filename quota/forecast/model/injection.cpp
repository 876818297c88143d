#include "quota/forecast/model/injection.h"

#include <fmt/core.h>

#include <algorithm>

#include "admission/base/text.h"
#include "admission/kinds/cluster/namespace.h"
#include "admission/kinds/pods/pod_classes.h"
#include "admission/policy/injector.h"

namespace allot::forecasting {
namespace {

class Candidate {
 public:
  Candidate(const State& state, const std::string& ns, const PodTemplate& pod) : pod_(pod) {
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
             one.host_network.value_or(pod_.spec.host_network) == pod_.spec.host_network;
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

}  // namespace

Injection inject_declared(const State& state, const std::string& ns, const PodTemplate& pod, PodSpec& spec) {
  const Candidate candidate(state, ns, pod);
  Injection injection;
  std::vector<std::string> names;
  std::size_t seen = 0;
  state.for_each<Injector>("", [&](const Injector& injector) {
    if (++seen > max_injectors || !candidate.meets_any(injector.when) || candidate.meets_any(injector.unless)) return;
    std::ptrdiff_t place = 0;
    const std::size_t before = injection.containers.size();
    for (const Injector::Addition& addition : injector.additions) {
      if (spec.find(addition.container.name) != nullptr || candidate.meets_any(addition.unless)) continue;
      Container container = addition.container;
      container.resources = candidate.sized(injector, std::move(container.resources));
      injection.containers.push_back(container.name);
      if (addition.is_init)
        spec.init_containers.insert(spec.init_containers.begin() + place++, std::move(container));
      else
        spec.containers.push_back(std::move(container));
    }
    if (injection.containers.size() > before) names.push_back(injector.name);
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
  if (const auto* runtime = state.get<RuntimeClass>("", spec.runtime_class))
    spec.overhead = runtime->overhead;
  else if (spec.overhead.empty() && are_known(state, RuntimeClass::resource_name))
    faults.push_back(
        fmt::format("there is no RuntimeClass {}. Create it, or name another.", in_quotes(spec.runtime_class)));
  return faults;
}

}  // namespace allot::forecasting
