#include "quota/tree/commitments.h"

namespace allot {

void Commitments::add_running(const Quantity& rate, WallTime last_moment, int sign) {
  const Quantity change = rate * sign;
  rate_ += change;
  rate_times_end_ += change * last_moment.time_since_epoch().count();
  if ((rate_by_end_[last_moment] += change).is_zero()) rate_by_end_.erase(last_moment);
}

void Commitments::add(const Commitments& other, int sign) {
  add_waiting(other.waiting_, sign);
  add_in_flight(other.in_flight_, sign);
  for (const auto& [end, rate] : other.rate_by_end_) add_running(rate, end, sign);
}

Quantity Commitments::stored(WallTime now) const {
  Quantity left = waiting_ + rate_times_end_ - rate_ * now.time_since_epoch().count();
  for (auto overdue = rate_by_end_.begin(); overdue != rate_by_end_.end() && overdue->first < now; ++overdue)
    left += overdue->second * (now - overdue->first).count();
  return left;
}

}  // namespace allot
