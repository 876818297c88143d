#include "server/system/backoff.h"

#include <algorithm>
#include <random>

namespace allot {

std::chrono::milliseconds Backoff::next(std::chrono::seconds retry_after) {
  constexpr std::chrono::seconds longest_retry_after{60};
  std::random_device entropy;
  const std::chrono::milliseconds delay(std::uniform_int_distribution(step_.count() / 2, step_.count())(entropy));
  step_ = std::min(2 * step_, longest_);
  return std::min(retry_after, longest_retry_after) + delay;
}

}  // namespace allot
