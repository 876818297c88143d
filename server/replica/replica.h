#pragma once

#include <memory>
#include <thread>
#include <vector>

#include "server/replica/counted_kinds.h"
#include "server/replica/election.h"
#include "server/replica/informer.h"

namespace allot {

// All the background work of one replica in a cluster.
class Replica {
 public:
  // `probe_plugin` is `--resource-quota auto`.
  Replica(Live& live, ApiServer& server, const ElectionOptions& options, bool probe_plugin);
  ~Replica();

  void stand_down() { election_.stand_down(); }

  // Releases the Lease if it is ours, and goes on following whoever takes it.
  void hand_over();

 private:
  std::jthread start_election();

  Live& live_;
  ApiServer& server_;
  Election election_;
  CountedKinds counted_;
  std::vector<std::unique_ptr<Informer>> informers_;
  std::vector<std::jthread> chores_;
  std::jthread electing_;
};

}  // namespace allot
