#pragma once

#include <optional>
#include <string>
#include <vector>

#include "admission/objects/labels.h"
#include "admission/objects/object.h"
#include "admission/objects/resource_list.h"

namespace allot {

// A ResourceQuota, or a ClusterQuota, which has no namespace.
struct Quota final : Object {
  static constexpr std::string_view resource_name = "resourcequotas";
  static constexpr std::string_view cluster_resource_name = "clusterquotas.allot.dev";

  ResourceList hard;
  std::vector<Requirement> scopes;                  // `scopes`, then `scopeSelector`. An object must match them all.
  std::optional<LabelSelector> namespace_selector;  // Without one, a ClusterQuota has no members.
  std::int64_t generation = 0;
  std::vector<std::string> faults;  // What could not be read of a stored quota, and so is not enforced.
  std::string status;               // As JSON, for telling whether it needs writing. No decision reads it.

  bool is_shared() const { return ns.empty(); }
  std::string_view kind() const { return is_shared() ? "ClusterQuota" : "ResourceQuota"; }
  bool selects(const Labels& labels) const { return namespace_selector && namespace_selector->matches(labels); }

  // As a message about one namespace names it: "quota q" or "ClusterQuota team".
  std::string short_title() const { return (is_shared() ? "ClusterQuota " : "quota ") + name; }
};

struct LimitRange final : Object {
  static constexpr std::string_view resource_name = "limitranges";

  struct Item {
    std::string type;
    ResourceList min;
    ResourceList max;
    ResourceList max_ratio;
    ResourceList default_limit;
    ResourceList default_request;

    bool operator==(const Item&) const = default;
  };

  std::vector<Item> items;
};

// One entry of a scope selector.
Requirement read_scope_requirement(const Field& field);

void read_body(const Field& object, const ReadOptions& options, Quota& quota);
void read_body(const Field& object, const ReadOptions& options, LimitRange& range);

}  // namespace allot
