#pragma once

#include "quota/handlers/room_check.h"
#include "quota/ledger/hours.h"
#include "quota/ledger/totals.h"

namespace allot {

// Whether every budget from `membership` to the root has the hours that a pod's write commits: its growth, for its
// deadline and its grace, less the time that it has run. With `needs_lease` a stored record must cover them too, and
// one is asked for if none does.
Room find_hours(const Membership& membership, const Write& write, bool needs_lease);

// Takes what an admitted write commits from the leases. `old_charge` is null for a create.
void draw_hours(const Membership& membership, const Charge& charge, const Charge* old_charge);

// A pod's grace is part of what it has committed, so a delete or an eviction may not ask for more.
Verdict judge_grace(const Totals& totals, const Review& review);

}  // namespace allot
