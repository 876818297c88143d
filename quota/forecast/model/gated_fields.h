#pragma once

#include "admission/kinds/workloads/workload.h"
#include "admission/state.h"
#include "admission/verdict.h"

namespace allot::forecasting {

// The API server drops a field whose feature gate is off. A gate is taken to be as the state's Kubernetes has it by
// default, unless a stored workload of the namespace has the field, which shows that the gate is on.

// A manifest as the API server would store it.
Workload without_gated_fields(const State& state, Workload manifest);
// The same for a Pod.
void drop_gated_fields(const State& state, const std::string& ns, PodSpec& spec);

// For a manifest that the API server refuses, or takes only with a gate that nothing shows to be on.
Findings find_gated_values(const State& state, const Workload& manifest);

}  // namespace allot::forecasting
