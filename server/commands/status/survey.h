#pragma once

#include "server/commands/status/status.h"

namespace allot {

// What to show of all that is loaded.
struct Focus {
  std::string ns;  // Empty for all.
  bool ns_was_typed = false;
  std::vector<std::string> names;
  LabelSelector selector;
  std::set<QuotaRef> labelled;  // The quotas whose own labels the selector picks.
  std::size_t most_users = 5;
  std::string key;  // If set, its holders are ranked.
};

// Throws BadInput if a name is that of no quota.
Overview survey(const Judge& judge, const LoadedSource& loaded, const Focus& focus);

}  // namespace allot
