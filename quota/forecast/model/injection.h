#pragma once

#include <string>
#include <vector>

#include "admission/kinds/workloads/workload.h"
#include "admission/state.h"

namespace allot::forecasting {

// What mutating webhooks and the API server's plugins add to a pod.

inline constexpr std::size_t max_injectors = 64;  // Further ones, by name, are ignored.

// Containers that are not in a pod's template, and how allot knows of them.
struct Injection {
  std::vector<std::string> containers;
  std::string source;               // Such as "as Injector istio declares".
  std::vector<std::string> merged;  // Containers of the template that were laid over an Injector's.
};

// Takes the container of that name out of the pod, and returns its resources laid over `base`.
Resources merge_over(const std::string& name, Resources base, PodSpec& spec);

// Adds the containers of each Injector that picks the pod.
Injection inject_declared(const State& state, const std::string& ns, const PodTemplate& pod, PodSpec& spec);

// Gives the pod the default PriorityClass and its RuntimeClass's overhead and scheduling. Returns a sentence for each
// class that it names and that is known not to exist, or that contradicts the pod.
std::vector<std::string> apply_pod_classes(const State& state, PodSpec& spec);

// Gives `spec`, which is `written` after injection, the defaults of the API server and of the LimitRanges in
// `limit_ranges`, in the order that the state's Kubernetes does. Returns why the pod is then invalid, if it is.
std::vector<std::string> apply_pod_defaults(const State& state, const State& limit_ranges, const std::string& ns,
                                            const PodSpec& written, PodSpec& spec);

}  // namespace allot::forecasting
