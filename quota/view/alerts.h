#pragma once

#include <string>
#include <vector>

#include "quota/view/quota_view.h"

namespace allot {

// Something about one key of a quota that its users should hear of.
struct Alert {
  std::string_view reason;  // OverLimit, NearlyFull, RaiseEnding or RaiseEnded.
  std::string key;
  std::string message;
};

inline constexpr double nearly_full = 0.9;
inline constexpr std::chrono::hours raise_notice{72};

// By stored usage. A raise is told of while its room is in use and its end is near, and again just after its end.
std::vector<Alert> alerts_of(const LevelView& level, WallTime now);

}  // namespace allot
