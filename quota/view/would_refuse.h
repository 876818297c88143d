#pragma once

#include <string>
#include <vector>

#include "admission/base/time.h"
#include "admission/json/writer.h"

namespace allot {

// One line of a status' summary of what warn or audit mode let pass.
struct WouldRefuse {
  std::string ns;
  std::string workload;
  std::string key;
  std::int64_t count = 0;
  WallTime last;
};

inline constexpr std::size_t max_would_refuse = 100;

// Whatever cannot be read is left out.
std::vector<WouldRefuse> read_would_refuse(const Field& status);
void write_json(JsonWriter& out, const WouldRefuse& entry);

// The sum of both, within the bound. The oldest entries of the namespace that has most go first.
std::vector<WouldRefuse> merge_would_refuse(std::vector<WouldRefuse> summary, const std::vector<WouldRefuse>& more);

}  // namespace allot
