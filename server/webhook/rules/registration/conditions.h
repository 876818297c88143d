#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "server/webhook/rules/registration/entry.h"

// The conditions of allot's entries, in CEL. One that is about a single resource lets the writes of all others through,
// so that one entry can have several. Text from a policy gets into them only if it is a valid label.
namespace allot::conditions {

using Condition = WebhookEntry::Condition;

// With more labels in use than this, a change of any label is sent.
inline constexpr std::size_t max_labels = 64;

Condition user_is_not_exempt(std::vector<std::string> users, const std::vector<std::string>& groups);
Condition namespace_is_not_exempt(const std::vector<std::string>& prefixes);

// Leaves out the writes of a counted resource that can take no room, such as the removal of a finalizer, and those
// that the cluster needs in every namespace. Nothing if each of its creates is sent, and no update.
std::optional<Condition> write_can_take_room(std::string_view resource, const std::set<std::string>& pod_labels);
Condition pod_delete_sets_grace();
Condition share_changes();

// The conditions on writes of Namespaces.
struct NamespaceGuard {
  std::set<std::string> labels;
  bool counts_namespaces = false;  // A new namespace, or an administrator's change, can be refused too.
  bool only_if_labelled = false;   // Nothing is refused unless the namespace has had allot.dev/mode=enforce.
};
Condition namespace_write_matters(const NamespaceGuard& guard, bool sends_every_create);
// Of the writes that matter, those that can be refused, or with `can` false all the others.
Condition namespace_write_can_be_refused(const NamespaceGuard& guard, bool can);

}  // namespace allot::conditions
