#pragma once

#include <string>
#include <vector>

#include "server/webhook/rules/registration/entry.h"
#include "server/webhook/rules/registration/needs.h"

namespace allot {

// What the installation says about its entries.
struct EntrySettings {
  // By mode, a write fails closed if it would be refused for passing a limit. `fail` takes every mode as enforce.
  enum class FailurePolicy { by_mode, fail, ignore };

  Mode mode = Mode::enforce;
  FailurePolicy failure_policy = FailurePolicy::by_mode;
  LabelSelector trial;  // Only these namespaces are reviewed.
  std::vector<std::string> exempt_namespaces;
  std::vector<std::string> exempt_prefixes;
  std::vector<std::string> exempt_users;
  std::vector<std::string> exempt_groups;

  bool exempts(std::string_view ns) const;
};

// Quotas that count different kinds get entries of their own, up to this many sets. Further kinds share one set.
inline constexpr std::size_t max_entry_sets = 8;
// Where the selectors would weigh more, they ask only whether a namespace has a label, and not for its value.
inline constexpr std::size_t max_entry_selector_bytes = 512 << 10;

// The entries that these policies need. A write meets at most one. It meets one that fails closed only if a quota that
// enforces could refuse it.
std::vector<WebhookEntry> plan_entries(const EntrySettings& settings, const PolicyNeeds& needs);

}  // namespace allot
