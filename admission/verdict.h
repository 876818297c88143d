#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace allot {

// A handler's answer, or the chain's. Handlers never block: what they cannot decide yet, they say what they need for.
struct Verdict {
  enum class Action {
    allow,
    deny,
    wait,       // Ask again soon. If time runs out, the denial stands.
    forward,    // Only the ledger's owner can say. If it cannot be reached, the denial stands.
    authorize,  // Ask again with the authorizer's answer. Without one, the denial stands.
  };

  Action action = Action::allow;
  int code = 200;
  std::string_view reason;
  // All that is wrong. The API server is told the first, as Kubernetes would tell it; `check` reports them all.
  std::vector<std::string> denials;
  std::vector<std::string> warnings;
  std::vector<std::string> audited;  // Denials that audit mode let pass.
  bool softened = false;             // Warn mode turned a denial into a warning.
  std::string_view handler;          // Who objected first. The chain sets it.

  static Verdict allow() { return {}; }
  static Verdict warn(std::vector<std::string> warnings) { return {.warnings = std::move(warnings)}; }

  // Each allows if there is nothing to deny.
  static Verdict deny(std::vector<std::string> denials, int code = 403, std::string_view reason = "Forbidden") {
    if (denials.empty()) return allow();
    return {.action = Action::deny, .code = code, .reason = reason, .denials = std::move(denials)};
  }
  static Verdict invalid(std::vector<std::string> denials) { return deny(std::move(denials), 422, "Invalid"); }

  // Clients retry a 429 unseen.
  static Verdict retry(std::string message, Action action = Action::deny) {
    return {.action = action, .code = 429, .reason = "TooManyRequests", .denials = {std::move(message)}};
  }

  bool allowed() const { return action == Action::allow; }
  std::optional<std::string> denial() const { return allowed() ? std::nullopt : std::optional(denials.front()); }
};

}  // namespace allot
