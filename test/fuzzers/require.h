#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "admission/base/time.h"

namespace allot {

// Each target defines this. Bad input may throw BadInput; anything else that escapes is a finding.
void fuzz(std::string_view input);

inline constexpr WallTime fuzz_time{std::chrono::seconds(1'800'000'000)};

inline void require(bool holds, const char* rule) {
  if (holds) return;
  std::fprintf(stderr, "broken rule: %s\n", rule);
  std::abort();
}

}  // namespace allot
