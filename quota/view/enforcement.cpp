#include "quota/view/enforcement.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "admission/base/text.h"
#include "admission/json/writer.h"

namespace allot {
namespace {

bool reviews_new_pods(const Field& webhook) {
  const auto has = [](const Field& list, std::string_view wanted) {
    const auto all = list.strings();
    return std::any_of(all.begin(), all.end(), [&](const std::string& one) { return one == wanted || one == "*"; });
  };
  for (const Field rule : webhook["rules"].items())
    if (has(rule["resources"], "pods") && has(rule["operations"], "CREATE")) return true;
  return false;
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
  // The chart's entry for a trial reviews only namespaces.
  const auto rules = webhook["rules"].items();
  const bool only_namespaces =
      rules.size() == 1 && to_json((*rules.begin())["resources"]).starts_with(R"(["namespaces")");
  for (const Requirement& one : objects.requirements)
    if (!only_namespaces || std::find(guarded.begin(), guarded.end(), one.key) == guarded.end())
      return say("objectSelector", one.key, "an object");
  return "";
}

}  // namespace

bool Registration::exempts(const Namespace& ns) const {
  return is == Is::present && (!namespaces.matches(ns.labels) ||
                               std::any_of(exempt_prefixes.begin(), exempt_prefixes.end(),
                                           [&](const std::string& one) { return ns.name.starts_with(one); }));
}

Registration read_registration(const Field& configuration, const std::vector<std::string>& guarded) {
  Registration found{.is = Registration::Is::missing};
  found.exempt_prefixes = split(configuration["metadata"]["annotations"]["allot.dev/exempt-prefixes"].text(), ',');
  for (const Field webhook : configuration["webhooks"].items()) {
    if (found.edit.empty()) found.edit = find_edit(webhook, guarded);
    if (found.is == Registration::Is::present || !reviews_new_pods(webhook)) continue;
    found.is = Registration::Is::present;
    found.namespaces = read_label_selector(webhook["namespaceSelector"]);
    found.fails_open = webhook["failurePolicy"].text() == "Ignore";
  }
  return found;
}

Enforcement judge_enforcement(const Surroundings& surroundings, Mode own_mode, const std::vector<ObjectPtr>& members,
                              const std::vector<std::string>& gaps) {
  const Registration& registration = surroundings.registration;
  Enforcement found;
  std::map<Mode, std::vector<std::string>> by_mode;
  bool exempts_a_tenant = false;
  for (const ObjectPtr& object : members) {
    const auto* ns = as<Namespace>(object);
    if (ns != nullptr && registration.exempts(*ns)) {
      found.exempt.push_back(ns->name);
      exempts_a_tenant = exempts_a_tenant || (ns->name != "kube-system" && ns->name != surroundings.home);
      continue;
    }
    const auto labelled = parse_mode(ns != nullptr ? find_label(ns->labels, mode_label).value_or("") : "");
    by_mode[std::max(own_mode, labelled.value_or(surroundings.mode))].push_back(ns != nullptr ? ns->name : "(deleted)");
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
    flaw("WebhookMissing", "No write reaches allot, since its ValidatingWebhookConfiguration is missing.");
  if (!gaps.empty()) flaw("KeysNotEnforced", "Not enforced: " + join(gaps, "; "));
  if (members.empty()) flaw("NoMembers", "Its namespaceSelector matches no namespace.");
  const std::string exempt = "The webhook exempts namespace " + join_some(found.exempt, 5) + ".";
  if (exempts_a_tenant || (by_mode.empty() && !members.empty())) flaw("MembersExempt", exempt);
  if (softest != Mode::enforce)
    flaw(softest == Mode::audit ? "AuditMode" : "WarnMode",
         fmt::format("Nothing is refused in {} mode{}.", mode_name(softest),
                     by_mode.size() > 1 ? ", which holds for namespace " + join_some(by_mode[softest], 5) : ""));
  if (!registration.edit.empty()) flaw("WebhookEdited", "A tenant can escape: " + registration.edit + ".");

  if (found.is_whole()) {
    sentences.emplace_back("Every key is enforced.");
    if (!found.exempt.empty()) sentences.push_back(exempt);
    if (registration.fails_open)
      sentences.emplace_back("Writes pass unchecked while allot is down, since failurePolicy is Ignore.");
  }
  found.message = join(sentences, " ");
  return found;
}

}  // namespace allot
