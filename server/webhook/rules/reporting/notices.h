#pragma once

#include "quota/ledger/totals.h"
#include "server/webhook/rules/cache/notes.h"

namespace allot {

// Notes a change in the cluster that moves usage or room with no review to explain it. `totals` has it already.
void notice(const Totals& totals, const State& state, const ObjectPtr& old, const ObjectPtr& latest, Notes& notes);

}  // namespace allot
