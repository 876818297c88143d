#pragma once

#include "admission/chain.h"
#include "quota/charge/settings.h"
#include "quota/ledger/ledger.h"

namespace allot {

// Keeps `count/namespaces`. A create or a relabelling, by anyone, takes one place in each level, and under each value
// of a capped label, that the namespace is new to. The leader holds that place until the write is stored.
Verdict judge_namespace_count(Ledger& ledger, const QuotaSettings& settings, const Review& review,
                              const Context& context);

}  // namespace allot
