#pragma once

#include <string>
#include <vector>

#include "admission/kinds/cluster/limit_range.h"
#include "admission/kinds/storage/claim.h"

namespace allot {

// What the API server refuses before any webhook sees it, as far as it bears on room. Each gives a sentence for a
// fault.

std::vector<std::string> resource_quota_faults(const Field& spec);
std::vector<std::string> limit_range_faults(const LimitRange& range);
std::vector<std::string> rolling_update_faults(const Field& rolling_update);

// For a change to a stored object. `stored` is its JSON, with its status.
std::vector<std::string> claim_change_faults(const Claim& claim, const Claim& old, const Field& stored,
                                             bool class_can_expand);
std::vector<std::string> stateful_set_change_faults(const Field& applied, const Field& stored);
std::vector<std::string> resource_quota_change_faults(const Field& applied, const Field& stored);

}  // namespace allot
