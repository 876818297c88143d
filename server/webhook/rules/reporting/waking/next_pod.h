#pragma once

#include <algorithm>

#include "server/judge/judge.h"

namespace allot {

// The pod that a workload's controller would ask for next.
class NextPod {
 public:
  // The one that was refused in this review.
  explicit NextPod(const Review& refused);
  // The one that a forecast expects, with the claims that a StatefulSet must make first. Nothing if the template is not
  // known.
  static std::optional<NextPod> model(const ClusterFacts& facts, const Workload& workload);

  // Whether the quotas would admit that many such pods now, whoever enforces them. It reserves nothing.
  bool fits(Judge& judge, Instant now, std::int32_t copies = 1) const;
  // How many such pods get their room at once: one, or the whole group.
  std::int64_t at_once() const { return std::max(as<Pod>(pod_)->details->marks->group_size, 1); }

 private:
  NextPod() = default;

  ObjectPtr pod_;
  std::vector<ObjectPtr> claims_;
  std::string user_;
  std::string owner_;  // As Kind/name.
};

}  // namespace allot
