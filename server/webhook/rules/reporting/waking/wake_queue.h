#pragma once

#include <tuple>

#include "server/webhook/rules/reporting/fair_queue.h"
#include "server/webhook/rules/reporting/refusals.h"
#include "server/webhook/rules/reporting/waking/next_pod.h"
#include "server/webhook/rules/reporting/waking/pod_counts.h"

namespace allot {

// One write to a workload's status. It is a copy, and needs no lock.
struct WakeJob {
  enum class Does { wake, remove_condition };

  Does does;
  std::shared_ptr<const Workload> workload;

  // A strategic merge patch.
  std::string patch(WallTime now) const;
};

// Workloads whose next pod allot has not seen, and must work out. `run` needs no lock.
struct ModelJob {
  std::unique_ptr<Excerpt> excerpt;
  std::vector<std::pair<std::shared_ptr<const Workload>, std::optional<NextPod>>> workloads;

  void run();
};

// A controller whose pod was refused backs off for up to 1,000 s, and any change of its object makes it try again. This
// decides whose object to change: that of a workload which lacks pods, was refused for room, and whose next pod fits.
//
// Every replica keeps the list of workloads that lack pods. The leader goes through each team's part of that list again
// and again, the longest waiting first, and asks the quotas in a dry run.
class WakeQueue {
 public:
  static constexpr std::chrono::milliseconds spacing{50};  // Between any two writes.
  static constexpr int burst = 10;
  // A workload that has lacked a pod for less long is still being served by its controller.
  static constexpr std::chrono::milliseconds settling{500};
  // For so long, the room that a woken workload is about to take is promised to no other.
  static constexpr std::chrono::milliseconds promise_lasts{2500};
  // A controller that is still at work would write the condition back.
  static constexpr std::chrono::seconds condition_lasts{3};

  // It follows the judge's state, which must be empty.
  explicit WakeQueue(Judge& judge);
  WakeQueue(const WakeQueue&) = delete;
  WakeQueue& operator=(const WakeQueue&) = delete;

  // `term` is 0 unless this replica leads.
  void tick(std::uint64_t term, Instant now);
  // This replica has refused a pod for room.
  void on_refused(const Review& review);
  // Any replica has.
  void add_refusal(const Refusal& refusal);

  // Does a bounded amount of work. Call `on_done` for each job.
  std::optional<WakeJob> next(Instant now);
  Instant next_at() const { return std::min(writes_.next_at(), passes_.next_at()); }
  void on_done(const WakeJob& job, const WriteResult& result, Instant now);

  std::optional<ModelJob> next_to_model(Instant now);
  void on_modelled(ModelJob job);

  // How many workloads this replica has woken, by kind.
  const std::map<std::string, std::uint64_t>& woken() const { return woken_; }

 private:
  using Key = std::tuple<std::string, std::string, std::string>;  // Namespace, name and resource.
  // Since when it waits. Of those that waited before this replica started, the one written longest ago comes first.
  using Place = std::tuple<Instant, ResourceVersion, Key>;
  // A team, or for the namespaces under no ClusterQuota an empty name and one namespace.
  using LineKey = std::pair<std::string, std::string>;

  // What a namespace could add at one time.
  struct FreeRoom {
    std::vector<Quantity> amounts;
    ResourceVersion reported = 0;  // The newest ResourceQuota, if the API server's plugin goes by their statuses.

    bool has_grown_since(const FreeRoom& earlier) const;
  };
  struct Waiter {
    // It is presumed of one that lacked pods when this replica began to lead.
    enum class Refused { no, presumably, yes };

    std::shared_ptr<const Workload> workload;
    std::int64_t lacking = 0;
    Place place;
    std::optional<LineKey> line;  // Nothing while it settles.
    Refused refused = Refused::no;
    std::uint64_t seen_in_term = 0;
    std::optional<NextPod> pod;
    Instant model_at = Instant::min();  // When to work out `pod` again. Never, if a review showed it.
    // After a wake that brought no pod, the next needs more room than that one had, and comes ever later.
    std::optional<FreeRoom> room_at_wake;
    Duration backoff{};
    Instant not_before = Instant::min();

    void forget_last_wake();
  };
  struct Line {
    std::set<Place> waiting;
    std::optional<Place> last_seen;  // In the pass under way.
    bool is_serving = false;
  };

  static Key key_of(const Object& object) { return {object.ns, object.name, object.resource}; }
  Party party_of(const Key& key) const { return Party::of_namespace(judge_.ledger.totals(), std::get<0>(key)); }

  void follow(const ObjectPtr& before, const ObjectPtr& after);
  void on_count(const PodCounts::News& news);
  void leave_line(Waiter& waiter);
  void line_up_settled(Instant now);
  std::optional<Instant> go_on_with_pass(Line& line, Instant now);
  bool is_ready(const Key& key, Waiter& waiter, Instant now);
  bool fits_beside_promises(const Waiter& waiter, Instant now);
  FreeRoom free_room(const std::string& ns) const;
  std::optional<WakeJob> make_job(const Key& key, WakeJob::Does does, Instant now);
  void remove_condition_later(const Key& key);

  Judge& judge_;
  PodCounts counts_;
  Instant ticked_at_ = Instant::min();
  std::uint64_t term_ = 0;
  Instant term_began_;
  std::map<Key, Waiter> waiters_;
  std::set<Place> settling_;
  std::map<LineKey, Line> lines_;
  std::map<Key, Instant> promises_;  // Until when.
  std::set<Key> with_condition_;
  FairQueue<LineKey> passes_{std::chrono::milliseconds(2)};
  FairQueue<Key> to_model_;
  FairQueue<std::pair<Key, WakeJob::Does>> writes_{spacing, burst};
  std::map<std::string, std::uint64_t> woken_{{"DaemonSet", 0}, {"Job", 0}, {"ReplicaSet", 0}, {"StatefulSet", 0}};
};

}  // namespace allot
