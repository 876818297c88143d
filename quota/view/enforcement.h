#pragma once

#include <optional>
#include <string>
#include <vector>

#include "admission/kinds/cluster/namespace.h"
#include "admission/values/mode.h"

namespace allot {

// What allot's ValidatingWebhookConfiguration says about new pods.
struct Registration {
  enum class Is { unknown, missing, present };

  Is is = Is::unknown;
  LabelSelector namespaces;
  std::vector<std::string> exempt_prefixes;
  bool fails_open = false;
  std::string edit;  // A sentence, if a selector lets a tenant escape by a label.

  bool exempts(const Namespace& ns) const;
  bool operator==(const Registration&) const = default;
};

// `guarded` are the labels, besides a namespace's name, that no tenant may change. Throws BadInput.
Registration read_registration(const Field& configuration, const std::vector<std::string>& guarded);

// All that decides whether a quota is enforced, besides the quota and its members.
struct Surroundings {
  Mode mode = Mode::enforce;
  Registration registration;
  std::string home;  // allot's own namespace.
  Uid home_uid;
  std::uint64_t revision = 0;  // Rises when any of that, or the cache's coverage, changes.
  std::uint64_t node_changes = 0;
};

struct Enforcement {
  std::string_view reason = "AllKeysEnforced";
  std::string message;
  std::string mode;  // That of its members, or "mixed".
  std::vector<std::string> exempt;

  bool is_whole() const { return reason == "AllKeysEnforced"; }
};

// `members` are Namespaces, or null where the object is absent. `gaps` are its keys that bind no one, with the reasons.
Enforcement judge_enforcement(const Surroundings& surroundings, Mode own_mode, const std::vector<ObjectPtr>& members,
                              const std::vector<std::string>& gaps);

}  // namespace allot
