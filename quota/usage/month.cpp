#include "quota/usage/month.h"

#include <algorithm>
#include <cmath>

#include "admission/base/string_map.h"

namespace allot {

Milli to_milli(const Quantity& amount) {
  // Far past any cluster, and low enough that no sum of such amounts passes 128 bits.
  constexpr Milli most = 1e30;
  return std::round(std::clamp(amount.to_milli_double(), -most, most));
}

RowKey RowKey::from(const View& view) {
  const auto& [its_share, its_namespace, its_resource] = view;
  return {shared_name(its_share), shared_name(its_namespace), shared_name(its_resource)};
}

void Cell::add(const Cell& other) {
  seconds += other.seconds;
  peak = std::max(peak, other.peak);
}

Cell UsageRow::total() const {
  Cell sum;
  for (const Cell& cell : cells) sum.add(cell);
  return sum;
}

Milli UsageMonth::charged_since(const RowKey::View& key, WallTime since) const {
  Milli sum = 0;
  if (const UsageRow* row = find_in(rows, key))
    for (std::size_t day = 0; day < row->cells.size(); ++day)
      if (start + std::chrono::days(day) >= since) sum += row->cells[day].seconds;
  for (const Surcharge& surcharge : surcharges)
    if (surcharge.time >= since && RowKey::View(surcharge.key) == key) sum += surcharge.seconds;
  return sum;
}

}  // namespace allot
