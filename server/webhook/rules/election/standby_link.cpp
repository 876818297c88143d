#include "server/webhook/rules/election/standby_link.h"

#include <algorithm>
#include <utility>

namespace allot {

StandbyLink::StandbyLink(std::string session, std::string standby, Handover open, std::size_t piece_load, Instant now)
    : session_(std::move(session)),
      standby_(std::move(standby)),
      piece_load_(piece_load),
      heard_(now),
      backlog_(std::move(open.reservations)),
      outbox_{.seen = std::move(open.seen)} {}

std::uint64_t StandbyLink::add(const Reservation& reservation) {
  if (!given_up_) outbox_.reservations.push_back(reservation);
  return sent_ + 1;
}

void StandbyLink::on_poll(const Poll& poll, Instant now) {
  heard_ = now;
  is_polling_ = true;
  leaving_ = poll.leaving;
  if (acknowledged_ == sent_) return;
  // A poll is sent again if its connection breaks, and the answer to the first is then lost.
  if (poll.acknowledged != sent_) return give_up(now);
  acknowledged_ = sent_;
  if (!holds_answers() && !given_up_ && backlog_.empty()) last_unheld_ = has_unsent() ? sent_ + 1 : sent_;
}

Update StandbyLink::take_update(Instant now) {
  heard_ = now;
  is_polling_ = false;
  told_ = asked_.has_value();
  // The standby acknowledges all up to `through`, so that must never pass a message which it may have missed.
  if (given_up_ || acknowledged_ != sent_ || !has_unsent())
    return {.session = session_, .through = acknowledged_, .take_over = told_};
  for (std::size_t load = 0; load < piece_load_ && !backlog_.empty(); backlog_.pop_back()) {
    load += backlog_.back().load();
    outbox_.reservations.push_back(std::move(backlog_.back()));
  }
  return {session_, ++sent_, std::exchange(outbox_, {}), told_};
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
