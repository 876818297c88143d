#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "admission/json/writer.h"
#include "admission/values/labels.h"
#include "admission/values/resource_list.h"

namespace allot {

// A ClusterQuota that does the work of another tool's quota.
struct ConvertedQuota {
  std::string name;
  LabelSelector selector;
  ResourceList hard;
  ResourceList per_namespace;
  std::map<std::string, ResourceList> overrides;  // By namespace: the caps that differ from `per_namespace`.
  std::map<std::string, std::string> scopes;      // `scopes`, `scopeSelector` and `podSelector`, as JSON.
  std::vector<std::string> limits;                // The items of a LimitRange, as JSON.

  bool limits_nothing() const { return hard.empty() && per_namespace.empty() && overrides.empty() && limits.empty(); }
};

// Writes the members of a ClusterQuota's spec.
void write_spec_members(JsonWriter& out, const ConvertedQuota& quota);

// What one object of another tool becomes.
struct Conversion {
  std::string tool;   // Such as OpenShift.
  std::string title;  // Such as "HierarchicalResourceQuota web/total".
  std::string place;  // The file and line, if it came from a file.
  std::vector<ConvertedQuota> quotas;

  // The part of each quota's selector that says who the tool's members are, and namespaces that are known to be
  // members. Files may show those without the labels that they have in a cluster.
  LabelSelector membership;
  std::set<std::string> known_members;
  ResourceList used;  // By the tool's status.

  std::string fault;                     // Why the object cannot be read. Nothing is converted then.
  std::vector<std::string> lost;         // Limits that `quotas` lack, a sentence each.
  std::vector<std::string> differences;  // Where `quotas` work otherwise, a sentence each.
};

// The selector for exactly these namespaces. There must be at least one.
LabelSelector select_by_name(const std::set<std::string>& namespaces);

}  // namespace allot
