#pragma once

#include <string_view>
#include <vector>

#include "admission/object_store.h"
#include "quota/forecast/model/family.h"

namespace allot::forecasting {

// In a pattern, # stands for a number and * for a run of letters and digits. Each takes all such characters there are.
bool name_matches(std::string_view name, std::string_view pattern);

// In the order of their names.
std::vector<ObjectPtr> objects_named(const ObjectStore& store, std::string_view pattern);

// Fills in the family of a workload of an operator's kind: all that it controls, through any number of workloads and
// pods, and the pods and Deployments that its description names.
void find_operator_family(const ClusterFacts& facts, const Workload& workload, bool template_changed, Family& family);

}  // namespace allot::forecasting
