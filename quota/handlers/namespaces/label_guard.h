#pragma once

#include "admission/chain.h"
#include "quota/charge/settings.h"
#include "quota/ledger/totals.h"

namespace allot {

// Labels decide which quotas bind a namespace and how strictly allot treats it. So only someone who may update
// ClusterQuotas may move a namespace into or out of one, or change its allot.dev/ labels. A lead, who may update the
// shares of a level, may create a namespace that joins that level, and move its members between its shares.
Verdict judge_namespace_labels(const Totals& totals, const QuotaSettings& settings, const Review& review,
                               const Context& context);

}  // namespace allot
