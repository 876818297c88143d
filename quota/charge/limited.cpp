#include "quota/charge/limited.h"

#include <fmt/core.h>

#include <algorithm>

#include "admission/base/text.h"
#include "admission/known_kinds.h"

namespace allot {
namespace {

// A mistyped field would silently leave a resource unlimited.
void allow_only(const Field& object, const std::vector<std::string>& fields) {
  for (const auto& [key, value] : object.members())
    if (std::find(fields.begin(), fields.end(), key) == fields.end())
      value.fail("is not a known field (use " + join(fields, ", ") + ")");
}

LimitedResource read_limited(const Field& field) {
  allow_only(field, {"apiGroup", "resource", "matchContains", "matchScopes"});
  LimitedResource limited{.resource = qualified_resource(field["resource"].required_text(), field["apiGroup"].text()),
                          .match_contains = field["matchContains"].strings()};
  for (const Field scope : field["matchScopes"].items()) limited.match_scopes.push_back(read_scope_requirement(scope));
  return limited;
}

Field plugin_configuration(const Field& document) {
  for (const Field plugin : document["plugins"].items()) {
    if (plugin["name"].text() != "ResourceQuota") continue;
    if (!plugin["configuration"]) plugin["configuration"].fail("is required (or pass the file that `path` names)");
    return plugin["configuration"];
  }
  document["plugins"].fail("has no entry named ResourceQuota");
}

bool is_limited(const std::vector<LimitedResource>& limited, const Charge& charge, std::string_view key) {
  for (const LimitedResource& entry : limited)
    for (const std::string& part : entry.match_contains)
      if (entry.resource == charge.resource && key.find(part) != std::string_view::npos) return true;
  return false;
}

bool has_quota_for_key(const std::vector<const Quota*>& quotas, const Charge& charge, std::string_view key) {
  return std::any_of(quotas.begin(), quotas.end(), [&](const Quota* quota) {
    return quota->hard.find(key) != nullptr &&
           std::all_of(quota->scopes.begin(), quota->scopes.end(), [&](auto& scope) { return charge.is_in(scope); });
  });
}

bool has_quota_for_scope(const std::vector<const Quota*>& quotas, const Charge& charge, std::string_view name) {
  for (const Quota* quota : quotas)
    for (const Requirement& scope : quota->scopes)
      if (scope.key == name && charge.is_in(scope)) return true;
  return false;
}

}  // namespace

std::vector<LimitedResource> read_quota_configuration(const Field& document) {
  const Field configuration =
      document["kind"].text() == "AdmissionConfiguration" ? plugin_configuration(document) : document;
  const std::string_view kind = configuration["kind"].required_text();
  const std::string_view version = configuration["apiVersion"].required_text();
  const bool is_beta = kind == "Configuration" && version.starts_with("resourcequota.admission.k8s.io/v1");
  if (!is_beta && kind != "ResourceQuotaConfiguration")
    configuration["kind"].fail("expected ResourceQuotaConfiguration, found " + in_quotes(kind));
  if (!is_beta && version != "apiserver.config.k8s.io/v1")
    configuration["apiVersion"].fail("expected apiserver.config.k8s.io/v1, found " + in_quotes(version));
  allow_only(configuration, {"apiVersion", "kind", "limitedResources"});
  std::vector<LimitedResource> limited;
  for (const Field entry : configuration["limitedResources"].items()) limited.push_back(read_limited(entry));
  return limited;
}

Verdict check_limited(const std::vector<LimitedResource>& limited, const std::vector<const Quota*>& quotas,
                      const Charge& charge) {
  if (limited.empty()) return Verdict::allow();
  std::vector<std::string> keys = charge.keys_used();
  std::erase_if(keys, [&](const std::string& key) {
    return !is_limited(limited, charge, key) || has_quota_for_key(quotas, charge, key);
  });
  if (!keys.empty()) return Verdict::deny({{Rule::needs_quota, "insufficient quota to consume: " + join(keys, ",")}});

  // As in Kubernetes, a limited scope binds every object that is in it, whatever resource its entry names.
  std::vector<std::string> scopes;
  for (const LimitedResource& entry : limited)
    for (const Requirement& scope : entry.match_scopes)
      if (charge.is_in(scope) && !has_quota_for_scope(quotas, charge, scope.key))
        scopes.push_back(fmt::format("{{{} {} [{}]}}", scope.key, scope.operator_name(), join(scope.values, " ")));
  if (scopes.empty()) return Verdict::allow();
  return Verdict::deny(
      {{Rule::needs_quota, fmt::format("insufficient quota to match these scopes: [{}]", join(scopes, " "))}}, 500, "");
}

}  // namespace allot
