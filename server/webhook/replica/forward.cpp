#include "server/webhook/replica/forward.h"

#include "admission/base/bad_input.h"

namespace allot {

Task<std::optional<std::string>> forward_review(Live& live, Peers& peers, Case& open, const Ruling& ruling,
                                                std::string_view body) {
  std::string cause;
  bool timed_out = false;
  try {
    Reply reply = co_await peers.post(ruling.leader, review_path, body, ruling.limit, ruling.session.c_str());
    if (reply.status == 200) co_return std::move(reply.body);
    if (reply.status == CarriedAnswer::status) {
      CarriedAnswer carried = read_carried_answer(reply.body, boot_now());
      if (!live.with(
              [&](Replica& replica, Instant) { return replica.leadership().on_carried(ruling.session, carried.news); }))
        co_return std::nullopt;
      co_return std::move(carried.answer);
    }
    cause = fmt::format("HTTP {}", reply.status);
  } catch (const NetworkError& error) {
    cause = error.what();
    timed_out = error.cause() == NetworkError::Cause::timed_out;
  } catch (const BadInput& error) {
    cause = error.what();
  }
  live.with(
      [&](Replica& replica, Instant now) { replica.on_forward_failed(open, ruling.leader, cause, timed_out, now); });
  co_return std::nullopt;
}

}  // namespace allot
