#pragma once

#include "server/webhook/replica/election.h"
#include "server/webhook/replica/probes.h"
#include "server/webhook/replica/publisher.h"
#include "server/webhook/replica/settler.h"
#include "server/webhook/replica/usage_writer.h"

namespace allot {

// All the background work of one replica in a cluster. Shut its loops down before destroying it.
class Chores {
 public:
  // Nothing slow runs on `control`, so no list delays the Lease. The watches have `cache`, and all else `background`.
  struct Executors {
    Executor control;
    Executor cache;
    Executor background;
  };

  Chores(Live& live, ApiServer& server, const TlsIdentity& identity, const Replica::Options& options,
         const Executors& executors, std::function<bool()> is_trusted);

  // Await it on `control`.
  Task<> hand_over(Duration patience);

 private:
  Election election_;
  UsageWriter usage_writer_;
  Informers informers_;
  Settler settler_;
  Probes probes_;
  Publisher publisher_;
};

}  // namespace allot
