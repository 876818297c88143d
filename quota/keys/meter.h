#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "admission/policy/quota_key.h"

namespace allot {

// One bit for each pool of a ClusterQuota, in its order.
using PoolSet = std::uint32_t;
inline constexpr PoolSet every_pool = ~PoolSet{0};

// A key, and what one quota in one cluster makes of it. `Metering::meter_for` fills in all but the key.
struct Meter {
  // Which of a pod's sums counts while it is being resized. A ClusterQuota charges the most that it can come to hold.
  enum class Sums : std::uint8_t { usual, largest, most };

  QuotaKey key;
  Sums sums = Sums::usual;
  PoolSet pool = 0;                         // Only what is charged to this pool counts. 0 for a key with no pool.
  std::vector<std::string> device_classes;  // ResourceClaims on these classes count too,
  std::vector<std::string> aliases;         // and so do requests under these other names for the same devices.

  bool applies_in(PoolSet pools) const { return pool == 0 || (pool & pools) != 0; }
  bool operator==(const Meter&) const = default;
};

}  // namespace allot
