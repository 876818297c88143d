#pragma once

#include "admission/objects/labels.h"
#include "admission/objects/object.h"
#include "admission/objects/resource_list.h"

namespace allot {

struct Namespace final : Object {
  static constexpr std::string_view resource_name = "namespaces";
  static constexpr std::string_view name_label = "kubernetes.io/metadata.name";

  Labels labels;
};

struct Node final : Object {
  static constexpr std::string_view resource_name = "nodes";
  static constexpr std::string_view volume_limit_prefix = "attachable-volumes-csi-";

  struct Taint {
    std::string key;
    std::string value;
    std::string effect;
  };

  Labels labels;
  std::vector<Taint> taints;
  ResourceList volume_limits;  // The allocatable entries that have the prefix.
};

void read_body(const Field& object, const ReadOptions& options, Namespace& ns);
void read_body(const Field& object, const ReadOptions& options, Node& node);

}  // namespace allot
