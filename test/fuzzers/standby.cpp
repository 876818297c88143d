// The input is {"state": [...], "message": ...}, with a follower's poll, a leader's update or a Lease's handover.

#include "admission/json/parser.h"
#include "admission/json/writer.h"
#include "require.h"
#include "server/webhook/rules/election/standby_messages.h"
#include "stored.h"

namespace allot {
namespace {

constexpr Instant now{std::chrono::hours(100)};

// What one replica has read it may have to pass on, and the next must then read the same.
void require_stable(const std::string& written, auto rewrite) {
  // A stray byte is written as an escape, and what that reads as is not.
  const auto respelt = [](const std::string& text) { return to_json(JsonParser().parse(text)); };
  try {
    require(respelt(rewrite(written)) == respelt(written), "what is written reads back the same");
  } catch (const BadInput& error) {
    std::fprintf(stderr, "%s\n", error.what());
    require(false, "what is written can be read");
  }
}

void take_over(const Handover& handover, const Field& objects) {
  Judge judge;
  store_all(objects, judge.state);
  for (const Reservation& reservation : handover.reservations) judge.ledger.reserve(reservation);
  const auto rewrite = [](const std::string& text) { return write_handover(read_handover(text, now), now); };
  constexpr std::size_t few_bytes = 600;
  if (const auto text = write_handover_within({judge.ledger.all(), handover.seen}, now, few_bytes)) {
    require(text->size() <= few_bytes, "a handover keeps to its size");
    require_stable(*text, rewrite);
  }
  for (const Reservation& open : judge.ledger.all()) judge.ledger.release(open);
  require(judge.ledger.reservations().size() == 0, "every reservation can be released");
  for (const auto& [name, account] : judge.ledger.totals().all())
    for (const auto& level : account->levels())
      for (const auto& line : level->lines)
        require(line.used.in_flight().is_zero(), "with no reservation, only what is stored is charged");
}

}  // namespace

void fuzz(std::string_view input) {
  JsonParser parser;
  const Field document = parser.parse(input);
  const Field message = document["message"];
  const std::string text = to_json(message);
  if (message["from"]) {
    const auto rewrite = [](const std::string& poll) { return write_poll(read_poll(poll)); };
    require_stable(rewrite(text), rewrite);
  } else if (message["news"]) {
    const auto rewrite = [](const std::string& update) { return write_update(read_update(update, now), now); };
    require_stable(rewrite(text), rewrite);
    take_over(read_update(text, now).news, document["state"]);
  } else {
    take_over(read_handover(text, now), document["state"]);
  }
}

}  // namespace allot
