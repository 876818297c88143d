#pragma once

#include "admission/chain.h"
#include "quota/charge/settings.h"
#include "quota/ledger/ledger.h"

namespace allot {

// Checks a write against every quota that matches it and, as the leader, reserves its room: for all, or for none.
Verdict judge_quota(const State& state, Ledger& ledger, const QuotaSettings& settings, const Review& review,
                    const Context& context);

// "must specify cpu for: a,b; memory for: a", or empty. `unstated` is as in a Review. Ask only about a covered pod.
std::string say_unspecified(const Metering& metering, const Level& level, PoolSet pools,
                            const std::array<std::string, 4>& unstated);

}  // namespace allot
