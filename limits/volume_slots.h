#pragma once

#include <set>
#include <span>

#include "admission/chain.h"
#include "limits/volumes.h"

namespace allot {

// A node attaches a limited number of volumes per driver. This follows `state`, which must outlive it, and knows
// which pods and attachments are on each node. Their claims are resolved when asked, so no copy can go stale.
class VolumeSlots {
 public:
  // No node attaches as many. Past this, a pod's or a node's volumes are not looked at.
  static constexpr std::size_t max_volumes = 1024;

  struct Usage {
    std::string driver;
    std::int64_t used = 0;
    std::int64_t limit = 0;
  };

  VolumeSlots(State& state, const HeldBackSlots& held_back);
  VolumeSlots(const VolumeSlots&) = delete;
  VolumeSlots& operator=(const VolumeSlots&) = delete;

  // A driver leaves the CSINode while its plugin restarts, and its last limit holds meanwhile.
  std::optional<std::int64_t> limit(std::string_view node, std::string_view driver) const;

  // For each driver that has a limit there and is in the CSINode or in use.
  std::vector<Usage> usage(std::string_view node) const;

  // The node whose slots `review` asks for, if any, and about how many volumes it takes to judge that.
  static std::string_view node_asked(const Review& review);
  std::size_t volumes_to_judge(const Review& review) const;

  // Denies a pod created with a nodeName. A denied binding makes the scheduler retry the same node for ever, so
  // bindings only warn unless `deny_bindings`. `pending` are the pods that were allowed there and are not stored yet.
  Verdict judge(const Review& review, std::span<const Pod* const> pending, bool deny_bindings) const;

 private:
  struct Users {
    std::set<const Object*> objects;
    std::size_t volumes = 0;
  };

  void follow_users(const ObjectPtr& old, const ObjectPtr& now);
  void follow_limits(const ObjectPtr& old, const ObjectPtr& now);
  // What the node's unfinished pods and its attachments use.
  Volumes in_use(std::string_view node) const;
  // A line for each driver that `pod` adds a volume to and so takes past its limit.
  std::vector<std::string> violations(const Pod& pod, std::string_view node, const Volumes& wanted,
                                      Volumes& used) const;

  const State& state_;
  const HeldBackSlots& held_back_;
  StringMap<Users> users_;                                                   // By node.
  StringMap<std::map<std::string, std::int64_t, std::less<>>> last_limits_;  // By node, of the drivers that have left.
};

}  // namespace allot
