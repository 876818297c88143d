#include "quota/view/enforcement.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "admission/base/text.h"
#include "admission/values/resource_name.h"

namespace allot {
namespace {

Registration::Entry read_entry(const Field& webhook) {
  Registration::Entry entry{.namespaces = read_label_selector(webhook["namespaceSelector"]),
                            .fails_open = webhook["failurePolicy"].text() == "Ignore"};
  for (const Field rule : webhook["rules"].items()) {
    const auto has = [&](std::string_view list, std::string_view name) {
      const std::vector<std::string> names = rule[list].strings();
      return std::any_of(names.begin(), names.end(), [&](auto& one) { return one == name || one == "*"; });
    };
    if (has("operations", "DELETE") && has("apiGroups", "") && has("resources", "pods")) entry.sends_pod_deletes = true;
    if (!has("operations", "CREATE")) continue;
    for (const std::string& group : rule["apiGroups"].strings())
      for (const std::string& plural : rule["resources"].strings())
        entry.creates.emplace(group, plural.ends_with("/*") ? plural.substr(0, plural.find('/')) : plural);
  }
  return entry;
}

bool reviews_only_namespaces(const Field& webhook) {
  for (const Field rule : webhook["rules"].items())
    for (const std::string& plural : rule["resources"].strings())
      if (plural.substr(0, plural.find('/')) != Namespace::resource_name) return false;
  return true;
}

std::string find_edit(const Field& webhook, const std::vector<std::string>& guarded) {
  const auto say = [&](std::string_view selector, const std::string& key, std::string_view whose) {
    return fmt::format(
        "the {} of webhook {} was edited to read the label {}, so whoever may label {} can escape every quota",
        selector, webhook["name"].text(), key, whose);
  };
  for (const Requirement& one : read_label_selector(webhook["namespaceSelector"]).requirements)
    if (one.key != Namespace::name_label && !one.key.starts_with(own_label_prefix) &&
        std::find(guarded.begin(), guarded.end(), one.key) == guarded.end())
      return say("namespaceSelector", one.key, "a namespace");
  const LabelSelector objects = read_label_selector(webhook["objectSelector"]);
  // In a trial, the entries for Namespaces select by the trial's labels.
  const bool only_namespaces = reviews_only_namespaces(webhook);
  for (const Requirement& one : objects.requirements)
    if (!only_namespaces || std::find(guarded.begin(), guarded.end(), one.key) == guarded.end())
      return say("objectSelector", one.key, "an object");
  return "";
}

// The members for which the creates of one of the resources fall short, and the first such resource.
struct Shortfall {
  std::vector<std::string> members;
  std::string resource;

  void add(const Namespace& ns, const std::string& short_resource) {
    if (members.empty()) resource = short_resource;
    if (resource == short_resource) members.push_back(ns.name);
  }
  std::string text() const { return fmt::format("{} in namespace {}", resource, join_some(members, 5)); }
};

}  // namespace

bool Registration::Entry::sends_creates_of(std::string_view resource) const {
  return std::any_of(creates.begin(), creates.end(), [&](const auto& one) {
    const auto& [group, plural] = one;
    return (plural == "*" || plural == plural_of(resource)) && (group == "*" || group == group_of(resource));
  });
}

Registration::Reach Registration::reach(const Namespace& ns, std::string_view resource) const {
  Reach found = Reach::not_sent;
  for (const Entry& entry : entries)
    if (const Reach its = entry.fails_open ? Reach::fails_open : Reach::fails_closed;
        its > found && entry.sends_creates_of(resource) && entry.namespaces.matches(ns.labels))
      found = its;
  return found;
}

bool Registration::sends_pod_deletes(const Namespace& ns) const {
  return std::any_of(entries.begin(), entries.end(), [&](const Entry& entry) {
    return entry.sends_pod_deletes && entry.namespaces.matches(ns.labels);
  });
}

bool Registration::exempts(const Namespace& ns) const {
  return is == Is::present && (reach(ns, "pods") == Reach::not_sent ||
                               std::any_of(exempt_prefixes.begin(), exempt_prefixes.end(),
                                           [&](const std::string& one) { return ns.name.starts_with(one); }));
}

Registration read_registration(const Field& configuration, std::vector<std::string> guarded) {
  const Field annotations = configuration["metadata"]["annotations"];
  Registration found{.is = Registration::Is::missing,
                     .exempt_prefixes = split(annotations["allot.dev/exempt-prefixes"].text(), ',')};
  for (std::string& label : split(annotations[Registration::selected_labels_annotation].text(), ','))
    guarded.push_back(std::move(label));
  for (const Field webhook : configuration["webhooks"].items()) {
    if (found.edit.empty()) found.edit = find_edit(webhook, guarded);
    if (found.entries.emplace_back(read_entry(webhook)).sends_creates_of("pods")) found.is = Registration::Is::present;
  }
  return found;
}

Enforcement judge_enforcement(const Surroundings& surroundings, Mode own_mode, const std::vector<ObjectPtr>& members,
                              const std::vector<std::string>& gaps, const std::set<std::string>& resources,
                              bool has_hours) {
  const Registration& registration = surroundings.registration;
  Enforcement found;
  std::map<Mode, std::vector<std::string>> by_mode;
  bool exempts_a_tenant = false;
  Shortfall not_sent;
  Shortfall fails_open;
  Shortfall deletes_not_sent;
  for (const ObjectPtr& object : members) {
    const auto* ns = as<Namespace>(object);
    if (ns != nullptr && registration.exempts(*ns)) {
      found.exempt.push_back(ns->name);
      exempts_a_tenant = exempts_a_tenant || (ns->name != "kube-system" && ns->name != surroundings.home);
      continue;
    }
    const auto labelled = parse_mode(ns != nullptr ? find_label(ns->labels, mode_label).value_or("") : "");
    const Mode mode = std::max(own_mode, labelled.value_or(surroundings.mode));
    by_mode[mode].push_back(ns != nullptr ? ns->name : "(deleted)");
    if (ns == nullptr || registration.is != Registration::Is::present) continue;
    if (has_hours && !registration.sends_pod_deletes(*ns)) deletes_not_sent.add(*ns, "pods");
    for (const std::string& resource : resources) {
      const Registration::Reach reach = registration.reach(*ns, resource);
      if (reach == Registration::Reach::not_sent) not_sent.add(*ns, resource);
      if (reach == Registration::Reach::fails_open && mode == Mode::enforce) fails_open.add(*ns, resource);
    }
  }
  std::sort(found.exempt.begin(), found.exempt.end());
  const Mode softest = by_mode.empty() ? std::max(own_mode, surroundings.mode) : by_mode.rbegin()->first;
  found.mode = by_mode.size() > 1 ? "mixed" : mode_name(softest);

  std::vector<std::string> sentences;
  const auto flaw = [&](std::string_view reason, std::string sentence) {
    if (found.is_whole()) found.reason = reason;
    sentences.push_back(std::move(sentence));
  };
  if (registration.is == Registration::Is::missing)
    flaw("WebhookMissing", "No write reaches allot, since its ValidatingWebhookConfiguration is missing or empty.");
  if (!gaps.empty()) flaw("KeysNotEnforced", "Not enforced: " + join(gaps, "; ") + ".");
  if (members.empty()) flaw("NoMembers", "Its namespaceSelector matches no namespace.");
  const std::string exempt = "The webhook exempts namespace " + join_some(found.exempt, 5) + ".";
  if (exempts_a_tenant || (by_mode.empty() && !members.empty())) flaw("MembersExempt", exempt);
  if (registration.is == Registration::Is::unknown)
    flaw("NotRegistered", "allot has not been able to read its ValidatingWebhookConfiguration.");
  if (!not_sent.members.empty() && gaps.empty())
    flaw("NotRegistered", fmt::format("No webhook entry sends allot new {}.", not_sent.text()));
  if (!deletes_not_sent.members.empty())
    flaw("NotRegistered",
         fmt::format("No webhook entry sends allot the deletes of {}, so a longer grace can pass its hours.",
                     deletes_not_sent.text()));
  if (!fails_open.members.empty())
    flaw("FailsOpen", fmt::format("New {} pass unchecked whenever a call to allot fails.", fails_open.text()));
  if (!registration.edit.empty()) flaw("WebhookEdited", "A tenant can escape: " + registration.edit + ".");
  if (softest != Mode::enforce)
    flaw(softest == Mode::audit ? "AuditMode" : "WarnMode",
         fmt::format("Nothing is refused in {} mode{}.", mode_name(softest),
                     by_mode.size() > 1 ? ", which holds for namespace " + join_some(by_mode[softest], 5) : ""));

  if (found.is_whole()) {
    sentences.emplace_back("Every key is enforced.");
    if (!found.exempt.empty()) sentences.push_back(exempt);
  }
  found.message = join(sentences, " ");
  return found;
}

}  // namespace allot
