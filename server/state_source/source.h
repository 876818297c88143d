#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "quota/view/applied_quota.h"
#include "server/judge/judge.h"
#include "server/manifests/kind_names.h"

namespace allot {

// Where the stored objects come from: files if any are given, else a cluster.
struct Source {
  std::vector<std::string> state;
  std::string kubeconfig, context;
  bool live = false;  // The current context, though neither of those is given.
  std::string as_user;
  std::vector<std::string> as_groups;
  Duration request_timeout = std::chrono::seconds(30);  // Zero for none.
  std::vector<std::string> injectors;                   // Shipped ones, which count as stored.
  std::optional<int> minor_version;                     // From --kube-version. A cluster or a snapshot overrules it.

  bool is_given() const { return live || !state.empty() || !kubeconfig.empty() || !context.empty(); }
};

// A stored object as it was read, valid during the call.
struct StoredManifest {
  const Object& object;
  const Field& json;
  std::string_view api_version;
  std::string_view kind;
};

// What is wanted of a source. Files are always loaded whole.
struct SourceScope {
  bool all_namespaces = false;
  // "" stands for the current one. Those that share a ClusterQuota with one of these are loaded too.
  std::set<std::string> namespaces;
  // Quotas, Namespaces and WorkloadKinds that are about to be applied. What they would count is loaded too.
  std::vector<ObjectPtr> planned;
  std::set<std::string> further_resources;
  std::vector<std::string> named_quotas;  // ClusterQuotas or shares, whose members are loaded too.
  bool with_leases = false;               // Those of the allot that wrote the statuses.
  std::function<void(const StoredManifest&)> on_object;

  // Namespaces and other tools' objects that are about to be applied: those that Converter::reads.
  struct PlannedJson {
    std::string group, kind;
    std::string ns;  // If the object names none. "" stands for the current one.
    std::string json;
  };
  std::vector<PlannedJson> planned_for_other_tools;

  std::vector<std::string> excluded;  // Patterns of the files and folders to leave out.
  int usage_months = 0;               // How many months of UsageRecords. Budgets in hours get theirs in any case.
};

struct LoadedSource {
  enum class From { nothing, files, snapshot, cluster };

  From from = From::nothing;
  std::string current_namespace = "default";  // The kubeconfig context's, or the pod's.
  WallTime taken;                             // Of a snapshot.
  CustomKinds kinds;
  // The resources that the installed allot may count, if its webhook configuration tells.
  std::optional<std::vector<std::string>> counted_resources;

  // What could not be read and what follows from that, a sentence each. See `say_gaps`.
  std::vector<std::string> gaps;
  // The same for limits of other tools that may bind, and that the state lacks.
  std::vector<std::string> not_judged;
  // By resource, the wanted namespaces that refused to list it. It also has Coverage::unavailable.
  std::map<std::string, std::set<std::string>> refused_in;
  // Set when ClusterQuota totals lack what namespaces use that this user may not read.
  bool shared_usage_partial = false;
  // For each resource that was not listed across the cluster, the namespaces in which it was.
  std::map<std::string, std::set<std::string>, std::less<>> listed_only_in;
  // From a cluster or a snapshot: the resources that were asked for. Of any other nothing is known.
  std::set<std::string, std::less<>> asked_for;
  std::set<std::string> wanted;  // The namespaces. Empty for all.

  std::vector<AppliedLevels> applied;
  std::map<std::string, WallTime> applied_as_of;  // The ClusterQuotas for which those stand in.
  // By namespace, when allot's Lease there was last renewed. The epoch if no one holds it, and absent if it is hidden.
  std::map<std::string, WallTime> leases;

  // Whether every object of a namespaced resource was read: in `ns`, or everywhere if that is empty.
  bool has_all(std::string_view resource, const std::string& ns = "") const {
    const auto* namespaces = find_in(listed_only_in, resource);
    return (namespaces == nullptr || namespaces->contains(ns)) &&
           (from != From::snapshot || asked_for.contains(resource));
  }
};

// With the workload kinds that allot ships.
JudgeSettings with_shipped_kinds(JudgeSettings settings = {});

// Fills the judge's state. A cluster is only read: the known kinds, and those that its quotas count.
// Throws BadInput, also when the cluster cannot be reached.
LoadedSource load_source(const Source& source, const SourceScope& scope, Judge& judge, WallTime now);

// All that is missing from the state, a sentence each.
std::vector<std::string> say_gaps(const State& state, const LoadedSource& loaded, WallTime now);

}  // namespace allot
