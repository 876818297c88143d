#pragma once

#include <map>
#include <string>
#include <vector>

#include "quota/reservations.h"

namespace allot {

// What one owner of the ledger leaves for the next. Releases read each other's, so the format only ever grows.
struct Handover {
  std::vector<Reservation> reservations;
  // By resource, the newest write that the old owner had seen. The reservations for those are gone, so the new owner
  // must see as far before it reserves.
  std::map<std::string, ResourceVersion> seen;
};

// Clocks of two machines do not compare, so reservations travel with their age.
std::string write_handover(const Handover& handover, Instant now);

// Throws BadInput, also for a format that this release does not know.
Handover read_handover(std::string_view text, Instant now);

}  // namespace allot
