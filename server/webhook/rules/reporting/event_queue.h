#pragma once

#include <map>

#include "quota/view/alerts.h"
#include "server/webhook/rules/reporting/fair_queue.h"
#include "server/webhook/rules/reporting/refusals.h"

namespace allot {

struct ClusterEvent {
  struct Regarding {
    std::string kind;
    std::string ns;
    std::string name;
    Uid uid;
  };

  std::string ns;  // Where it lands.
  Regarding regarding;
  std::string_view reason;
  std::string key;
  std::string message;

  // Equal for two Events of which the second would tell nothing new.
  std::string id() const;
};

// As the core API takes it. `instance` is this replica.
std::string write_event(const ClusterEvent& event, std::string_view instance, WallTime now);

// The Events that wait to be written. However many are added, few come out, and none twice in a short time.
class EventQueue {
 public:
  static constexpr std::chrono::seconds spacing{1};
  static constexpr int burst = 10;
  // Past the first of these, a namespace may still have one Event waiting.
  static constexpr std::size_t max_waiting_per_team = 256;
  static constexpr std::size_t max_waiting_per_namespace = 8;

  // In audit mode Events land in `home`, where no tenant reads them.
  explicit EventQueue(std::string home) : home_(std::move(home)) {}

  // `team` is as in Party.
  void add_refusal(const Refusal& refusal, const std::string& team, Instant now);
  void add_alert(const Quota& quota, const Alert& alert, Mode mode, const std::string& team, Instant now);
  // An alert for one member namespace. There may be very many, so they wait in the background.
  void add_copy(ClusterEvent::Regarding regarding, const Alert& alert, const std::string& team, Instant now);

  // Call `on_done` for each. An Event that cannot be written is dropped.
  std::optional<ClusterEvent> next(Instant now);
  Instant next_at() const { return queue_.next_at(); }
  void on_done(const ClusterEvent& event, const WriteResult& result, Instant now);

 private:
  struct Waiting {
    ClusterEvent event;
    std::string team;
  };

  void add(ClusterEvent event, Party party, Duration quiet, Instant now);

  const std::string home_;
  FairQueue<std::string> queue_{spacing, burst};
  StringMap<Waiting> waiting_;  // By id, as the queue is.
  StringMap<std::size_t> waiting_in_team_;
  std::map<std::pair<std::string, std::string>, std::size_t> waiting_in_namespace_;  // By team and namespace.
  StringMap<Instant> quiet_until_;
};

}  // namespace allot
