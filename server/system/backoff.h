#pragma once

#include <chrono>

namespace allot {

// Delays that double after each failure. Jitter keeps replicas from retrying in step.
class Backoff {
 public:
  explicit Backoff(std::chrono::milliseconds first = std::chrono::milliseconds(200),
                   std::chrono::milliseconds longest = std::chrono::seconds(5))
      : first_(first), longest_(longest), step_(first) {}

  // Between half the current step and all of it, on top of what the server asked for.
  std::chrono::milliseconds next(std::chrono::seconds retry_after = {});
  void reset() { step_ = first_; }

 private:
  std::chrono::milliseconds first_, longest_, step_;
};

}  // namespace allot
