#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "admission/chain.h"
#include "quota/ledger.h"
#include "quota/limited.h"

namespace allot {

struct QuotaSettings {
  // False leaves ResourceQuota to the API server's plugin, except before a ClusterQuota is reserved.
  bool enforce_resource_quota = true;
  std::vector<LimitedResource> limited;
  // If set, the only resources besides pods, services and claims whose writes reach allot.
  std::optional<std::set<std::string, std::less<>>> counted;
  std::size_t max_reservations = 50'000;

  bool is_sent(std::string_view resource) const;
};

// Why a key of a quota binds no one, or nothing if it is enforced.
std::optional<std::string> why_unenforced(const State& state, const QuotaSettings& settings, const Meter& meter);

// Checks a write against every quota that matches it and, as the owner, reserves its room: for all, or for none.
Verdict judge_quota(const State& state, Ledger& ledger, const QuotaSettings& settings, const Review& review,
                    const Context& context);

}  // namespace allot
