#include "server/replica/election.h"

#include <random>

#include "server/system/clock.h"
#include "server/system/log.h"

namespace allot {
namespace {

using namespace std::chrono_literals;

// A cache that has not reached the last owner's version by then lists anew.
constexpr Duration catch_up_patience = 1s;

std::string process_id() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

std::optional<Handover> handover_in(const Lease& lease) {
  if (!lease.holder.empty() || lease.handover.empty()) return std::nullopt;
  try {
    return read_handover(lease.handover, boot_now());
  } catch (const BadInput& error) {
    log::warn("the handover in the Lease cannot be read: {}", error.what());
    return std::nullopt;
  }
}

}  // namespace

Election::Election(Live& live, ElectionOptions options)
    : live_(live),
      options_(std::move(options)),
      identity_(options_.address + "_" + process_id()),
      store_(options_.ns, std::max(std::chrono::milliseconds(options_.lease_duration) / 3, 1000ms)) {}

Duration Election::step(Client& client) {
  if (holding_) return hold(client);
  try {
    return follow(client);
  } catch (const ApiError&) {
    // The holder may be just as cut off. Giving it a whole term after an outage spares the cluster a needless pause.
    seen_since_ = boot_now();
    throw;
  }
}

Duration Election::follow(Client& client) {
  observe(store_.get(client));
  const bool is_free = seen_ ? seen_->holder.empty() || seen_->holder == identity_ : !ever_existed_;
  // A holder's clock is not ours, so its term runs from when we saw its last renewal.
  const Duration term_left = seen_since_ + (seen_ ? seen_->duration : options_.lease_duration) - boot_now();
  if (!is_free && term_left > 0s) {
    store_.watch(client, std::min(std::chrono::ceil<std::chrono::seconds>(term_left), 15s),
                 [&](const std::optional<Lease>& lease) {
                   observe(lease);
                   return lease && !lease->holder.empty();
                 });
    return 10ms;
  }
  std::unique_lock lock(live_.mutex);
  live_.tenure.owner_address.clear();
  const bool is_fit = !live_.unfit() && !standing_down_;
  lock.unlock();
  if (is_fit) acquire(client);
  return holding_ ? 0ms : 100ms;
}

void Election::observe(const std::optional<Lease>& lease) {
  if ((lease ? lease->resource_version : "") != (seen_ ? seen_->resource_version : "")) seen_since_ = boot_now();
  seen_ = lease;
  ever_existed_ = ever_existed_ || lease;
  // A holder with our own address is an earlier process, to which nothing can be forwarded.
  const std::string address = lease ? lease->holder_address() : "";
  const std::scoped_lock lock(live_.mutex);
  live_.tenure.owner_address = address == options_.address ? "" : address;
}

void Election::acquire(Client& client) {
  const Lease before = seen_.value_or(Lease());
  const std::optional<Handover> handover = handover_in(before);
  // If we crash in turn, writes that the last owner allowed may still be in flight.
  const Duration window = std::max(options_.commit_window, before.commit_window);
  const Instant sent = boot_now();
  const auto stored = store_.put(client, {.resource_version = before.resource_version,
                                          .holder = identity_,
                                          .duration = options_.lease_duration,
                                          .transitions = seen_ ? before.transitions + 1 : 0,
                                          .commit_window = window});
  if (!stored) return;
  const bool must_wait = ever_existed_ && !handover;
  observe(stored);
  holding_ = true;
  renewal_sent_ = sent;
  take_over(handover, must_wait ? std::optional(window) : std::nullopt);
  if (must_wait) {
    log::warn(
        "took the Lease without a handover: writes under a quota get 429 for {}s, until those that the last "
        "owner allowed are stored or lost",
        in_seconds(window));
  } else {
    log::info("took the Lease, and {} open reservations", handover ? handover->reservations.size() : 0);
  }
}

void Election::take_over(const std::optional<Handover>& handover, std::optional<Duration> wait) {
  const std::scoped_lock lock(live_.mutex);
  const Instant now = boot_now();
  if (wait) wait_ends_ = now + *wait;
  live_.tenure.owns_from = wait ? Instant::max() : now;
  if (handover) {
    for (const Reservation& open : handover->reservations)
      live_.judge.ledger.reserve(open.object, open.old_version, open.made);
    for (const auto& [resource, version] : handover->seen) {
      Watch* watch = find_in(live_.watches, resource);
      if (watch == nullptr) continue;
      watch->must_reach = version;
      watch->must_reach_since = now;
    }
  }
  live_.reassess(now);
}

Duration Election::hold(Client& client) {
  std::unique_lock lock(live_.mutex);
  // Ownership runs from when the renewal was sent, and ends well before anyone else may take the Lease.
  live_.tenure.owns_until = renewal_sent_ + Duration(options_.lease_duration) * 4 / 5;
  const Instant now = boot_now();
  catch_up(now);
  const bool is_fit = !live_.unfit();
  lock.unlock();
  if (!is_fit) {
    hand_over(client);
    return 0ms;
  }
  if (now - renewal_sent_ < Duration(options_.lease_duration) / 5) return 50ms;
  const auto renew = [&](Lease& lease) {
    if (!wait_ends_ && now - seen_since_ > lease.commit_window) lease.commit_window = options_.commit_window;
  };
  if (write(client, renew)) renewal_sent_ = now;
  return 0ms;
}

void Election::catch_up(Instant now) {
  const bool wait_is_over = wait_ends_ && now >= *wait_ends_;
  for (auto& [resource, watch] : live_.watches) {
    const bool lags = watch.reached < watch.must_reach && now - watch.must_reach_since > catch_up_patience &&
                      watch.must_list_after < watch.must_reach_since;
    if (wait_is_over || lags) watch.require_list(now);
  }
  if (!wait_is_over) return;
  live_.reassess(now);
  live_.tenure.owns_from = now;
  wait_ends_.reset();
  log::info("the commit window is over: listing again, then reserving");
}

// False if the Lease is no longer ours. While it still names us no one else has owned the ledger, however long we
// were cut off, so a renewal that comes late costs no pause.
bool Election::write(Client& client, const std::function<void(Lease&)>& edit) {
  for (std::optional<Lease> lease = seen_; lease && lease->holder == identity_; lease = store_.get(client)) {
    edit(*lease);
    if (auto stored = store_.put(client, *lease)) {
      seen_ = std::move(stored);
      return true;
    }
  }
  log::warn("lost the Lease: another replica has taken it, or it was deleted");
  let_go();
  return false;
}

void Election::hand_over(Client& client) {
  if (!holding_) return;
  std::unique_lock lock(live_.mutex);
  // The release may be stored without our hearing of it, so only a new renewal can make us the owner again.
  live_.tenure.owns_until = renewal_sent_ = Instant() - options_.lease_duration;
  Handover handover{.reservations = live_.judge.ledger.made_before(Instant::max())};
  bool knows_all = !wait_ends_;
  for (const auto& [resource, watch] : live_.watches) {
    // Without the list that follows a crash, no version is known to cover the last owner's writes.
    if (watch.essential && watch.needs_list()) knows_all = false;
    handover.seen[resource] = watch.needs_list() && watch.listed ? std::numeric_limits<ResourceVersion>::max()
                                                                 : std::max(watch.newest, watch.must_reach);
  }
  lock.unlock();
  std::string text = knows_all ? write_handover(handover, boot_now()) : "";
  if (text.size() > max_handover_bytes) text.clear();

  const bool released = write(client, [&](Lease& lease) {
    lease.holder.clear();
    lease.handover = text;
  });
  if (!released) return;
  if (text.empty())
    log::warn("released the Lease without a handover, so the next owner waits out the commit window");
  else
    log::info("handed over the Lease, and {} open reservations", handover.reservations.size());
  let_go();
}

void Election::let_go() {
  holding_ = false;
  wait_ends_.reset();
  seen_since_ = boot_now();
  const std::scoped_lock lock(live_.mutex);
  live_.tenure = {};
  live_.judge.ledger.drop_reservations();
}

}  // namespace allot
