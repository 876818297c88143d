#pragma once

#include <memory>
#include <string>
#include <vector>

#include "admission/kinds/workloads/workload.h"
#include "admission/policy/kind_script.h"

namespace allot {

// Describes a custom kind that makes pods, by paths or by a script. Only forecasts read it.
struct WorkloadKind final : Object {
  static constexpr std::string_view resource_name = "workloadkinds.allot.dev";
  static constexpr std::size_t max_kinds = 64;  // Further ones, by name, are ignored.

  using Path = FieldPath;

  struct Factor {
    Path path;
    std::int32_t otherwise = 1;
  };
  struct ClaimPaths {
    Path path;
    Path size;
    Path storage_class;
  };
  struct PodSet {
    std::string name;
    std::vector<Factor> count;
    Path pod_template;
    Path resources;
    std::vector<ClaimPaths> claims;
  };

  std::string kind;
  std::string described;  // Its resource, with its group.
  bool rolls = false;
  std::vector<std::pair<std::string, Path>> pod_name_prefix;  // Each text, then what its path leads to.
  std::vector<PodSet> pod_sets;
  std::shared_ptr<const KindScript> script;  // In place of `pod_sets`.

  // A description of each kind that the script reads. With these, such objects are watched and kept like any other.
  std::vector<std::shared_ptr<const WorkloadKind>> read_kinds;
  bool namespaced = true;  // Only one of those may be cluster-scoped.
};

void read_body(const Field& object, const ReadOptions& options, WorkloadKind& kind);

// A Workload, or for a kind that is only read a ReadByScript. It runs no script. An object that does not fit the paths
// of its description is kept without a template, and its `custom->failure` says why.
std::shared_ptr<Object> read_described(Object metadata, const Field& object, const WorkloadKind& kind);
void read_described(const Field& object, const WorkloadKind& kind, Workload& workload);

}  // namespace allot
