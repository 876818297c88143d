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

// Empty if there is no such document.
std::optional<Field> fetch(Client& client, JsonParser& parser, const std::string& path) {
  const ApiResponse response = client.call({.path = path});
  if (response.status == 404) return std::nullopt;
  response.require_ok("cannot discover " + path);
  return parser.parse(response.body);
}

// The preferred one first.
std::vector<std::string> versions_of(Client& client, JsonParser& parser, const std::string& group) {
  if (group.empty()) return {"v1"};
  const auto document = fetch(client, parser, "/apis/" + url_escape(group));
  if (!document) return {};
  const std::string_view preferred = (*document)["preferredVersion"]["version"].text();
  std::vector<std::string> versions;
  for (const Field& entry : (*document)["versions"].items()) {
    const std::string_view version = entry["version"].text();
    versions.emplace(version == preferred ? versions.begin() : versions.end(), version);
  }
  return versions;
}

std::optional<ServedResource> find(Client& client, const std::string& group, std::string_view key,
                                   const std::string& wanted) try {
  JsonParser parser;
  for (const std::string& version : versions_of(client, parser, group)) {
    const auto document = fetch(client, parser, version_path(group, version));
    if (!document) continue;
    for (const Field& entry : (*document)["resources"].items()) {
      const bool subresource = entry["name"].text().find('/') != std::string_view::npos;
      if (subresource || entry[key].text() != wanted) continue;
      return ServedResource{.group = group,
                            .version = version,
                            .resource = entry["name"].string(),
                            .kind = entry["kind"].string(),
                            .namespaced = entry["namespaced"].boolean().value_or(false),
                            .verbs = entry["verbs"].strings()};
    }
  }
  return std::nullopt;
} catch (const BadInput& error) {
  throw ApiError(fmt::format("cannot read the API server's discovery document: {}", error.what()));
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

std::optional<ServedResource> find_resource(Client& client, const std::string& group, const std::string& resource) {
  return find(client, group, "name", resource);
}

std::optional<ServedResource> find_kind(Client& client, const std::string& group, const std::string& kind) {
  return find(client, group, "kind", kind);
}

}  // namespace allot
