#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "admission/objects/kinds.h"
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

// Each looks in the group's preferred version first. The core group is "". Empty if the cluster does not serve it.
// Throws ApiError if the cluster cannot tell.
std::optional<ServedResource> find_resource(Client& client, const std::string& group, const std::string& resource);
std::optional<ServedResource> find_kind(Client& client, const std::string& group, const std::string& kind);

}  // namespace allot
