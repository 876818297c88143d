#pragma once

#include <map>
#include <set>

#include "quota/ledger/ledger.h"
#include "quota/view/quota_view.h"

namespace allot {

// Finds the levels whose room stays held by writes in flight. An ordinary write is stored within milliseconds, and to
// report its room as held would only cost a second write of each status.
class HeldRoom {
 public:
  static constexpr std::chrono::seconds lasting{2};

  // Looks at a bounded number of reservations. After the last, it returns the namespaces that hold more or fewer
  // lasting ones than in the round before.
  std::vector<std::string> look_on(const Ledger& ledger, Instant now);

  bool is_held(const Quota& level) const { return !levels_.empty() && levels_.contains(level.ref()); }
  // Clears `in_flight`, unless the level's room stays held.
  void hide_passing(LevelView& level) const;

 private:
  using Counts = std::map<std::string, std::size_t>;

  std::set<QuotaRef> levels_;
  Counts counts_;
  // Of the round under way.
  std::set<QuotaRef> next_levels_;
  Counts next_counts_;
  ObjectPtr last_;
};

}  // namespace allot
