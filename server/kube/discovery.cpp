#include "server/kube/discovery.h"

#include <fmt/core.h>

#include <algorithm>

#include "admission/json/parser.h"

namespace allot {
namespace {

std::string version_path(const std::string& group, const std::string& version) {
  if (group.empty()) return "/api/" + url_escape(version);
  return fmt::format("/apis/{}/{}", url_escape(group), url_escape(version));
}

// Null if there is no such document.
Task<std::string> fetch(Client& client, std::string path) {
  const ApiRequest request{.path = std::move(path)};
  ApiResponse response = co_await client.call(request);
  if (response.status == 404) co_return "null";
  response.require_ok("cannot discover " + request.path);
  co_return std::move(response.body);
}

// The preferred one first.
std::vector<std::string> versions_in(const Field& group) {
  const std::string_view preferred = group["preferredVersion"]["version"].text();
  std::vector<std::string> versions;
  for (const Field& entry : group["versions"].items()) {
    const std::string_view version = entry["version"].text();
    versions.emplace(version == preferred ? versions.begin() : versions.end(), version);
  }
  return versions;
}

std::optional<ServedResource> find_in_list(const Field& list, std::string_view resource, const std::string& version) {
  for (const Field& entry : list["resources"].items())
    if (entry["name"].text() == plural_of(resource))
      return ServedResource{.group = std::string(group_of(resource)),
                            .version = version,
                            .resource = entry["name"].string(),
                            .kind = entry["kind"].string(),
                            .namespaced = entry["namespaced"].boolean().value_or(false),
                            .verbs = entry["verbs"].strings()};
  return std::nullopt;
}

}  // namespace

bool ServedResource::allows(std::string_view verb) const {
  return std::find(verbs.begin(), verbs.end(), verb) != verbs.end();
}

std::string ServedResource::path() const { return version_path(group, version) + "/" + url_escape(resource); }

std::string ServedResource::path_in(std::string_view ns) const {
  return fmt::format("{}/namespaces/{}/{}", version_path(group, version), url_escape(ns), url_escape(resource));
}

ServedResource served_as(const Kind& kind) {
  return {.group = std::string(kind.group()),
          .version = std::string(kind.version),
          .resource = std::string(plural_of(kind.resource)),
          .namespaced = kind.namespaced};
}

Task<std::optional<ServedResource>> find_resource(Client& client, std::string resource) {
  const std::string group(group_of(resource));
  JsonParser parser;
  try {
    std::vector<std::string> versions(1, "v1");
    if (!group.empty()) versions = versions_in(parser.parse(co_await fetch(client, "/apis/" + url_escape(group))));
    bool any_list = false;
    for (const std::string& version : versions) {
      const std::string list = co_await fetch(client, version_path(group, version));
      any_list = any_list || list != "null";
      if (auto served = find_in_list(parser.parse(list), resource, version)) co_return served;
    }
    // A proxy may say 404 to anything. Only a document that lacks the resource, or its group, proves it absent.
    if (!any_list) {
      const Field root = parser.parse(co_await fetch(client, "/apis"));
      bool is_listed = group.empty() || !root;
      for (const Field entry : root["groups"].items()) is_listed = is_listed || entry["name"].text() == group;
      if (is_listed) throw ApiError(fmt::format("cannot discover {}: HTTP 404", resource), 404);
    }
  } catch (const BadInput& error) {
    throw ApiError(fmt::format("cannot read the API server's discovery document: {}", error.what()));
  }
  co_return std::nullopt;
}

std::string webhook_configuration_path(std::string_view name) {
  return "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/" + url_escape(name);
}

Task<std::optional<int>> find_minor_version(Client& client) {
  const ApiRequest request{.path = "/version"};
  const ApiResponse response = co_await client.call(request);
  if (response.status == 429 || response.status >= 500) response.require_ok("cannot get /version");
  try {
    JsonParser parser;
    const Field version = parser.parse(response.body);
    // A server behaves as the version that it emulates. Some servers add a plus to the number.
    const std::string_view emulated = version["emulationMinor"].text();
    const std::string_view minor = emulated.empty() ? version["minor"].text() : emulated;
    co_return parse_whole<int>(minor.substr(0, minor.find('+')));
  } catch (const BadInput&) {
    co_return std::nullopt;
  }
}

}  // namespace allot
