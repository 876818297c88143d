#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "admission/objects/pod.h"
#include "admission/review.h"
#include "admission/state.h"
#include "admission/verdict.h"

namespace allot {

// Volume handles by CSI driver.
using Volumes = std::map<std::string, std::set<std::string>, std::less<>>;

// A node attaches a limited number of volumes per driver. This follows `state`, which must outlive it, and knows
// which pods and attachments are on each node. Their claims are resolved when asked, so no copy can go stale.
class VolumeSlots {
 public:
  explicit VolumeSlots(State& state);
  VolumeSlots(const VolumeSlots&) = delete;
  VolumeSlots& operator=(const VolumeSlots&) = delete;

  // From the CSINode, else from the Node's allocatable, else none.
  std::optional<std::int64_t> limit(std::string_view node, std::string_view driver) const;

  // What the node's unfinished pods and its attachments use.
  Volumes in_use(std::string_view node) const;

  // What `pod` would use on `node`.
  Volumes wanted(const Pod& pod, std::string_view node) const;

  // The driver under which a claim counts before it has a volume. Empty if it does not count.
  std::string driver_of_class(std::string_view storage_class, std::string_view node) const;

  // A line for each driver that `pod` adds a volume to and so takes past its limit.
  std::vector<std::string> violations(const Pod& pod, std::string_view node) const;

  // Denies a pod created with a nodeName. A denied binding makes the scheduler retry the same node for ever, so
  // bindings only warn unless `deny_bindings`.
  Verdict judge(const Review& review, bool deny_bindings) const;

 private:
  void add_volumes(const Pod& pod, std::string_view node, Volumes& volumes) const;
  std::optional<Disk> disk_of(const Pod& pod, const PodVolume& volume, std::string_view node) const;
  bool counts_in_tree(std::string_view driver, std::string_view node) const;

  const State& state_;
  StringMap<std::set<const Object*>> users_;  // By node.
};

}  // namespace allot
