#pragma once

#include <functional>
#include <map>
#include <span>

#include "admission/review.h"
#include "admission/state.h"
#include "admission/verdict.h"

namespace allot {

// The mode that a namespace's label names, else `otherwise`.
Mode mode_of(const State& state, std::string_view ns, Mode otherwise);

// What this process may do about a write that needs a reservation.
enum class Role {
  alone,     // There is no API server: an allowed write is stored at once, so nothing is reserved.
  leader,    // It holds the Lease, and reserves.
  follower,  // Another replica does.
  paused,    // No one does just now.
};

// What the authorizer has said about the user of a review.
struct Rights {
  std::optional<bool> may_edit_cluster_quotas;
  std::map<std::string, bool, std::less<>> may_edit_shares;  // By namespace.
};

// What a handler knows besides the review and the state.
struct Context {
  Instant now;
  Mode mode = Mode::enforce;
  Role role = Role::alone;
  bool synced = true;  // False while it is not known which quotas bind the write.
  Rights rights;
  std::optional<bool> name_is_taken;  // What the API server has said about the name of a create.
  bool thorough = false;              // For `check`: no denial ends the chain, and no mode softens one.
  bool must_reserve = false;          // An earlier handler has asked for that.
};

struct Handler {
  std::string_view name;
  std::function<Verdict(const Review&, const Context&)> judge;
};

// Asks each handler in turn, and adds what it says to `outcome`. The first objection ends the chain and keeps the
// warnings so far. In warn and audit mode nothing ends it, and denials are let pass.
void run_chain(std::span<const Handler> handlers, const Review& review, Context& context, Verdict& outcome);

}  // namespace allot
