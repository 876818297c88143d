#include "server/webhook/rules/registration/entry.h"

#include <array>

#include "admission/known_kinds.h"
#include "quota/keys/counted_keys.h"

namespace allot {
namespace {

void write_entry_rule(JsonWriter& out, const WebhookEntry::Rule& rule) {
  const std::string plural(plural_of(rule.resource));
  out.values("apiGroups", std::array{group_of(rule.resource)});
  // The API server converts a write in any other version to the one that allot reads.
  const Kind* known = find_kind(rule.resource);
  const std::string_view version = known != nullptr && is_built_in(rule.resource) ? known->version : "";
  out.values("apiVersions", std::array{version.empty() ? std::string_view("*") : version});
  out.values("resources", std::array{rule.subresource.empty() ? plural : plural + "/" + rule.subresource});
  out.values("operations", rule.operations);
  out.member("scope", known == nullptr || known->namespaced ? "Namespaced" : "Cluster");
}

void write_client_config(JsonWriter& out, const WebhookTarget& target, std::string_view path, std::string_view bundle) {
  out.member_unless_empty("caBundle", bundle);
  if (!target.url.empty()) return out.member("url", target.url + std::string(path));
  out.object("service", [&] {
    out.member("name", target.service);
    out.member("namespace", target.service_namespace);
    out.member("port", target.service_port);
    out.member("path", path);
  });
}

}  // namespace

bool is_own_entry(std::string_view name) {
  return name.ends_with(closed_entry_suffix) || name.ends_with(open_entry_suffix);
}

void write_entry(JsonWriter& out, const WebhookEntry& entry, const WebhookTarget& target, std::string_view path,
                 std::string_view bundle) {
  out.object([&] {
    out.member("name", entry.name);
    out.member("failurePolicy", entry.fails_closed ? "Fail" : "Ignore");
    out.values("admissionReviewVersions", std::array{"v1"});
    out.member("sideEffects", "NoneOnDryRun");
    out.member("matchPolicy", "Equivalent");
    out.member("timeoutSeconds", target.timeout.count());
    out.object("clientConfig", [&] { write_client_config(out, target, path, bundle); });
    out.member("namespaceSelector", entry.namespaces);
    out.member("objectSelector", entry.objects);
    out.objects("rules", entry.rules, [&](const WebhookEntry::Rule& rule) { write_entry_rule(out, rule); });
    out.objects("matchConditions", entry.conditions, [&](const WebhookEntry::Condition& condition) {
      out.member("name", condition.name);
      out.member("expression", condition.expression);
    });
  });
}

}  // namespace allot
