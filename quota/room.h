#pragma once

#include <string>

#include "quota/totals.h"

namespace allot {

// A write, and what its name is charged already.
struct Write {
  const Object& object;
  const Object* old_object;  // Null for a create.
  const Object* stored;      // What the cache has under the name. It may be behind or ahead of `old_object`.
  Reservations::OfName held;
};

struct Room {
  enum class Fit { fits, held_by_reservations, exceeded };

  Fit fit = Fit::fits;
  std::string message;
};

// Whether `account`, which covers the object, has room for the write. Only a key that the write raises can refuse it.
Room find_room(const Account& account, const Write& write);

}  // namespace allot
