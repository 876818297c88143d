#pragma once

#include <string>
#include <vector>

#include "admission/kinds/cluster/limit_range.h"
#include "admission/kinds/storage/claim.h"
#include "admission/review.h"
#include "admission/state.h"
#include "admission/verdict.h"

namespace allot {

// Each way in which the object breaks `range`, once, in LimitRanger's order and words. With `old`, only the resources
// that the update changes are checked.
std::vector<std::string> limit_violations(const LimitRange& range, const PodSpec& spec, const PodSpec* old = nullptr);
std::vector<std::string> limit_violations(const LimitRange& range, const Claim& claim, const Claim* old = nullptr);

// About how much work it is to check `spec` against the LimitRanges of `ns`, or to give it their defaults.
std::size_t limit_comparisons(const State& state, std::string_view ns, const PodSpec& spec);

// What `range` gives a container that states nothing.
Resources container_defaults(const LimitRange& range);

// Gives containers the defaults of the namespace's LimitRanges, as LimitRanger does after the API's own defaults. It
// takes them in no fixed order, so where they differ this gives the larger.
// Returns a line for each default limit that is below the container's request, which makes the pod invalid.
std::vector<std::string> apply_limit_defaults(const State& state, std::string_view ns, PodSpec& spec);

// Checks new and resized pods, and every claim write, unless the object is being deleted.
Verdict judge_limit_ranges(const State& state, const Review& review);

}  // namespace allot
