#include "schedule.h"

#include <algorithm>

namespace allot::simulation {

void Schedule::after(Duration delay, const Runner* runner, Callback callback) {
  due_.push_back({now_ + std::max(delay, Duration()), ++count_, runner, std::move(callback)});
  std::push_heap(due_.begin(), due_.end());
}

void Schedule::run_for(Duration length) {
  const Instant end = now_ + length;
  while (!due_.empty() && due_.front().at <= end) {
    std::pop_heap(due_.begin(), due_.end());
    Due next = std::move(due_.back());
    due_.pop_back();
    now_ = next.at;
    // What piled up during a freeze comes in any order.
    if (next.runner != nullptr && next.runner->alive && now_ < next.runner->frozen_until)
      after(next.runner->frozen_until - now_ + dice.between(0us, 500us), next.runner, std::move(next.callback));
    else if (next.runner == nullptr || next.runner->alive)
      next.callback();
  }
  now_ = end;
}

bool Schedule::run_until(const std::function<bool()>& is_done, Duration limit) {
  for (const Instant end = now_ + limit; !is_done(); run_for(std::min<Duration>(end - now_, 50ms)))
    if (now_ >= end) return false;
  return true;
}

}  // namespace allot::simulation
