#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "admission/known_kinds.h"
#include "server/kube/client.h"

namespace allot {

struct ServedResource {
  std::string group, version, resource, kind;
  bool namespaced = false;
  std::vector<std::string> verbs;

  bool allows(std::string_view verb) const;
  // The collection over all namespaces, such as /apis/apps/v1/deployments.
  std::string path() const;
  std::string path_in(std::string_view ns) const;
};

// Where a kind that is always watched is served.
ServedResource served_as(const Kind& kind);

// Takes a resource with its group, and looks in the preferred version first. Empty if the cluster does not serve it.
// Throws ApiError if the cluster cannot tell.
Task<std::optional<ServedResource>> find_resource(Client& client, std::string resource);

std::string webhook_configuration_path(std::string_view name);

// 34 for Kubernetes 1.34. Nothing if the server does not say.
Task<std::optional<int>> find_minor_version(Client& client);

}  // namespace allot
