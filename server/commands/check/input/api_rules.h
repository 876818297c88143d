#pragma once

#include <string>
#include <vector>

#include "admission/kinds/cluster/limit_range.h"
#include "admission/kinds/workloads/workload.h"

namespace allot {

// What the API server refuses before any webhook sees it, as far as it bears on room. Each gives a sentence for a
// fault.

std::vector<std::string> resource_quota_faults(const Field& spec);
std::vector<std::string> limit_range_faults(const LimitRange& range);
std::vector<std::string> autoscaler_faults(const Field& spec);
std::vector<std::string> name_and_label_faults(const Object& object, std::string_view group, std::string_view kind,
                                               const Field& manifest);
// `applied` is what `manifest` makes of the stored object, and `workload` was read from that.
std::vector<std::string> workload_faults(const Workload& workload, const Field& manifest, const Field& applied);

}  // namespace allot
