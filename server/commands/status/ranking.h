#pragma once

#include "server/commands/status/overview.h"
#include "server/state_source/source.h"

namespace allot {

// What each workload of a namespace uses through its pods, and each pod or claim that has none, for each meter. One
// Secret is no larger than another, so other kinds are left out.
std::vector<Holder> workloads_as_holders(const State& state, const Account& account, const std::string& ns);

// For each quota of the overview that has the key: its shares, namespaces and workloads, with at most `most` of each
// under one parent. The quota that uses the most comes first.
std::vector<Overview::Ranking> rank_holders_of(const Judge& judge, const Overview& overview, const std::string& key,
                                               std::size_t most);

}  // namespace allot
