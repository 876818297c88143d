#pragma once

#include "quota/view/quota_view.h"
#include "quota/view/would_refuse.h"

namespace allot {

// One entry of `perLabel`, by its fullest values.
struct CapView {
  bool is_of_pods = true;
  std::string label;
  ResourceList hard;  // For a value with no override.
  std::vector<ValueView> largest;
  LineView::Basis basis = LineView::Basis::counted;
};

// What a quota's status says. Whoever may write a status may write anything, so it decides no verdict of the webhook.
struct StoredStatus {
  struct Condition {
    std::string type;
    std::string status;
    std::string reason;
    std::string message;
    std::optional<WallTime> since;
  };

  std::string fault;        // Why it cannot be read. The rest is then empty.
  bool is_current = false;  // An older spec may have had other members or scopes.
  LevelView level;          // A line that it gives no usage for is `at_least` 0.
  std::vector<Condition> conditions;
  std::string mode;
  std::string exempt;
  std::string writer_namespace;
  Uid writer_namespace_uid;
  std::vector<WouldRefuse> would_refuse;
  std::vector<CapView> caps;

  const Condition* condition(std::string_view type) const;
  // Null if it gives none.
  const Quantity* used(std::string_view key) const;
};

// The one reader of `Quota::status`. It also reads a level of an AppliedQuota, which stands there for a hidden quota.
StoredStatus read_status(const Quota& quota);

}  // namespace allot
