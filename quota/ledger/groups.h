#pragma once

#include <functional>
#include <map>
#include <set>
#include <unordered_map>

#include "quota/ledger/reservations.h"

namespace allot {

// The pods that are admitted all or none: those of one namespace with the annotation allot.dev/group-size, and with the
// same label allot.dev/group or else the same owner. All that is known of a group follows from its stored pods and from
// reservations, so every replica comes to the same answer.
class Groups {
 public:
  // Room is kept for this long after the creation of a group's newest pod.
  static constexpr std::chrono::minutes patience{5};

  // The pods that a group lacks, each like its largest. A charge has no copies if it lacks none.
  struct Lack {
    Charge stored;  // By its stored pods.
    Charge all;     // With those in flight.

    bool operator==(const Lack&) const = default;
  };
  // What the create of one more pod would do.
  struct Change {
    Lack before;
    Lack after;
  };
  // Told that the lack of a group in the namespace has changed.
  using Observer = std::function<void(const std::string& ns, const Change& change)>;

  // Which group of its namespace a pod is in, if any.
  static std::optional<std::string> id_of(const Object& object, const Charge& charge);

  // Adds (`sign` 1) or takes back (-1) one name: its stored object, if any, and its reservations.
  void follow(const Object* stored, Reservations::OfName held, int sign, WallTime now);
  // Either may be null, or no Job.
  void follow_job(const Object* before, const Object* after);
  // Works out the lack of each group that has changed, or whose patience has ended.
  void restate(WallTime now, const Observer& observer);

  // Nothing for a pod that is in no group.
  std::optional<Change> change_by(const Object& object, const Charge& charge, WallTime now) const;

  // Calls `visit(const std::string& id, const Lack&)`.
  void for_each_in(std::string_view ns, auto visit) const {
    for (auto at = groups_.lower_bound({std::string(ns), ""}); at != groups_.end() && at->first.first == ns; ++at)
      visit(at->first.second, at->second.lack);
  }

 private:
  using Key = std::pair<std::string, std::string>;
  struct LivePod {
    PodCharge charge;
    WallTime created;
    std::int32_t copies = 1;
  };
  using LivePods = std::map<std::string, LivePod>;  // By name.
  struct Group {
    LivePods stored;
    LivePods in_flight;
    std::multiset<WallTime> ends;  // Of its finished pods.
    Lack lack;
    WallTime kept_until;
  };

  Lack lack_of(const Key& key, const Group& group, const LivePods& extra, WallTime now) const;
  Charge lacking_pods(const Key& key, const Group& group, const std::vector<const LivePod*>& live, WallTime now) const;

  std::map<Key, Group> groups_;
  std::set<Key> changed_;
  std::set<std::pair<WallTime, Key>> expiries_;
  std::unordered_map<Uid, std::int32_t> completions_left_;  // Of each Job that has a number of them.
};

}  // namespace allot
