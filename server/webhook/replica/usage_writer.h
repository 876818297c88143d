#pragma once

#include <random>

#include "quota/ledger/record_schedule.h"
#include "server/kube/client.h"
#include "server/webhook/replica/live.h"

namespace allot {

// Reads UsageRecords, and as the leader writes them and deletes the expired ones. It does what RecordSchedule says.
class UsageWriter {
 public:
  UsageWriter(Live& live, ApiServer& server);

  void start(const Executor& executor);
  // Has a leader write each record once more. Await it on any executor, before the Lease is handed over.
  Task<> finish();

 private:
  using Visit = RecordSchedule::Visit;

  Task<std::optional<Duration>> visit_next();
  Task<std::vector<UsageMonth>> read(const Visit& visit);
  Task<> write(UsageMonth& month);
  Task<> remove(const std::vector<std::string>& names);
  Task<std::optional<Duration>> prune();

  Live& live_;
  Client client_;
  Signal wake_;
  std::random_device random_;
  Instant next_routine_write_;
  // These are guarded by the replica's lock.
  std::optional<RecordSchedule> schedule_;
  bool is_idle_ = true;
};

}  // namespace allot
