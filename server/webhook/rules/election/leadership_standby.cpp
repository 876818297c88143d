// The messages between a leader and its standby, on both sides. leadership.cpp has the Lease.

#include "server/webhook/rules/election/leadership.h"

#include <algorithm>

#include "server/webhook/rules/timing.h"

namespace allot {

void Leadership::on_poll(const Poll& poll, Instant now) {
  if (link_ && address_in(link_->standby()) == address_in(poll.from)) {
    const bool was_established = link_->is_established();
    const bool held_answers = link_->holds_answers();
    // A poll of another session comes from a standby that has restarted, or that missed the first message.
    if (poll.session == link_->session())
      link_->on_poll(poll, now);
    else
      link_->give_up(now);
    ++wakeups_.confirmations;
    if (link_->is_established() != was_established || link_->is_leaving() || link_->given_up()) ++wakeups_.lease;
    if (link_->holds_answers() && !held_answers) notes_.info("the replica at {} is the standby", address_in(poll.from));
  } else if (!link_ && options_.standby && poll.session.empty() && !poll.leaving && role(now) == Role::leader &&
             !penalties_.excludes(poll.from, now)) {
    link_.emplace(fmt::format("{}.{}", options_.identity, ++links_), poll.from,
                  Handover{ledger_.all(), trust_.versions_to_hand_over()}, options_.piece_load, now);
  }
}

void Leadership::check_standby(Instant now) {
  if (!link_) return;
  if (!link_->given_up() && (link_->is_leaving() || now >= link_->overdue_at())) {
    link_->give_up(now);
    if (!link_->is_leaving() && !link_->asked()) {
      penalties_.add(*link_, now);
      notes_.warn("giving up the standby at {}, which does not answer in time", address_in(link_->standby()));
    }
  }
  // No Lease can name a standby that is still catching up, so that session ends with no write.
  if (link_->given_up() && !link_->holds_answers()) link_.reset();
}

std::optional<std::string> Leadership::standby_to_probe(Instant now) const {
  return link_ && link_->needs_probe(now) ? std::optional(link_->standby()) : std::nullopt;
}

void Leadership::on_probe_refused(const std::string& standby, Instant now) {
  if (standby_to_probe(now) != standby) return;
  link_->give_up(now);
  notes_.warn("giving up the standby at {}, which no longer listens", address_in(standby));
  ++wakeups_.lease;
}

std::optional<Update> Leadership::update_for(const Poll& poll, bool is_due, Instant now) {
  const bool is_first = link_ && poll.session.empty() && !link_->is_established() && !link_->given_up();
  if (!link_ || link_->standby() != poll.from || (poll.session != link_->session() && !is_first)) return Update();
  if (!is_due && (!link_->has_news() || link_->given_up())) return std::nullopt;
  Update update = link_->take_update(now);
  update.cut_off = is_cut_off(now);
  return update;
}

void Leadership::begin_review(std::string_view session_id) {
  replication_ = {};
  answer_carries_ = link_ && !link_->given_up() && link_->session() == session_id;
}

void Leadership::on_reserved(const Reservation& reservation) {
  if (!link_) return;
  if (answer_carries_) return replication_.carried.push_back(reservation);
  const std::uint64_t message = link_->add(reservation);
  if (link_->holds_answers()) replication_.ticket = {terms_, links_, message};
  ++wakeups_.news;
}

Leadership::Replication Leadership::end_review() {
  answer_carries_ = false;
  return std::exchange(replication_, {});
}

// Within a term, a link that holds answers ends only once the Lease is known to name no standby.
Leadership::Confirmation Leadership::confirmation(const Ticket& ticket) const {
  if (ticket.term != term_number()) return Confirmation::lapsed;
  const bool is_held = link_ && ticket.link == links_ && !link_->has_acknowledged(ticket.message);
  return is_held ? Confirmation::pending : Confirmation::confirmed;
}

std::optional<std::pair<std::string, Poll>> Leadership::next_poll(bool fit) {
  const bool leaving = stopping_ || !fit || !options_.standby;
  if (session_) {
    if (!session_->acknowledging) return std::nullopt;
    return {{address_in(session_->leader), {options_.identity, session_->id, session_->through, leaving}}};
  }
  if (term_ || !lease_ || lease_->holder.empty() || address_in(lease_->holder) == address_in(options_.identity))
    return std::nullopt;
  return {{address_in(lease_->holder), {.from = options_.identity, .leaving = leaving}}};
}

bool Leadership::on_update(Update& update, Instant now) {
  constexpr int reservations_per_slice = 16;
  partition_.reset();
  if (term_ || (session_ && !session_->acknowledging)) return false;
  if (session_ && update.session != session_->id) {
    forget_session();
    doubt_lease(now);
    return false;
  }
  // Only the first slice of a session's first message has versions. Without that slice, the rest are not the whole
  // ledger.
  const Trust::Versions versions = std::exchange(update.news.seen, {});
  if (!session_) {
    if (versions.empty() || !lease_ || !update.session.starts_with(lease_->holder + ".")) return false;
    session_ = {update.session, lease_->holder};
    trust_.require_versions(versions, now);
  }
  session_->listened_at = now;
  session_->silence = {};
  std::vector<Reservation>& rest = update.news.reservations;
  for (int left = reservations_per_slice; left > 0 && !rest.empty(); --left) {
    ledger_.reserve(std::move(rest.back()));
    rest.pop_back();
  }
  if (!rest.empty()) return true;

  session_->through = update.through;
  if (update.take_over && !stopping_) {
    stop_acknowledging(now);
  } else if (update.cut_off && !session_->checking_api_since && !stopping_) {
    session_->checking_api_since = now;
    must_read_ = true;
    ++wakeups_.lease;
  }
  return false;
}

bool Leadership::on_carried(const std::string& session_id, const Handover& news) {
  if (!is_standby() || session_->id != session_id) return false;
  for (const Reservation& reservation : news.reservations) ledger_.reserve(reservation);
  return true;
}

void Leadership::on_poll_failed(Instant now) {
  if (lease_ && (!partition_ || partition_->holder != lease_->holder)) partition_ = {lease_->holder, now};
  if (session_) return stop_acknowledging(now);
  doubt_lease(now);
}

// A standby on a busy machine must not take its own stalls for the leader's silence. So a call that comes late counts
// for no more than one that comes on time.
Duration Leadership::check_silence(Instant now) {
  constexpr Duration usual_pause = timing::check_interval;
  if (!is_standby()) return usual_pause;
  session_->silence += std::min(now - std::exchange(session_->listened_at, now), usual_pause * 11 / 10);
  const Duration left = StandbyLink::silence - session_->silence;
  if (left > Duration()) return std::min(left, usual_pause);
  notes_.warn("the leader at {} has been silent for too long", address_in(session_->leader));
  on_poll_failed(now);
  return usual_pause;
}

// This is final. The leader cannot see a takeover coming, so from here on it must get no acknowledgement.
void Leadership::stop_acknowledging(Instant now) {
  if (!std::exchange(session_->acknowledging, false)) return;
  session_->ended = now;
  must_read_ = true;
  ++wakeups_.lease;
}

void Leadership::forget_session() {
  session_.reset();
  ledger_.drop_reservations();
}

}  // namespace allot
