#pragma once

#include <deque>

#include "quota/forecast/messages/raises.h"
#include "server/commands/check/outcome.h"
#include "server/commands/check/release.h"

namespace allot {

struct Rehearsed {
  std::deque<Outcome> outcomes;  // In no useful order. An entry may have none, or several.
  std::unique_ptr<Entry> release_secret;
  std::map<std::uint64_t, Demand> needs;  // By limit: the `hard` with which all that has an error would fit.
};

// Applies the bundle to the judge's state, as a cluster would. What is refused is not stored, and so takes no room from
// the rest.
Rehearsed rehearse(const Bundle& bundle, const Release& release, Leavers leavers, Judge& judge);

}  // namespace allot
