#pragma once

#include "server/webhook/rules/reporting/applied_quota_queue.h"
#include "server/webhook/rules/reporting/status_queue.h"
#include "server/webhook/rules/reporting/waking/wake_queue.h"

namespace allot {

// All that the leader writes to the cluster, besides the Lease and its registration. It follows the judge's state,
// which must be empty at first.
class Reports {
 public:
  struct Options {
    std::string home;  // allot's own namespace.
    bool wakes = false;
  };

  Reports(Judge& judge, const Options& options);
  Reports(const Reports&) = delete;
  Reports& operator=(const Reports&) = delete;

  // Every replica tells it of each verdict, and of the time once the cache is in step with the cluster. `term` is 0
  // unless this replica leads.
  void on_verdict(const Review& review, const Verdict& verdict, WallTime wall);
  void tick(std::uint64_t term, Instant now);

  // A follower takes them for the leader, which adds them to its own.
  Refusals& refusals() { return refusals_; }

  StatusQueue& statuses() { return statuses_; }
  AppliedQuotaQueue& applied_quotas() { return applied_; }
  EventQueue& events() { return events_; }
  TeamDefaultsQueue& team_defaults() { return team_defaults_; }
  // Only if `is_waking`.
  WakeQueue& wakes() { return *wakes_; }
  bool is_waking() const { return wakes_.has_value(); }

 private:
  void follow(const ObjectPtr& before, const ObjectPtr& after);

  Judge& judge_;
  Refusals refusals_;
  std::set<std::string> active_;  // The namespaces that have written, or been refused, since the last tick.
  std::uint64_t term_ = 0;
  HeldRoom held_;
  EventQueue events_;
  TeamDefaultsQueue team_defaults_{judge_, events_};
  StatusQueue statuses_{judge_, held_, team_defaults_, events_};
  AppliedQuotaQueue applied_{judge_, held_, events_};
  std::optional<WakeQueue> wakes_;
};

}  // namespace allot
