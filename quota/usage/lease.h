#pragma once

#include <algorithm>
#include <cmath>

#include "quota/usage/month.h"

namespace allot {

// The resource-seconds that the leader may commit under one budget before it stores another record. That record says
// how large the lease is, so whoever starts after the loss of all replicas knows the most that can have been admitted.
class HoursLease {
 public:
  bool covers(Milli seconds) const { return drawn_ + seconds <= limit_; }
  void draw(Milli seconds) { drawn_ += seconds; }
  // A pod is waiting for this much.
  void ask_for(Milli seconds) { wanted_ = std::max(wanted_, seconds); }
  bool needs_renewal() const { return wanted_ > 0 || (limit_ - drawn_) * 2 < size_; }

  // Returns the size to write into a record: a twentieth of the budget, or twice the recent demand. That record may be
  // stored without the leader learning so, so a smaller lease binds at once, and a larger one only after `confirm`.
  Milli propose(Milli budget) {
    constexpr Milli least_part = 20;
    size_ = std::min(budget, std::max(std::ceil(budget / least_part), 2 * (drawn_ + wanted_)));
    limit_ = std::min(limit_ - drawn_, size_);
    drawn_ = 0;
    wanted_ = 0;
    return size_;
  }
  void confirm() { limit_ = size_; }

 private:
  Milli drawn_ = 0;  // Since the last proposal.
  Milli limit_ = 0;
  Milli size_ = 0;
  Milli wanted_ = 0;
};

}  // namespace allot
