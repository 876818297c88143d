#pragma once

#include "tenants.h"

namespace allot::simulation {

// An API server, the replicas of allot, and the tenants who write.
class Cluster : public World {
 public:
  Cluster(unsigned seed, const plain::Policy& policy, LeadershipOptions flags, Features features = {});

  // At an address that no live process has: a new one, or as a restarted container, that of a dead one.
  Process& start(bool reuses_address = false);
  void crash(Process& process, bool vanishes = false);
  void freeze(Process& process, Duration length);

  // Those that are alive and have had no SIGTERM.
  std::vector<Process*> running() const;
  // Each is null if there is none.
  Process* holder() const;
  Process* standby() const;
  std::uint64_t takeovers(Leadership::Takeover way) const;

  // Sends one write, and runs until it is answered.
  int write(const Tenants::Write& write);

  // Call these when faults have stopped. False if it takes too long until one replica leads, all are ready and no
  // reservation is left.
  bool come_to_rest();
  // At rest, each write that has room must be admitted, and each other one refused, at the first try. Returns what went
  // wrong in that or earlier, or nothing.
  std::string come_to_rest_and_fill();

  const plain::Policy policy;
  const LeadershipOptions flags;
  Tenants tenants;

 private:
  bool is_at_rest();

  std::vector<std::unique_ptr<Process>> processes_;
};

}  // namespace allot::simulation
