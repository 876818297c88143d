#pragma once

#include "admission/review.h"
#include "admission/verdict.h"
#include "quota/ledger/account.h"

namespace allot {

// A write, and what its name is charged already.
struct Write {
  const Review& review;
  const Object& object;
  const Charge& charge;
  const Charge* old_charge;  // Null for a create.
  const Charge* stored;      // Of what the cache has under the name. It may be behind or ahead of `old_charge`.
  Reservations::OfName held;
  std::optional<Groups::Change> group;  // For the create of a pod in one, and for an update while it keeps room.
};

struct Room {
  enum class Fit { fits, owner_held_back, held_by_reservations, exceeded };

  Fit fit = Fit::fits;
  Finding finding;
};

// A controller whose writes something else refuses would fill a quota with its retries. So an owner is held back once
// its reservations of this age take more than half of the room that would be free without them.
inline constexpr std::chrono::seconds owner_patience{2};

// Whether there is room for the write at every level from `membership` to the root, which covers the object. Only a key
// that the write raises can refuse it.
Room find_room(const Membership& membership, const Write& write, const Books& books, Instant now);

}  // namespace allot
