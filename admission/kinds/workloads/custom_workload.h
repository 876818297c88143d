#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace allot {

struct PodTemplate;
struct ScriptInput;

// Pods of an operator's kind that are alike, each with the claims of its template.
struct PodGroup {
  std::int32_t count = 0;
  std::shared_ptr<const PodTemplate> pods;

  // Only a script sets the rest.
  std::string name;
  std::int32_t most = 0;  // As many as an autoscaler may ask for.
  bool only_claims = false;
  bool claims_grow = true;  // The operator enlarges stored claims to the template's size.
  bool ends = false;
  bool together = false;    // None of the pods does its work until all have started.
  bool runs_first = false;  // A helper that has ended before the groups start.
  bool size_unknown = false;
  std::vector<std::string> configured;  // The containers whose sizes the operator's own settings may change.
};

// What only a kind that a WorkloadKind describes has.
struct CustomWorkload {
  std::string kind;
  std::string pod_name_prefix;
  std::vector<PodGroup> more_groups;

  // What its script runs on. Until `with_script_result` has run that, the workload has no template.
  std::shared_ptr<const ScriptInput> input;
  std::size_t input_bytes = 0;

  // What the script said.
  bool scripted = false;
  PodGroup first_group;                // Its count and its pods are also the workload's own.
  std::vector<PodGroup> helpers;       // Pods that run only while the groups are set up.
  std::vector<PodGroup> suspended;     // Groups that have no pods until someone resumes them.
  std::vector<std::string> pod_names;  // Patterns, for pods to which no ownerReference leads.
  std::vector<std::string> at_least;   // What the operator may add, a phrase each.
  std::vector<std::string> unknown;    // What is not known of the sizes, a phrase each.
  std::string failure;                 // Why the script gave no result.
  bool ends = false;                   // All of its pods end by themselves, as those of a Job do.
  std::size_t steps = 0;               // What running the script cost.
};

}  // namespace allot
