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
  std::string session;        // Empty if the follower is not the standby.
  std::uint64_t through = 0;  // The number that the next poll acknowledges.
  Handover news;              // Only the first message of a session has the versions of the kinds.
  bool take_over = false;
  bool cut_off = false;  // The leader's calls to the API server go unanswered.
};

// The leader's answer to a review that its standby forwarded. The standby passes the answer on once it holds the
// reservations, which saves sending them in an Update. The HTTP status tells it from a plain answer.
struct CarriedAnswer {
  static constexpr int status = 202;

  Handover news;
  std::string answer;
};

std::string write_poll(const Poll& poll);
std::string write_update(const Update& update, Instant now);
std::string write_carried_answer(const CarriedAnswer& carried, Instant now);

// These throw BadInput, also for a version that this release does not know.
Poll read_poll(std::string_view text);
Update read_update(std::string_view text, Instant now);
CarriedAnswer read_carried_answer(std::string_view text, Instant now);

}  // namespace allot
