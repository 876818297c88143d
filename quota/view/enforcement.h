#pragma once

#include <array>
#include <set>
#include <string>
#include <vector>

#include "admission/kinds/cluster/namespace.h"
#include "admission/values/mode.h"

namespace allot {

// What allot's ValidatingWebhookConfiguration, as it is stored, says about the writes that reach allot.
struct Registration {
  // The labels that allot's own entries select by. allot guards them all.
  static constexpr std::string_view selected_labels_annotation = "allot.dev/selected-labels";

  enum class Is { unknown, missing, present };  // It is missing too if no entry sends new pods.
  // From the weakest.
  enum class Reach { not_sent, fails_open, fails_closed };

  struct Entry {
    LabelSelector namespaces;
    std::set<std::pair<std::string, std::string>> creates;  // Group and plural, either of which may be "*".
    bool fails_open = false;
    bool sends_pod_deletes = false;

    bool sends_creates_of(std::string_view resource) const;
    bool operator==(const Entry&) const = default;
  };

  Is is = Is::unknown;
  std::vector<Entry> entries;
  std::vector<std::string> exempt_prefixes;
  std::string edit;  // A sentence, if a selector lets a tenant escape by a label.

  Reach reach(const Namespace& ns, std::string_view resource) const;
  bool sends_pod_deletes(const Namespace& ns) const;
  bool exempts(const Namespace& ns) const;
  bool operator==(const Registration&) const = default;
};

// `guarded` are the labels, besides a namespace's name, that no tenant may change. Throws BadInput.
Registration read_registration(const Field& configuration, std::vector<std::string> guarded);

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
  // The reasons of the condition Enforced. Of several flaws, the first is given.
  static constexpr std::string_view whole = "AllKeysEnforced";
  static constexpr auto flaws =
      std::to_array<std::string_view>({"WebhookMissing", "KeysNotEnforced", "NoMembers", "MembersExempt",
                                       "NotRegistered", "FailsOpen", "WebhookEdited", "AuditMode", "WarnMode"});

  std::string_view reason = whole;
  std::string message;
  std::string mode;  // That of its members, or "mixed".
  std::vector<std::string> exempt;

  bool is_whole() const { return reason == whole; }
};

// `members` are Namespaces, or null where the object is absent. `gaps` are its keys that bind no one, with the reasons.
// `resources` are those whose objects its keys count. A budget in hours must also see the deletes of pods.
Enforcement judge_enforcement(const Surroundings& surroundings, Mode own_mode, const std::vector<ObjectPtr>& members,
                              const std::vector<std::string>& gaps, const std::set<std::string>& resources = {"pods"},
                              bool has_hours = false);

}  // namespace allot
