#pragma once

#include <vector>

#include "admission/kinds/workloads/workload.h"

namespace allot {

// Describes a custom kind that makes pods. Only forecasts read it.
struct WorkloadKind final : Object {
  static constexpr std::string_view resource_name = "workloadkinds.allot.dev";
  static constexpr std::size_t max_kinds = 64;  // Further ones, by name, are ignored.

  // Written like spec.template or metadata.labels[example.com/name].
  using Path = std::vector<std::string>;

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
};

void read_body(const Field& object, const ReadOptions& options, WorkloadKind& kind);

// An object that does not fit its description is kept without a template, and its `unknown_values` say why.
void read_described(const Field& object, const WorkloadKind& kind, Workload& workload);

}  // namespace allot
