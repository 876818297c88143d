#pragma once

#include <map>
#include <string>
#include <vector>

#include "quota/ledger/reservations.h"

namespace allot {

// What one leader leaves for the next, or sends to its standby. Releases read each other's, so the format only ever
// grows.
struct Handover {
  std::vector<Reservation> reservations;
  // By resource, the newest write that the old leader had seen. The reservations for those are gone, so the new leader
  // must see as far before it reserves.
  std::map<std::string, ResourceVersion> seen;
};

// Clocks of two machines do not compare, so reservations travel with their age.
std::string write_handover(const Handover& handover, Instant now);

// The same in at most `max_bytes`, if that can be done. The namespaces that take most room are named as having unknown
// writes in flight, which only format 2 can say.
std::optional<std::string> write_handover_within(Handover handover, Instant now, std::size_t max_bytes);

// Throws BadInput, also for a format that this release does not know.
Handover read_handover(std::string_view text, Instant now);
Handover read_handover(const Field& document, Instant now);

}  // namespace allot
