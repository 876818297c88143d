#pragma once

#include <optional>
#include <set>
#include <string>

#include "admission/state.h"
#include "quota/charge/limited.h"
#include "quota/keys/meter.h"

namespace allot {

struct QuotaSettings {
  // False leaves ResourceQuota to the API server's plugin, except before a ClusterQuota is reserved.
  bool enforce_resource_quota = true;
  std::vector<LimitedResource> limited;
  // If set, the only resources besides pods, services and claims whose writes reach allot.
  std::optional<std::set<std::string, std::less<>>> counted;
  // Labels of a namespace that only an administrator may change, besides those of allot.dev/.
  std::vector<std::string> guarded_labels;

  std::size_t max_reservations_per_name = 16;
  std::size_t max_reservations_per_namespace = 5'000;
  // Past this many in all, a namespace may have only the assured number.
  std::size_t max_reservations = 50'000;
  std::size_t assured_reservations = 100;

  bool is_sent(std::string_view resource) const;
};

// Whether a key of a quota is counted. This is the one answer, for the webhook, the commands, statuses and metrics.
struct Counting {
  enum class Is { counted, pending, not_counted };

  Is is = Is::counted;
  std::string reason;  // Why it is not counted. For one that is, what it misses.

  bool counted() const { return is == Is::counted; }
};
Counting counting_of(const State& state, const QuotaSettings& settings, const Meter& meter);

// Why writes to a resource pass whatever a quota says, or nothing if they do not.
std::optional<std::string> why_uncounted(const State& state, const QuotaSettings& settings, std::string_view resource);

}  // namespace allot
