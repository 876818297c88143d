#pragma once

#include "quota/ledger/handover.h"
#include "server/webhook/rules/reporting/refusals.h"

namespace allot {

// A follower asks its leader for news, again and again, one question at a time. So it offers itself as the standby, and
// as the standby it acknowledges the last answer.
struct Poll {
  std::string from;     // ADDRESS_ID.
  std::string session;  // Empty if it has none.
  std::uint64_t acknowledged = 0;
  bool leaving = false;  // It wants to be given up.
  std::vector<Refusal> refusals;
};

struct Update {
  std::string session;  // Empty if the follower is not the standby.
  std::uint64_t through = 0;
  Handover news;  // The first has every open reservation and each kind's version, and the others the new reservations.
  bool take_over = false;
  bool cut_off = false;  // The leader's calls to the API server go unanswered.
};

std::string write_poll(const Poll& poll);
std::string write_update(const Update& update, Instant now);

// These throw BadInput, also for a version that this release does not know.
Poll read_poll(std::string_view text);
Update read_update(std::string_view text, Instant now);

}  // namespace allot
