#pragma once

#include "quota/handlers/cluster_facts.h"

namespace allot {

// No lead blocks the floor of another. An edit of a share's own shares can make that share hold more, by moving a floor
// away from the members that used it. This says so if the edit takes a level above past its limit.
//
// `parent` is the share that the edited one divides, as the ledger has it, with its members. `after` is the whole tree
// with the edit, and with no usage yet.
std::optional<std::string> find_overdraft(const State& state, const QuotaView& parent, Tree& after);

// "raises what ClusterQuota ml holds of cpu to 130, past its limit of 100".
std::string say_overdraft(const Overdraft& overdraft);

}  // namespace allot
