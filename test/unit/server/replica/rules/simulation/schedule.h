#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "dice.h"

namespace allot::simulation {

using namespace std::chrono_literals;
using Callback = std::function<void()>;

// Something that runs code, unless it is frozen or dead.
struct Runner {
  bool alive = true;
  Instant frozen_until;
};

// The one clock of a simulation, what is due when, and its one source of chance.
class Schedule {
 public:
  explicit Schedule(unsigned seed) : dice(seed) {}

  Instant now() const { return now_; }

  // `runner` is null for what happens in any case.
  void after(Duration delay, const Runner* runner, Callback callback) {
    due_.push_back({now_ + std::max(delay, Duration()), ++count_, runner, std::move(callback)});
    std::push_heap(due_.begin(), due_.end());
  }

  // False if the time ran out first. The condition is looked at every 10 ms in which anything happens.
  bool run_until(const std::function<bool()>& is_done, Duration limit) {
    for (const Instant end = now_ + limit; !is_done();) {
      if (now_ >= end) return false;
      run_for(std::min(end, std::max(now_ + 10ms, due_.empty() ? end : due_.front().at)) - now_);
    }
    return true;
  }

  void run_for(Duration length) {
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

  template <class... Args>
  void tell(fmt::format_string<Args...> format, Args&&... args) {
    if (story == nullptr) return;
    *story +=
        fmt::format("{:8.4f} {}\n", in_seconds(now_ - Instant()), fmt::format(format, std::forward<Args>(args)...));
  }

  sample::Dice dice;
  std::string* story = nullptr;  // If set, it gets a line for all that is worth telling.

 private:
  struct Due {
    Instant at;
    std::uint64_t order;
    const Runner* runner;
    Callback callback;

    bool operator<(const Due& other) const { return at != other.at ? at > other.at : order > other.order; }
  };

  Instant now_;
  std::uint64_t count_ = 0;
  std::vector<Due> due_;
};

}  // namespace allot::simulation
