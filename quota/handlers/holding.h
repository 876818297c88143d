#pragma once

#include "admission/chain.h"
#include "quota/charge/settings.h"
#include "quota/ledger/ledger.h"

namespace allot {

// The last step for a write that has room: as the leader, holds that room until the write is stored. Otherwise, or if
// too much is held already, says what must happen first. Outside enforce mode no write is delayed, so none is held.
Verdict hold_room(Ledger& ledger, const QuotaSettings& settings, const Review& review, const Context& context,
                  Reservation reservation);

Verdict forward_to_leader();

}  // namespace allot
