#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "admission/base/shared.h"
#include "admission/values/quantity.h"
#include "quota/usage/calendar.h"

namespace allot {

// Thousandths of a core, a byte or an object, or of a resource-second. Pods ask for whole thousandths, so sums are
// exact up to 2^53, which a million cores do not reach in three months.
using Milli = double;
Milli to_milli(const Quantity& amount);

inline constexpr Milli milli_per_unit = 1000;
inline constexpr Milli milli_seconds_per_hour = 3600 * milli_per_unit;

// Whose use of what: one key of a level, or of one member of that level.
struct RowKey {
  using View = std::tuple<std::string_view, std::string_view, std::string_view>;
  struct Order {
    using is_transparent = void;  // NOLINT(readability-identifier-naming): the standard library names this.
    // Levels come first, and the rows of one member stand together.
    bool operator()(const View& left, const View& right) const {
      const auto& [left_share, left_ns, left_resource] = left;
      const auto& [right_share, right_ns, right_resource] = right;
      return std::tie(left_ns, left_share, left_resource) < std::tie(right_ns, right_share, right_resource);
    }
  };

  SharedName share;     // As namespace/name. Empty for the ClusterQuota itself.
  SharedName ns;        // Empty for the level as a whole.
  SharedName resource;  // The key, in the spelling of QuotaKey::meaning.

  static RowKey from(const View& view);
  operator View() const { return {*share, *ns, *resource}; }  // Implicit, so that a map finds a key by its view.
  bool is_level() const { return ns->empty(); }
  bool operator==(const RowKey&) const = default;
};
template <class Value>
using ByRow = std::map<RowKey, Value, RowKey::Order>;

// What was used in one day or month.
struct Cell {
  Milli seconds = 0;
  Milli peak = 0;

  void add(const Cell& other);
  bool operator==(const Cell&) const = default;
};

struct UsageRow {
  std::optional<Milli> hard;  // The level's, when the row was last written.
  std::vector<Cell> cells;    // For a level, one for each day from the first. For a member, one for the month.

  Cell total() const;
  bool operator==(const UsageRow&) const = default;
};

// All that pods could spend of one budget after a record was written, in case no later record is.
struct Promise {
  Milli committed = 0;     // Resource-seconds that the pods which were admitted had left.
  Milli rate = 0;          // What those pods use together, started or not.
  Milli lease = 0;         // Resource-seconds that the leader could still commit.
  bool is_bounded = true;  // Every pod needs a deadline, so `committed` leaves out none.
  bool operator==(const Promise&) const = default;
};

// Resource-seconds that a budget is charged since they may have been spent while no replica ran.
struct Surcharge {
  RowKey key;
  WallTime time;
  Milli seconds = 0;
  bool operator==(const Surcharge&) const = default;
};

// What one ClusterQuota used in one month: the content of a UsageRecord and its parts.
struct UsageMonth {
  std::string quota;
  WallTime start;
  Interval counted;
  std::vector<Interval> gaps;  // No replica ran, so objects that were gone afterwards are missing.
  ByRow<UsageRow> rows;
  ByRow<Promise> promises;
  std::vector<Surcharge> surcharges;

  std::string resource_version;    // Of the stored record. Empty if there is none.
  std::vector<std::string> parts;  // The names of the further records that hold its rows.

  Interval whole() const { return period_around(Period::month, start); }
  // What a level's budget is charged in this month for the days from `since` on.
  Milli charged_since(const RowKey::View& key, WallTime since) const;
};

}  // namespace allot
