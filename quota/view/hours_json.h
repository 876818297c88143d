#pragma once

#include <span>

#include "admission/json/writer.h"
#include "quota/ledger/hours.h"

// The member `hours` of a status, of a level in an AppliedQuota, and of `status -o json`. It has the fields of the
// spec, and what is spent, committed and left.
namespace allot {

// Writes nothing for a level with no budget. The figures move with the clock, so those in the status of `stored` are
// kept for a minute while nothing else has moved them. Otherwise each status that is written would call for another.
void write_hours(JsonWriter& out, std::span<const HoursView> budgets, const Quota* stored = nullptr);

// What a level's stored status reports of one budget. Zero if it has no figures of the same period.
UsageBook::Unseen reported_hours(const Quota& level, const HoursView& budget);

}  // namespace allot
