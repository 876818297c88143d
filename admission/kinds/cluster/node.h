#pragma once

#include <optional>
#include <vector>

#include "admission/kinds/object.h"
#include "admission/values/labels.h"
#include "admission/values/resource_list.h"

namespace allot {

struct Node final : Object {
  static constexpr std::string_view resource_name = "nodes";
  static constexpr std::string_view volume_limit_prefix = "attachable-volumes-csi-";

  struct Taint {
    std::string key;
    std::string value;
    std::string effect;
    bool operator==(const Taint&) const = default;
  };

  Labels labels;
  std::vector<Taint> taints;
  ResourceList volume_limits;  // The allocatable entries that have the prefix.
  std::optional<int> kubelet_minor_version;
};

Node::Taint read_taint(const Field& field);
void write_members(JsonWriter& out, const Node::Taint& taint);
void read_body(const Field& object, const ReadOptions& options, Node& node);

}  // namespace allot
