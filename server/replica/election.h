#pragma once

#include <atomic>
#include <optional>
#include <string>

#include "quota/handover.h"
#include "server/replica/lease.h"
#include "server/replica/live.h"

namespace allot {

struct ElectionOptions {
  std::string ns;
  std::string address;  // Where the other replicas reach this one.
  std::chrono::seconds lease_duration{10};
  Duration commit_window{};
};

// Decides, through the Lease, which replica owns the ledger, and keeps `live.tenure` true. Only one thread at a time
// may call `step` and `hand_over`, without the lock.
class Election {
 public:
  static constexpr std::size_t max_handover_bytes = 128 << 10;

  Election(Live& live, ElectionOptions options);

  // A chore's step.
  Duration step(Client& client);

  // From now on, take no Lease that is not held already. From any thread.
  void stand_down() { standing_down_ = true; }

  // If this replica holds the Lease: stops reserving, and releases it with the open reservations inside.
  void hand_over(Client& client);

 private:
  Duration follow(Client& client);
  void observe(const std::optional<Lease>& lease);
  void acquire(Client& client);
  void take_over(const std::optional<Handover>& handover, std::optional<Duration> wait);
  Duration hold(Client& client);
  void catch_up(Instant now);
  bool write(Client& client, const std::function<void(Lease&)>& edit);
  void let_go();

  Live& live_;
  const ElectionOptions options_;
  const std::string identity_;
  const LeaseStore store_;
  std::atomic<bool> standing_down_ = false;

  std::optional<Lease> seen_;  // The Lease as last seen, which is nothing if it is absent.
  Instant seen_since_;
  bool ever_existed_ = false;

  bool holding_ = false;
  Instant renewal_sent_;
  std::optional<Instant> wait_ends_;  // While the last owner's writes may still be in flight.
};

}  // namespace allot
