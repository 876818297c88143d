// The steps of server/webhook/replica/election.cpp.

#include "process.h"

namespace allot::simulation {

void Process::keep_lease(Duration backoff) {
  using Action = Leadership::Step::Action;
  const std::uint64_t seen = lease_.count;
  Leadership::Step step = replica_.next_lease_step(now());
  end_turn();
  if (step.action == Action::pause) return wait(lease_, seen, step.pause, [this] { keep_lease(0s); });

  Store& store = world_.store;
  const Action action = step.action;
  const Duration timeout = step.timeout;
  const bool is_renewal =
      store.lease && store.lease->holder == step.lease.holder && store.lease->standby == step.lease.standby;
  step.lease = with_handover_written(std::move(step.lease), now());
  const auto serve = [this, &store, step = std::move(step)]() -> std::any {
    if (step.action == Action::mark) return store.mark(identity_);
    return step.action == Action::read ? store.lease : store.write_lease(step.lease);
  };
  const Network::Call call{.from = this,
                           .to = &store,
                           .timeout = timeout,
                           .way = to_api,
                           .decisive = action != Action::read && !is_renewal,
                           .is_write = action != Action::read};
  const auto respond_with = [serve](const Network::Respond& respond) { respond(serve()); };
  world_.network.call(call, respond_with, [=, this](Network::Outcome outcome) {
    Leadership& leadership = replica_.leadership();
    std::optional<Lease> lease;
    if (const auto* stored = std::any_cast<std::optional<Lease>>(&outcome.reply); stored != nullptr && *stored)
      lease = with_handover_read(**stored, now());
    if (!outcome.reply.has_value())
      leadership.on_failure(now());
    else if (action == Action::mark)
      leadership.on_marked(std::any_cast<bool>(outcome.reply), now());
    else if (action == Action::read)
      leadership.on_read(std::move(lease), now());
    else
      leadership.on_written(std::move(lease), now());
    end_turn();
    if (outcome.reply.has_value() || (outcome.timed_out && action == Action::write)) return keep_lease(0s);
    const Duration pause = std::clamp<Duration>(2 * backoff, timing::first_lease_retry, timing::longest_lease_retry);
    wait(lease_, seen, world_.schedule.dice.between(pause / 2, pause), [this, pause] { keep_lease(pause); });
  });
}

void Process::poll_leader() {
  const std::uint64_t seen = role_.count;
  const auto poll = replica_.next_poll(now());
  if (!poll) return wait(role_, seen, timing::pause_without_leader, [this] { poll_leader(); });
  const auto serve = [text = write_poll(poll->second)](Process& leader, const Network::Respond& respond) {
    const Poll heard = read_poll(text);
    leader.replica_.on_poll(heard, leader.now());
    leader.answer_poll(heard, leader.now() + StandbyLink::heartbeat, respond);
  };
  ask_peer(poll->first, timing::poll_timeout, serve, [this, seen](Network::Outcome outcome) {
    if (const auto* text = std::any_cast<std::string>(&outcome.reply))
      return take_update(std::make_shared<Update>(read_update(*text, now())), seen);
    replica_.leadership().on_poll_failed(now());
    end_turn();
    wait(role_, seen, timing::offer_interval, [this] { poll_leader(); });
  });
}

void Process::take_update(const std::shared_ptr<Update>& update, std::uint64_t seen) {
  const auto& rest = update->news.reservations;
  const std::size_t before = rest.size();
  const bool has_more = replica_.leadership().on_update(*update, now());
  end_turn();
  after(world_.time_per_reservation * static_cast<int>(before - rest.size()), [=, this] {
    if (has_more) return take_update(update, seen);
    if (replica_.leadership().is_standby()) return poll_leader();
    wait(role_, seen, timing::offer_interval, [this] { poll_leader(); });
  });
}

void Process::check_silence() {
  after(replica_.leadership().check_silence(now()), [this] { check_silence(); });
  end_turn();
}

void Process::probe_standby() {
  const std::optional<std::string> standby = replica_.leadership().standby_to_probe(now());
  if (!standby) return after(timing::check_interval, [this] { probe_standby(); });
  const auto accept = [](Process&, const Network::Respond& respond) { respond(true); };
  ask_peer(address_in(*standby), timing::probe_timeout, accept, [=, this](const Network::Outcome& outcome) {
    if (!outcome.reply.has_value() && !outcome.timed_out) replica_.leadership().on_probe_refused(*standby, now());
    end_turn();
    after(timing::probe_timeout, [this] { probe_standby(); });
  });
}

void Process::answer_poll(const Poll& poll, Instant due, const Network::Respond& respond) {
  const std::optional<Update> update = replica_.leadership().update_for(poll, now() >= due, now());
  end_turn();
  if (update) return respond(write_update(*update, now()));
  wait(news_, news_.count, due - now(), [=, this] { answer_poll(poll, due, respond); });
}

}  // namespace allot::simulation
