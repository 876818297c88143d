#include "quota/charge/units.h"

#include <algorithm>
#include <boost/container/static_vector.hpp>

#include "admission/policy/quota.h"

namespace allot {

Quantity measure_unit(const Charge& charge, const Meter& unit, PoolSet pools) {
  boost::container::static_vector<Quantity, Quota::max_unit_terms> amounts;
  PoolSet priced = 0;
  PoolSet overlapping = 0;
  for (const Meter::Term& term : unit.terms) {
    amounts.push_back(charge.measure_one(term.meter, pools));
    if ((term.meter.pool & pools) == 0) continue;
    priced |= term.meter.pool;
    overlapping |= term.overlapping;
  }
  const auto sum_in = [&](PoolSet paid) {
    boost::container::static_vector<Quantity::Weighted, Quota::max_unit_terms> terms;
    for (std::size_t index = 0; index < amounts.size(); ++index)
      if (const Meter::Term& term = unit.terms[index]; term.meter.applies_in(paid))
        terms.push_back({&amounts[index], &term.weight, &term.per});
    return Quantity::weighted_sum({terms.data(), terms.size()});
  };
  if ((priced & overlapping) != 0) return sum_in(priced);

  // Only a pool under which the pod uses something can be dearer than none.
  PoolSet costly = 0;
  for (std::size_t index = 0; index < amounts.size(); ++index)
    if (amounts[index].is_positive()) costly |= unit.terms[index].meter.pool;
  if (costly == 0) return sum_in(0);
  Quantity dearest;
  for (PoolSet pool = 1; pool != 0; pool <<= 1)
    if ((costly & pool) != 0) dearest = std::max(dearest, sum_in(pool));
  return dearest;
}

}  // namespace allot
