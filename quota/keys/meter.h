#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "admission/policy/quota_key.h"
#include "admission/values/quantity.h"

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

  // A unit is the sum of its terms. Its key has the resource of the first.
  struct Term;
  std::vector<Term> terms;

  // Whether only pods use anything under it, but for ResourceClaims on the same devices.
  bool is_for_pods() const;
  bool applies_in(PoolSet pools) const { return pool == 0 || (pool & pools) != 0; }
  bool operator==(const Meter& other) const;
};

struct Meter::Term {
  Meter meter;
  Quantity weight;
  Quantity per;
  PoolSet overlapping = 0;  // The other pools that a node of this term's pool may be in too.
};

inline bool Meter::operator==(const Meter& other) const {
  const auto own = [](const Meter& one) {
    return std::tie(one.key, one.sums, one.pool, one.device_classes, one.aliases);
  };
  const auto is_same_term = [&](const Term& left, const Term& right) {
    return own(left.meter) == own(right.meter) && left.weight == right.weight && left.per == right.per;
  };
  return own(*this) == own(other) && std::ranges::equal(terms, other.terms, is_same_term);
}

inline bool Meter::is_for_pods() const {
  return key.resource == "pods" &&
         std::all_of(terms.begin(), terms.end(), [](const Term& term) { return term.meter.key.resource == "pods"; });
}

}  // namespace allot
