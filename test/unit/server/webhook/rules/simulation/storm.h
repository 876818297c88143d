#pragma once

#include <map>
#include <string>

#include "server/webhook/rules/election/leadership.h"

namespace allot::simulation {

struct Aftermath {
  std::string fault;  // Empty if every promise was kept.
  int allowed = 0;
  int refused = 0;
  int allowed_into_reserve = 0;
  int allowed_into_kept_room = 0;
  std::map<Leadership::Takeover, std::uint64_t> takeovers;
};

// One whole run: a random quota tree and random flags, writes under random faults, and then calm. `story` may be null.
Aftermath run_storm(unsigned seed, std::string* story);

}  // namespace allot::simulation
