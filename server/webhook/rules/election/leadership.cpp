#include "server/webhook/rules/election/leadership.h"

#include <algorithm>

#include "server/webhook/rules/timing.h"

namespace allot {
namespace {

using namespace std::chrono_literals;
using LeaseAction = Leadership::Step::Action;
using Takeover = Leadership::Takeover;

// The times between two reads of the Lease.
constexpr Duration standby_interval = 1s;
constexpr Duration follower_interval = 500ms;
constexpr Duration retry_interval = 100ms;
constexpr Duration hurried_interval = 25ms;
// With a standby, a leader that is cut off must find that out soon.
constexpr Duration longest_renewal_with_standby = 1250ms;
constexpr Duration cut_off_after = 1s;
constexpr Duration quick_answer = 500ms;
// A write that has taken this much longer than a read is looked for by a read.
constexpr Duration patience_for_write = 400ms;
constexpr Duration shortest_outage = 10s;
constexpr std::size_t most_open_writes = 64;
constexpr Duration patience_for_standby = 500ms;
constexpr Duration patience_for_missing_lease = 1s;
constexpr Instant never_renewed = Instant() - 24h;

// Since when the standby counts as lost. `lead` gives it up, but does not run while a call for the Lease hangs.
std::optional<Instant> lost_since(const std::optional<StandbyLink>& link, Instant now) {
  if (!link || !link->holds_answers()) return std::nullopt;
  return link->given_up() || now < link->overdue_at() ? link->given_up() : link->overdue_at();
}

}  // namespace

Leadership::Leadership(LeadershipOptions options, Ledger& ledger, Trust& trust, Notes& notes)
    : options_(std::move(options)), ledger_(ledger), trust_(trust), notes_(notes) {
  ledger_.observe([this](const Reservation& reservation) { on_reserved(reservation); });
}

Leadership::Step Leadership::next(Instant now, Fitness fitness) {
  if (must_read_) return read(now);
  return term_ ? lead(now, fitness) : follow(now, fitness);
}

Leadership::Step Leadership::read(Instant now) {
  unanswered_since_ = unanswered_since_.value_or(now);
  read_at_ = now;
  return {.action = LeaseAction::read, .timeout = call_timeout()};
}

// A short timeout finds a dead connection soon. It grows while the API server is slow, or no call would ever succeed.
Duration Leadership::call_timeout() const {
  const Duration usual = timing::lease_timeout(options_.lease_duration);
  return std::clamp(2 * read_took_, usual, 2 * usual);
}

Leadership::Step Leadership::read_every(Duration interval, Instant now) {
  return now - read_at_ >= interval ? read(now) : Step{LeaseAction::pause, read_at_ + interval - now};
}

Leadership::Step Leadership::write(Lease lease, Instant now) {
  unanswered_since_ = unanswered_since_.value_or(now);
  sent_ = now;
  lease.write_number = ++writes_;
  if (open_writes_.size() == most_open_writes) open_writes_.erase(open_writes_.begin());
  open_writes_[writes_] = {now, link_ && link_->holds_answers() && link_->given_up() && lease.standby.empty()};
  return {.action = LeaseAction::write, .lease = std::move(lease), .timeout = patience_for_write + read_took_};
}

Leadership::Step Leadership::lead(Instant now, Fitness fitness) {
  Term& term = *term_;
  if (term.wait_ends && now >= *term.wait_ends) {
    term.wait_ends.reset();
    trust_.require_lists(now);
    notes_.info("the commit window is over: listing again, then reserving");
  }
  check_standby(now);
  // A successor would have to make the same slow list, unless it is the standby.
  term.leaving = stopping_ || !(fitness.fit || (fitness.is_listing && !has_standby()));
  if (term.leaving) return leave(now);

  Lease lease = *lease_;
  lease.standby = link_ && link_->is_established() && !link_->given_up() ? link_->session() : "";
  if (now - term.began > lease.commit_window) lease.commit_window = options_.commit_window;
  const Duration usual = Duration(options_.lease_duration) / 5;
  const Instant renewal_due = term.renewed + (link_ ? std::min(usual, longest_renewal_with_standby) : usual);
  if (now >= renewal_due || lease.standby != lease_->standby || (link_ && link_->given_up()))
    return write(std::move(lease), now);
  if (!marked_ && now >= mark_due_) {
    mark_due_ = now + 1s;
    return {.action = LeaseAction::mark, .timeout = call_timeout()};
  }
  return {LeaseAction::pause, std::min({renewal_due, link_ ? link_->overdue_at() : Instant::max(), now + 100ms}) - now};
}

// Passes the reservations on: to the standby if there is one, or else in the Lease.
Leadership::Step Leadership::leave(Instant now) {
  if (has_standby()) {
    if (!link_->asked()) ++wakeups_.news;
    link_->ask_to_take_over(now);
    if (now - *link_->asked() < patience_for_standby) return read_every(hurried_interval, now);
  }
  if (link_) link_->give_up(now);
  // The release may be stored without our hearing of it, so only a new renewal can let us reserve again.
  term_->renewed = never_renewed;
  Lease lease = *lease_;
  lease.holder.clear();
  lease.standby.clear();
  // If the Lease was missing, whoever held it may not have stopped yet, so the wait is longer than a window.
  if (term_->wait_ends)
    lease.commit_window =
        std::max<Duration>(lease.commit_window, std::chrono::ceil<std::chrono::seconds>(*term_->wait_ends - now));
  else if (term_->awaits_mark)
    lease.commit_window += options_.lease_duration;
  else
    lease.handover = std::make_shared<Handover>(Handover{ledger_.all(), trust_.versions_to_hand_over()});
  return write(std::move(lease), now);
}

Leadership::Step Leadership::follow(Instant now, Fitness fitness) {
  // A holder's clock is not ours, so its term runs from when we saw its last renewal.
  // The term of a missing Lease is waited out after it is made anew, unless writes are then admitted at once.
  const bool admits = options_.after_crash == LeadershipOptions::AfterCrash::admit;
  const Duration term = lease_ ? lease_->duration : admits ? options_.lease_duration : patience_for_missing_lease;
  const bool has_lapsed = now - lease_since_ >= term;
  if (session_ && has_lapsed) stop_acknowledging(now);
  if (session_ && !session_->acknowledging) {
    if (must_read_) return read(now);
    if (is_named()) return attempt(Takeover::standby, {}, now);
    // The write that names it may still be on its way.
    if (read_at_ - session_->ended < patience_for_standby) return read_every(retry_interval, now);
    forget_session();
  }

  if (fitness.fit && !stopping_ && (!attempt_ || now - sent_ >= retry_interval)) {
    if (may_be_first_start() && !fitness.has_run_before) return attempt(Takeover::first_start, {}, now);
    if (lease_ && lease_->holder.empty()) {
      if (lease_->handover) return attempt(Takeover::handover, *lease_->handover, now);
      if (!lease_->handover_fault.empty())
        notes_.warn("the handover in the Lease cannot be read: {}", lease_->handover_fault);
      return attempt(Takeover::slow, {}, now);
    }
    if (has_lapsed) return attempt(Takeover::slow, {}, now);
  }
  // A replica that is stopping waits only a moment to learn whether its attempt was stored.
  if (attempt_ && now - attempt_->sent > patience_for_standby && stopping_) attempt_.reset();
  if (attempt_ || stopping_) return read_every(retry_interval, now);
  return read_every(session_ ? standby_interval : follower_interval, now);
}

// Attempts on one version of the Lease are alike, and at most one is stored. So only the first one's time is kept.
Leadership::Step Leadership::attempt(Takeover way, Handover handover, Instant now) {
  const Lease before = lease_.value_or(Lease());
  if (!attempt_ || attempt_->way != way)
    attempt_ = {before.resource_version, way, std::move(handover), attempt_ ? attempt_->sent : now};
  // If we crash in turn, writes that the last leader allowed may still be in flight.
  return write({.resource_version = before.resource_version,
                .uid = before.uid,
                .holder = options_.identity,
                .duration = options_.lease_duration,
                .transitions = lease_ ? before.transitions + 1 : 0,
                .commit_window = commit_window()},
               now);
}

// The Lease is asked for more often than any watch, so it shows first that an outage is over.
void Leadership::on_answered(Instant now) {
  if (unanswered_since_ && now - *unanswered_since_ >= shortest_outage) trust_.retry_now();
  unanswered_since_.reset();
}

void Leadership::on_read(std::optional<Lease> lease, Instant now) {
  on_answered(now);
  read_took_ = now - read_at_;
  must_read_ = false;
  if (outage_grace_ == OutageGrace::running) outage_grace_ = OutageGrace::used;
  observe(std::move(lease), now);
  if (partition_ && partition_->version.empty() && lease_ && read_at_ >= partition_->since)
    partition_->version = lease_->resource_version;
  // The leader has said that it is cut off. The standby takes over only if its own read was quick. Otherwise the API
  // server is slow for both, and they would change places for ever.
  if (session_ && session_->checking_api_since && read_at_ >= *session_->checking_api_since) {
    if (now - *std::exchange(session_->checking_api_since, std::nullopt) <= quick_answer) stop_acknowledging(now);
  }
}

void Leadership::on_written(std::optional<Lease> lease, Instant now) {
  on_answered(now);
  read_took_ = std::min(read_took_, now - sent_);
  if (!lease) {
    must_read_ = true;
    return;
  }
  if (term_ && lease->holder.empty()) {
    if (lease->handover_text.empty())
      notes_.warn("released the Lease without a handover, so the next leader waits out the commit window");
    else
      notes_.info("handed over the Lease, and {} open reservations", ledger_.reservations().size());
    end_term(now);
  }
  lease->write_number = writes_;
  observe(std::move(lease), now);
}

void Leadership::on_marked(bool by_another, Instant now) {
  marked_ = true;
  if (!term_ || !std::exchange(term_->awaits_mark, false)) return;
  if (!by_another) {
    ++takeovers_[Takeover::first_start];
    ++wakeups_.role;
    return notes_.info("took the Lease, at allot's first start");
  }
  notes_.warn("the Lease was missing, though allot has run here before");
  wait_after_crash(options_.lease_duration, now);
}

void Leadership::on_failure(Instant now) {
  if (read_at_ > sent_) read_took_ = now - read_at_;
  must_read_ = true;
  // The holder may be cut off too, and a whole term after the outage spares the cluster a needless pause. The grace is
  // given once, or calls that fail now and then would keep a dead holder in place for ever.
  if (term_ || attempt_ || !is_cut_off(now) || outage_grace_ == OutageGrace::used) return;
  outage_grace_ = OutageGrace::running;
  lease_since_ = now;
}

void Leadership::observe(std::optional<Lease> lease, Instant now) {
  const auto version_of = [](const std::optional<Lease>& one) { return one ? one->resource_version : ""; };
  std::map<std::uint64_t, OpenWrite> ended_writes;
  if (version_of(lease) != version_of(lease_)) ended_writes.swap(open_writes_);
  if (version_of(lease) != version_of(lease_) || lease_since_ == Instant()) {
    lease_since_ = now;
    outage_grace_ = OutageGrace::unused;
  }
  // The Lease was deleted and made anew, perhaps by a late create of ours. The attempt was on the old Lease.
  if (lease && lease_ && lease->uid != lease_->uid) attempt_.reset();
  if ((lease ? lease->holder : "") != (lease_ ? lease_->holder : "")) ++wakeups_.role;
  lease_ = std::move(lease);
  ever_existed_ = ever_existed_ || lease_;

  const bool is_ours = lease_ && lease_->holder == options_.identity;
  if (is_ours && !term_) begin_term(now);
  if (!is_ours && term_) {
    if (!lease_)
      notes_.warn("lost the Lease, which was deleted");
    else if (term_->leaving)
      notes_.info("handed over the Lease, and {} open reservations", ledger_.reservations().size());
    else
      notes_.warn("lost the Lease to {}", address_in(lease_->holder));
    end_term(now);
  }
  if (attempt_ && version_of(lease_) != attempt_->base_version) attempt_.reset();
  if (session_ && (!lease_ || lease_->holder != session_->leader)) forget_session();
  if (const OpenWrite* stored = is_ours ? find_in(ended_writes, lease_->write_number) : nullptr)
    count_as_stored(*stored);
}

// While the Lease names this replica no other has led, so a renewal counts from when it was sent, however late it is
// known to be stored.
void Leadership::count_as_stored(const OpenWrite& stored) {
  term_->renewed = stored.sent;
  if (stored.gives_up_standby) {
    link_.reset();
    ++wakeups_.confirmations;
    ++wakeups_.news;
  }
  ++wakeups_.role;
}

// If no attempt explains why the Lease names this replica, the term begins as after a crash.
void Leadership::begin_term(Instant now) {
  Attempt won = std::exchange(attempt_, std::nullopt).value_or(Attempt{.sent = never_renewed});
  if (won.way == Takeover::standby && !session_) won.way = Takeover::slow;
  if (won.way != Takeover::standby) forget_session();
  session_.reset();
  term_ = {.began = now, .renewed = won.sent, .awaits_mark = won.way == Takeover::first_start, .leaving = stopping_};
  ++terms_;
  ++wakeups_.role;
  // The holder of a deleted Lease may go on reserving until its term ends.
  if (won.way == Takeover::slow)
    return wait_after_crash(won.base_version.empty() ? options_.lease_duration : Duration(), now);
  if (won.way == Takeover::first_start) {
    marked_ = false;
    return;
  }
  ++takeovers_[won.way];
  for (const Reservation& open : won.handover.reservations) ledger_.reserve(open);
  trust_.require_versions(won.handover.seen, now);
  notes_.info("took the Lease{}, and {} open reservations", won.way == Takeover::standby ? " as the standby" : "",
              ledger_.reservations().size());
}

void Leadership::wait_after_crash(Duration extra, Instant now) {
  const Duration wait = extra + commit_window();
  if (options_.after_crash == LeadershipOptions::AfterCrash::admit) {
    ++takeovers_[Takeover::admit];
    term_->guessing_until = now + wait;
    return notes_.warn(
        "took the Lease without a handover, and admits at once by --after-crash=admit: for {}s a quota can be passed "
        "by the writes that were in flight",
        in_seconds(wait));
  }
  ++takeovers_[Takeover::slow];
  term_->wait_ends = now + wait;
  notes_.warn(
      "took the Lease without a handover: writes under a quota get 429 for {}s, until those that the last leader "
      "allowed are stored or lost",
      in_seconds(wait));
}

void Leadership::end_term(Instant now) {
  term_.reset();
  link_.reset();
  lease_since_ = now;
  ledger_.drop_reservations();
  ++wakeups_.confirmations;
  ++wakeups_.news;
  ++wakeups_.role;
}

void Leadership::stand_down() {
  stopping_ = true;
  if (term_) term_->leaving = true;
  ++wakeups_.lease;
}

void Leadership::doubt_lease(Instant now) {
  if (term_ || must_read_ || now - read_at_ < hurried_interval) return;
  must_read_ = true;
  ++wakeups_.lease;
}

Role Leadership::role(Instant now) const {
  // No write can be allowed until the Lease is rid of a lost standby.
  const std::optional<Instant> lost = lost_since(link_, now);
  const bool is_stuck = lost && (is_cut_off(now) || now - *lost > patience_for_standby);
  // A leader stops well before anyone else may take the Lease.
  const bool may_reserve = term_ && !term_->leaving && !term_->wait_ends && !term_->awaits_mark &&
                           now < term_->renewed + Duration(options_.lease_duration) * 4 / 5 && !is_stuck &&
                           trust_.is_caught_up() && trust_.currency(now) != Trust::Currency::stale;
  return may_reserve ? Role::leader : leader_address(now).empty() ? Role::paused : Role::follower;
}

// A holder with this replica's address is an earlier process. A leader that has lost both the API server and its
// standby forwards to that standby, which has most likely taken over.
std::string Leadership::leader_address(Instant now) const {
  if (term_) return lost_since(link_, now) && is_cut_off(now) ? address_in(link_->standby()) : "";
  const std::string address = lease_ ? address_in(lease_->holder) : "";
  const bool is_taking_over = is_named() && !session_->acknowledging;
  return address == address_in(options_.identity) || is_taking_over ? "" : address;
}

bool Leadership::is_partitioned_from_leader(Instant now) const {
  return !term_ && partition_ && lease_ && lease_->holder == partition_->holder && !partition_->version.empty() &&
         partition_->version != lease_->resource_version && now - lease_since_ < Duration(lease_->duration) / 2;
}

bool Leadership::is_cut_off(Instant now) const {
  return unanswered_since_ && now - *unanswered_since_ >= cut_off_after;
}

}  // namespace allot
