#pragma once

#include <atomic>
#include <chrono>

namespace allot {

// Keeps a trouble that clients can cause at will to one log line a minute. Thread-safe.
class Complaint {
 public:
  bool due() {
    const auto now = std::chrono::steady_clock::now();
    auto next = next_.load();
    return now >= next && next_.compare_exchange_strong(next, now + std::chrono::minutes(1));
  }

 private:
  std::atomic<std::chrono::steady_clock::time_point> next_;
};

}  // namespace allot
