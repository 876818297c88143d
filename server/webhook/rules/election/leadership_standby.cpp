// The messages between a leader and its standby, on both sides. leadership.cpp has the Lease.

#include "server/webhook/rules/election/leadership.h"

namespace allot {

void Leadership::on_poll(const Poll& poll, Instant now) {
  if (link_ && link_->standby() == poll.from) {
    const bool was_established = link_->is_established();
    if (poll.session == link_->session())
      link_->on_poll(poll, now);
    else
      link_->give_up(now);
    ++wakeups_.confirmations;
    if (link_->is_established() != was_established || link_->is_leaving() || link_->given_up()) ++wakeups_.lease;
  } else if (!link_ && options_.standby && poll.session.empty() && !poll.leaving && role(now) == Role::leader &&
             !penalties_.excludes(poll.from, now)) {
    link_.emplace(fmt::format("{}.{}", options_.identity, ++links_), poll.from,
                  Handover{ledger_.all(), trust_.versions_to_hand_over()}, last_reservation_, now);
    notes_.info("the replica at {} is the standby", address_in(poll.from));
  }
}

std::optional<Update> Leadership::update_for(const Poll& poll, bool is_due, Instant now) {
  const bool is_first = link_ && poll.session.empty() && !link_->is_established() && !link_->given_up();
  if (!link_ || link_->standby() != poll.from || (poll.session != link_->session() && !is_first)) return Update();
  if (!is_due && (!link_->has_news() || link_->given_up())) return std::nullopt;
  Update update = link_->take_update(now);
  update.cut_off = is_cut_off(now);
  return update;
}

Leadership::Confirmation Leadership::confirmation(const Ticket& ticket) const {
  if (ticket.term != term_number()) return Confirmation::lapsed;
  return !link_ || link_->has_acknowledged(ticket.id) ? Confirmation::confirmed : Confirmation::pending;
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

void Leadership::on_update(const Update& update, Instant now) {
  partition_.reset();
  if (term_ || (session_ && !session_->acknowledging)) return;
  if (session_ && update.session != session_->id) {
    forget_session();
    return doubt_lease(now);
  }
  if (!session_) {
    // Only the first message of a session has versions. Without that one, the rest are not the whole ledger.
    if (update.news.seen.empty() || !lease_ || !update.session.starts_with(lease_->holder + ".")) return;
    session_ = {update.session, lease_->holder};
    trust_.require_versions(update.news.seen, now);
  }
  for (const Reservation& reservation : update.news.reservations) ledger_.reserve(reservation);
  session_->through = update.through;
  if (update.take_over && !stopping_) {
    stop_acknowledging(now);
  } else if (update.cut_off && !session_->probing_since && !stopping_) {
    session_->probing_since = now;
    must_read_ = true;
    ++wakeups_.lease;
  }
}

void Leadership::on_poll_failed(Instant now) {
  if (lease_ && (!partition_ || partition_->holder != lease_->holder)) partition_ = {lease_->holder, now};
  if (session_) return stop_acknowledging(now);
  doubt_lease(now);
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
