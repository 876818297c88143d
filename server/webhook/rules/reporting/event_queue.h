#pragma once

#include <array>
#include <deque>
#include <map>

#include "quota/view/alerts.h"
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
};

// As the core API takes it. `instance` is this replica.
std::string write_event(const ClusterEvent& event, std::string_view instance, WallTime now);

// The Events that wait to be written. However many are added, few come out, and none twice in a short time.
class EventQueue {
 public:
  static constexpr std::chrono::seconds spacing{1};
  static constexpr int burst = 10;
  static constexpr std::size_t max_waiting = 256;
  static constexpr std::size_t max_waiting_per_namespace = 8;

  // In audit mode Events land in `home`, where no tenant reads them.
  explicit EventQueue(std::string home) : home_(std::move(home)) {}

  void add_refusal(const Refusal& refusal, Instant now);
  void add_alert(const Quota& quota, const Alert& alert, Mode mode, Instant now);
  // A member's copy of an alert. There may be very many, so they wait for all others.
  void add_copy(ClusterEvent::Regarding applied, const Alert& alert, Instant now);

  std::optional<ClusterEvent> next(Instant now);

 private:
  void add(ClusterEvent event, std::deque<ClusterEvent>& queue, Duration quiet, Instant now);

  const std::string home_;
  std::array<std::deque<ClusterEvent>, 2> queues_;
  std::map<std::string, Instant> quiet_until_;
  Instant paid_until_;
};

}  // namespace allot
