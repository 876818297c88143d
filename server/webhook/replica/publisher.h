#pragma once

#include "server/kube/client.h"
#include "server/webhook/replica/live.h"

namespace allot {

// As the leader, writes what the queues of Reports say is due. No review waits for any of it.
class Publisher {
 public:
  Publisher(Live& live, ApiServer& server, std::string identity)
      : live_(live), client_(server), identity_(std::move(identity)) {}

  void start(const Executor& executor);

 private:
  using Pause = Task<std::optional<Duration>>;

  // The writes of one queue.
  template <class Queue>
  struct Lane {
    std::string purpose;  // Trouble is logged as "cannot <purpose>: <cause>".
    Queue& (Reports::*queue)();
    int under_way = 0;
    Instant not_before;  // The API server has asked for a pause.
    Signal finished;
  };

  template <class Queue>
  void start_lane(Lane<Queue>& lane);
  template <class Queue>
  Pause start_next_write(Lane<Queue>& lane);
  template <class Queue, class Job>
  Task<> write(Lane<Queue>& lane, Job job);

  // Each gives nothing if no write is needed after all.
  Task<std::optional<ApiRequest>> request_for(StatusJob& job);
  Task<std::optional<ApiRequest>> request_for(const AppliedJob& job);
  Task<std::optional<ApiRequest>> request_for(const ClusterEvent& event);
  Task<std::optional<ApiRequest>> request_for(const WakeJob& job);
  Task<std::optional<ApiRequest>> request_for(const TeamDefaultsJob& job);

  Pause list_or_write_applied_quotas();
  Task<> list_applied_quotas();
  Pause model_pods();

  Live& live_;
  Client client_;
  const std::string identity_;
  std::optional<Executor> executor_;
  Lane<StatusQueue> statuses_{"write a quota's status", &Reports::statuses};
  Lane<AppliedQuotaQueue> applied_{"write AppliedQuotas", &Reports::applied_quotas};
  Lane<EventQueue> events_{"write an Event", &Reports::events};
  Lane<TeamDefaultsQueue> team_defaults_{"write a team's LimitRange", &Reports::team_defaults};
  Lane<WakeQueue> wakes_{"wake a workload", &Reports::wakes};
  std::uint64_t listed_term_ = 0;
  Instant listed_at_;
};

}  // namespace allot
