#pragma once

#include <chrono>
#include <stop_token>

namespace allot {

// When the work for one call must end.
struct CallBudget {
  std::chrono::steady_clock::time_point deadline;
  std::stop_token stop;
};

}  // namespace allot
