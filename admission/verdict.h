#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "admission/policy/quota.h"
#include "admission/rule.h"
#include "admission/values/mode.h"

namespace allot {

// How `check` reports a finding.
enum class Severity { error, warning };

// What a workload needs of one limit.
struct Demand {
  std::uint64_t line = 0;  // Identifies the limit, for every workload under it.
  std::shared_ptr<const Quota> quota;
  std::string key;
  bool per_namespace = false;
  Quantity hard;
  Quantity need;      // The `hard` that would do, if no other workload were blocked.
  Quantity unmet;     // What the workload wants for good, and does not get.
  Quantity headroom;  // What the workload needs beyond that during a rollout.
  std::string label;  // Such as user=ann, if the limit is for one value of a label.
};

// One thing to tell.
struct Finding {
  struct Subject {
    std::string resource;
    std::string ns;
    std::string name;

    static Subject of(const Object& object) { return {object.resource, object.ns, object.name}; }
    auto operator<=>(const Subject&) const = default;
  };

  Rule rule = Rule::invalid;
  std::string message;  // Not escaped.
  Subject subject;      // Empty where the message is Kubernetes' own, which names none.
  QuotaRef quota;       // The one that binds, if any, and under which key.
  std::string key;
  Mode mode = Mode::enforce;            // That quota's own.
  Severity severity = Severity::error;  // Set by forecasts. In a Verdict, the list that holds a finding decides.
  std::vector<Demand> raise;  // The limits that the message advises raising. The limit that binds comes first.

  // With its subject, as the webhook says it.
  std::string text() const {
    return subject.name.empty() ? message : qualified_name(subject.ns, subject.name) + ": " + message;
  }
};

using Findings = std::vector<Finding>;

Findings findings(Rule rule, std::vector<std::string> messages, const Finding::Subject& subject = {});
std::vector<std::string> texts(const Findings& all);
void append(Findings& to, Findings from);

// A handler's answer, or the chain's. Handlers never block: what they cannot decide yet, they say what they need for.
struct Verdict {
  enum class Action {
    allow,
    deny,
    wait,       // Ask again soon. If time runs out, the denial stands.
    forward,    // Only the leader can say. If it cannot be reached, the denial stands.
    look_up,    // Ask again with whether the API server has an object of this name. Otherwise the denial stands.
    authorize,  // Ask again with the authorizer's answer about `question`. Without one, the denial stands.
  };

  Action action = Action::allow;
  int code = 200;
  std::string_view reason;
  // All that is wrong. The API server is told the first, as Kubernetes would tell it; `check` reports them all.
  Findings denials;
  Findings warnings;
  Findings let_pass;           // Denials that warn or audit mode let pass, each with that mode.
  std::string_view handler;    // Who objected first. The chain sets it.
  bool must_reserve = false;   // The write takes a node's volume slot, so it is reserved even under no quota.
  bool client_retries = true;  // Whether a 429 asks the client to send the write again.
  std::string question;        // The namespace whose shares the user must be able to update. Empty for ClusterQuotas.

  static Verdict allow() { return {}; }
  static Verdict warn(Findings warnings) { return {.warnings = std::move(warnings)}; }

  // Each allows if there is nothing to deny.
  static Verdict deny(Findings denials, int code = 403, std::string_view reason = "Forbidden") {
    if (denials.empty()) return allow();
    return {.action = Action::deny, .code = code, .reason = reason, .denials = std::move(denials)};
  }
  static Verdict invalid(Findings denials) { return deny(std::move(denials), 422, "Invalid"); }

  static Verdict retry(std::string message, Action action = Action::deny) {
    return {
        .action = action, .code = 429, .reason = "TooManyRequests", .denials = {{Rule::try_again, std::move(message)}}};
  }

  bool allowed() const { return action == Action::allow; }
  std::optional<std::string> denial() const { return allowed() ? std::nullopt : std::optional(denials.front().text()); }

  // What the client is warned of, and what only the audit log hears.
  std::vector<std::string> told() const;
  std::vector<std::string> audited() const;
};

}  // namespace allot
