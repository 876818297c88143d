#include "server/webhook/rules/election/standby_link.h"

#include <algorithm>
#include <utility>

namespace allot {

StandbyLink::StandbyLink(std::string session, std::string standby, Handover first, std::uint64_t through, Instant now)
    : session_(std::move(session)),
      standby_(std::move(standby)),
      opened_(now),
      heard_(now),
      outbox_(std::move(first)),
      last_(through),
      outbox_since_(now) {}

void StandbyLink::add(const Reservation& reservation) {
  last_ = reservation.id;
  if (given_up_) return;
  outbox_.reservations.push_back(reservation);
  outbox_since_ = outbox_since_.value_or(reservation.made);
}

void StandbyLink::on_poll(const Poll& poll, Instant now) {
  heard_ = now;
  leaving_ = poll.leaving;
  if (!in_flight_since_) return;
  // A poll is sent again if its connection breaks, and the answer to the first is then lost.
  if (poll.acknowledged != sent_) return give_up(now);
  in_flight_since_.reset();
  acknowledged_ = sent_;
  established_ = true;
}

Update StandbyLink::take_update(Instant now) {
  heard_ = now;
  told_ = asked_.has_value();
  // The standby acknowledges all up to `through`, so that must never pass a message which it may have missed.
  if (given_up_ || in_flight_since_ || !outbox_since_)
    return {.session = session_, .through = acknowledged_, .take_over = told_};
  in_flight_since_ = std::exchange(outbox_since_, std::nullopt);
  return {session_, sent_ = last_, std::exchange(outbox_, {}), told_};
}

Instant StandbyLink::overdue_at() const {
  const auto& oldest = in_flight_since_ ? in_flight_since_ : outbox_since_;
  return std::min(heard_ + silence, oldest ? *oldest + ack_patience : Instant::max());
}

void StandbyPenalties::add(const StandbyLink& failed, Instant now) {
  constexpr Duration shortest = std::chrono::seconds(1);
  constexpr Duration longest = std::chrono::minutes(1);
  std::erase_if(penalties_, [&](const auto& entry) { return now - entry.second.until > longest; });
  Penalty& penalty = penalties_[failed.standby()];
  penalty.length = std::clamp(2 * penalty.length, shortest, longest);
  penalty.until = now + penalty.length;
}

bool StandbyPenalties::excludes(const std::string& standby, Instant now) const {
  const Penalty* penalty = find_in(penalties_, standby);
  return penalty != nullptr && now < penalty->until;
}

}  // namespace allot
