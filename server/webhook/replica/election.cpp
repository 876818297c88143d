#include "server/webhook/replica/election.h"

#include "server/system/chore.h"

namespace allot {
namespace {

using namespace std::chrono_literals;
using LeaseAction = Leadership::Step::Action;

}  // namespace

Election::Election(Live& live, ApiServer& server, const TlsIdentity& identity, const Replica::Options& options)
    : live_(live),
      identity_(options.leadership.identity),
      store_(server, options.home, timing::lease_timeout(options.leadership.lease_duration)),
      peers_(identity) {}

void Election::start(const Executor& executor, std::function<bool()> is_trusted) {
  is_trusted_ = std::move(is_trusted);
  start_chore(executor, {.purpose = "keep the Lease",
                         .step = [this] { return keep_lease(); },
                         .backoff = Backoff(timing::lease_retries.first, timing::lease_retries.longest),
                         .wake = &live_.signals().lease});
  start_chore(
      executor,
      {.purpose = "hear from the leader", .step = [this] { return poll_leader(); }, .wake = &live_.signals().role});
}

Task<std::optional<Duration>> Election::keep_lease() {
  if (!is_trusted_()) co_return 50ms;
  const Leadership::Step step = live_.with([](Replica& replica, Instant now) { return replica.next_lease_step(now); });
  try {
    co_await carry_out(step);
  } catch (const std::exception&) {
    live_.with([](Replica& replica, Instant now) { replica.leadership().on_failure(now); });
    throw;
  }
  co_return step.pause;
}

Task<> Election::carry_out(const Leadership::Step& step) {
  if (step.action == LeaseAction::read) {
    const std::optional<Lease> lease = co_await store_.get();
    live_.with([&](Replica& replica, Instant now) { replica.leadership().on_read(lease, now); });
  } else if (step.action == LeaseAction::write) {
    const std::optional<Lease> lease = co_await store_.put(step.lease);
    live_.with([&](Replica& replica, Instant now) { replica.leadership().on_written(lease, now); });
  } else if (step.action == LeaseAction::mark) {
    const bool by_another = co_await store_.mark(identity_);
    live_.with([&](Replica& replica, Instant now) { replica.leadership().on_marked(by_another, now); });
  }
}

Task<std::optional<Duration>> Election::poll_leader() {
  const auto poll = live_.with([](Replica& replica, Instant now) { return replica.next_poll(now); });
  if (!poll) co_return timing::pause_without_leader;
  std::optional<Update> update;
  try {
    const std::string body = write_poll(poll->second);
    const Reply reply = co_await peers_.post(poll->first, standby_path, body, StandbyLink::silence);
    if (reply.status != 200) throw NetworkError(fmt::format("HTTP {}", reply.status));
    update = read_update(reply.body, boot_now());
  } catch (const std::runtime_error& error) {
    log_trouble(log::Level::info, "leader " + poll->first,
                fmt::format("cannot reach the leader at {}: {}", poll->first, error.what()));
  }
  const bool is_standby = live_.with([&](Replica& replica, Instant now) {
    if (update)
      replica.leadership().on_update(*update, now);
    else
      replica.leadership().on_poll_failed(now);
    return replica.leadership().is_standby();
  });
  co_return is_standby ? 0ms : timing::offer_interval;
}

Task<> Election::hand_over(Duration patience) {
  const Instant deadline = boot_now() + patience;
  live_.with([](Replica& replica, Instant) { replica.leadership().stand_down(); });
  while (!live_.with([](Replica& replica, Instant) { return replica.leadership().has_stood_down(); })) {
    if (boot_now() < deadline) {
      co_await sleep_for(10ms);
      continue;
    }
    if (live_.with([](Replica& replica, Instant) { return replica.leadership().term_number() != 0; }))
      log::warn("cannot hand over the Lease, so the next leader may have to wait as after a crash");
    co_return;
  }
}

Task<std::string> answer_poll(Live& live, std::string_view body) {
  const Poll poll = read_poll(body);
  const Instant due = boot_now() + StandbyLink::heartbeat;
  Signal& news = live.signals().news;
  for (bool is_first = true;; is_first = false) {
    const std::uint64_t seen = news.count();
    const std::optional<Update> update = live.with([&](Replica& replica, Instant now) {
      if (is_first) replica.on_poll(poll, now);
      return replica.leadership().update_for(poll, now >= due, now);
    });
    if (update) co_return write_update(*update, boot_now());
    co_await news.wait(seen, due - boot_now());
  }
}

}  // namespace allot
