#pragma once

#include "server/kube/client.h"
#include "server/webhook/replica/live.h"

namespace allot {

// As the leader, writes what the queues say is due: statuses, AppliedQuotas and Events. No review waits for any of it.
class Publisher {
 public:
  Publisher(Live& live, ApiServer& server, std::string identity)
      : live_(live), client_(server), identity_(std::move(identity)) {}

  void start(const Executor& executor);

 private:
  Task<std::optional<Duration>> write_status();
  Task<std::optional<Duration>> write_applied_quota();
  Task<> list_applied_quotas();
  Task<std::optional<Duration>> write_event();

  Live& live_;
  Client client_;
  const std::string identity_;
  std::uint64_t listed_term_ = 0;
  Instant listed_at_;
};

}  // namespace allot
