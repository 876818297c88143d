#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "server/judge/judge.h"
#include "server/state_source/catalog.h"

namespace allot {

// Where `check` and `status` take the stored objects from: files if any are given, else a cluster.
struct Source {
  std::vector<std::string> state;
  std::string kubeconfig, context;

  bool is_given() const { return !state.empty() || !kubeconfig.empty() || !context.empty(); }
};

// The namespaces whose objects are wanted. Files are always loaded whole.
struct SourceScope {
  bool all_namespaces = false;
  // "" stands for the current one. Those that share a ClusterQuota with one of these are loaded too.
  std::set<std::string> namespaces;
  // Quotas and Namespaces that are about to be applied. What they would count is loaded too.
  std::vector<ObjectPtr> planned;
};

struct LoadedSource {
  std::string current_namespace = "default";  // The kubeconfig context's, or the pod's.
  // What could not be read and what follows from that, a sentence each. A kind that is missing from a wanted
  // namespace also has Coverage::unavailable.
  std::vector<std::string> gaps;
  // Set when ClusterQuota totals lack what namespaces use that this user may not read.
  bool shared_usage_partial = false;
  Catalog catalog;
  // For each resource that was not listed across the cluster, the namespaces in which it was.
  std::map<std::string, std::set<std::string>, std::less<>> listed_only_in;

  // Whether every object of a namespaced resource was read: in `ns`, or everywhere if that is empty.
  bool has_all(std::string_view resource, const std::string& ns = "") const {
    const auto* namespaces = find_in(listed_only_in, resource);
    return namespaces == nullptr || namespaces->contains(ns);
  }
};

// Fills the judge's state. A cluster is only read: the known kinds, and those that its quotas count.
// Throws BadInput, also when the cluster cannot be reached.
LoadedSource load_source(const Source& source, const SourceScope& scope, Judge& judge, WallTime now);

}  // namespace allot
