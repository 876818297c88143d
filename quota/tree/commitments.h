#pragma once

#include <map>

#include "admission/base/time.h"
#include "admission/values/quantity.h"

namespace allot {

// The resource-seconds that some pods may still spend under one key before their deadlines end them.
class Commitments {
 public:
  // Each of these adds, or with `sign` -1 takes back.
  void add_waiting(const Quantity& seconds, int sign) { waiting_ += seconds * sign; }
  void add_in_flight(const Quantity& seconds, int sign) { in_flight_ += seconds * sign; }
  void add_running(const Quantity& rate, WallTime last_moment, int sign);
  void add(const Commitments& other, int sign);

  // Of stored pods. One that has outlived its deadline has nothing left.
  Quantity stored(WallTime now) const;
  const Quantity& in_flight() const { return in_flight_; }

 private:
  Quantity waiting_;  // Of pods that have not started.
  Quantity in_flight_;
  // What running pods use, by when they must have ended. The sums spare `stored` a walk over all of them.
  std::map<WallTime, Quantity> rate_by_end_;
  Quantity rate_;
  Quantity rate_times_end_;
};

}  // namespace allot
