#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "server/system/timer.h"

namespace allot {

// Wakes the coroutines that wait for something, on any thread. Take `count` before looking at what is awaited, and no
// change is missed.
class Signal {
 public:
  std::uint64_t count() const { return count_; }
  void notify();

  // Until `count` is no longer `seen`, or for that long.
  Task<> wait(std::uint64_t seen, Duration at_most);

 private:
  std::atomic<std::uint64_t> count_ = 0;
  std::mutex mutex_;
  std::vector<std::pair<Executor, std::weak_ptr<Timer>>> waiters_;
};

}  // namespace allot
