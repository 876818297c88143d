#pragma once

#include "admission/verdict.h"
#include "quota/charge/settings.h"

namespace allot {

// For a ClusterQuota or a share: each key that it brings and that cannot bind, with its path and the remedy. Keys that
// `old` has already stay, so that a stored quota can be edited round them. `root` is null if that is not known.
Findings find_key_faults(const State& state, const QuotaSettings& settings, const Quota& quota, const Quota* old,
                         const std::shared_ptr<const Quota>& root);

// A pool that the write brings or changes, whose selector misses real Nodes only by letter case.
Findings find_pool_typos(const State& state, const Quota& quota, const Quota* old);

}  // namespace allot
