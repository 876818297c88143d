#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "admission/review.h"
#include "admission/state.h"
#include "admission/verdict.h"

namespace allot {

// What becomes of a denial, from the strictest.
enum class Mode { enforce, warn, audit };

inline constexpr std::string_view own_label_prefix = "allot.dev/";
inline constexpr std::string_view mode_label = "allot.dev/mode";

std::optional<Mode> parse_mode(std::string_view text);

// The mode that a namespace's label names, else `otherwise`.
Mode mode_of(const State& state, std::string_view ns, Mode otherwise);

// What this process may do about a write that needs a reservation.
enum class Role {
  alone,     // There is no API server: an allowed write is stored at once, so nothing is reserved.
  owner,     // It holds the Lease, and reserves.
  follower,  // Another replica does.
  paused,    // No one does just now.
};

// What a handler knows besides the review and the state.
struct Context {
  Instant now;
  Mode mode = Mode::enforce;
  Role role = Role::alone;
  bool synced = true;                           // False until the cache has listed every kind that quotas need.
  std::optional<bool> may_edit_cluster_quotas;  // The authorizer's answer about the user, once asked.
};

struct Handler {
  std::string_view name;
  std::function<Verdict(const Review&, const Context&)> judge;
};

// Asks each handler in turn. The first objection ends the chain and keeps the warnings so far. In warn and audit
// mode nothing ends it, and denials become warnings or audit entries.
Verdict run_chain(const std::vector<Handler>& handlers, const Review& review, const Context& context);

}  // namespace allot
