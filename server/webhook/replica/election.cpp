#include "server/webhook/replica/election.h"

#include "server/https/socket.h"
#include "server/system/chore.h"
#include "server/system/loop.h"

namespace allot {
namespace {

using namespace std::chrono_literals;
using LeaseAction = Leadership::Step::Action;

}  // namespace

// One write of the Lease, which may outlast the step that made it.
struct Election::Write {
  Lease lease;
  std::optional<Lease> stored;
  std::exception_ptr failure;
  bool is_awaited = true;
  Signal done;
};

Election::Election(Live& live, ApiServer& server, const TlsIdentity& identity, const Replica::Options& options)
    : live_(live),
      identity_(options.leadership.identity),
      longest_write_(4 * timing::lease_timeout(options.leadership.lease_duration)),
      store_(server, options.home),
      peers_(identity) {}

void Election::start(const Executor& executor, std::function<bool()> is_trusted) {
  is_trusted_ = std::move(is_trusted);
  start_chore(executor, {.purpose = "keep the Lease",
                         .step = [this] { return keep_lease(); },
                         .backoff = Backoff(timing::first_lease_retry, timing::longest_lease_retry),
                         .wake = &live_.signals().lease});
  start_chore(
      executor,
      {.purpose = "hear from the leader", .step = [this] { return poll_leader(); }, .wake = &live_.signals().role});
  start_chore(executor, {.purpose = "probe the standby", .step = [this] { return probe_standby(); }});
  start_chore(executor, {.purpose = "listen for the leader", .step = [this] { return check_silence(); }});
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
    const std::optional<Lease> lease = co_await store_.get(step.timeout);
    live_.with([&](Replica& replica, Instant now) { replica.leadership().on_read(lease, now); });
  } else if (step.action == LeaseAction::write) {
    co_await write(step);
  } else if (step.action == LeaseAction::mark) {
    const bool by_another = co_await store_.mark(identity_, step.timeout);
    live_.with([&](Replica& replica, Instant now) { replica.leadership().on_marked(by_another, now); });
  }
}

// A slow write is not cancelled, since the API server would then abandon it, and no write would ever be stored.
Task<> Election::write(const Leadership::Step& step) {
  const auto call = std::make_shared<Write>();
  call->lease = step.lease;
  const Executor executor = co_await asio::this_coro::executor;
  spawn(executor, send(call));
  co_await call->done.wait(0, step.timeout);
  call->is_awaited = false;
  if (call->failure) std::rethrow_exception(call->failure);
  live_.with([&](Replica& replica, Instant now) {
    if (call->done.count() == 0) return replica.leadership().on_failure(now);
    replica.leadership().on_written(std::move(call->stored), now);
  });
}

Task<> Election::send(std::shared_ptr<Write> call) {
  try {
    call->stored = co_await store_.put(call->lease, longest_write_);
  } catch (const std::exception& error) {
    call->failure = std::current_exception();
    if (!call->is_awaited)
      log_trouble(log::Level::warn, root_cause(error), fmt::format("cannot keep the Lease: {}", error.what()));
  }
  call->done.notify();
}

Task<std::optional<Duration>> Election::poll_leader() {
  const auto poll = live_.with([](Replica& replica, Instant now) { return replica.next_poll(now); });
  if (!poll) co_return timing::pause_without_leader;
  std::optional<Update> update;
  try {
    const std::string body = write_poll(poll->second);
    const Reply reply = co_await peers_.post(poll->first, standby_path, body, timing::poll_timeout);
    if (reply.status != 200) throw NetworkError(fmt::format("HTTP {}", reply.status));
    update = read_update(reply.body, boot_now());
  } catch (const std::runtime_error& error) {
    log_trouble(log::Level::info, "leader " + poll->first,
                fmt::format("cannot reach the leader at {}: {}", poll->first, error.what()));
  }
  bool is_standby = false;
  const auto take_slice = [&](Replica& replica, Instant now) {
    if (!update) replica.leadership().on_poll_failed(now);
    const bool has_more = update && replica.leadership().on_update(*update, now);
    is_standby = replica.leadership().is_standby();
    return has_more;
  };
  while (live_.with(take_slice)) co_await let_others_in();
  co_return is_standby ? 0ms : timing::offer_interval;
}

Task<std::optional<Duration>> Election::check_silence() {
  co_return live_.with([](Replica& replica, Instant now) { return replica.leadership().check_silence(now); });
}

// A standby that is only slow has over a second. One whose process has died should not hold up writes for so long.
Task<std::optional<Duration>> Election::probe_standby() {
  const auto standby =
      live_.with([](Replica& replica, Instant now) { return replica.leadership().standby_to_probe(now); });
  if (!standby) co_return timing::check_interval;
  const HostPort address = parse_host_port(address_in(*standby));
  const bool is_dead = co_await refuses_connections(address, timing::probe_timeout);
  if (is_dead) live_.with([&](Replica& replica, Instant now) { replica.leadership().on_probe_refused(*standby, now); });
  co_return timing::probe_timeout;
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
