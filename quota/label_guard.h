#pragma once

#include "admission/chain.h"
#include "quota/totals.h"

namespace allot {

inline constexpr std::string_view workloads_label = "allot.dev/workloads";

// Labels decide which ClusterQuotas bind a namespace and how strictly allot treats it. So only someone who may update
// ClusterQuotas may move a namespace into or out of one, or change its allot.dev/ labels.
Verdict judge_namespace_labels(const Totals& totals, const Review& review, const Context& context);

}  // namespace allot
