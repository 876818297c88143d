#pragma once

#include "admission/chain.h"
#include "quota/charge/settings.h"
#include "quota/ledger/ledger.h"

namespace allot {

// Checks a write against every quota that matches it and, as the leader, reserves its room: for all, or for none.
Verdict judge_quota(const State& state, Ledger& ledger, const QuotaSettings& settings, const Review& review,
                    const Context& context);

}  // namespace allot
