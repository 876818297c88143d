#pragma once

#include <string>
#include <vector>

#include "admission/kinds/storage/claim.h"
#include "admission/values/kube_version.h"

namespace allot {

// The changes to a stored object that the API server refuses, as far as they bear on room. Each function gives a
// sentence for each fault, and throws BadInput for a field of the wrong type.

struct Change {
  std::string_view resource;
  Field manifest;
  Field applied;  // The manifest, merged with the stored object if `is_merged`.
  Field stored;   // With its status.
  bool is_merged = false;
  bool by_helm = false;
  KubeVersion version;
};

std::vector<std::string> immutable_field_faults(const Change& change);

// Applying leaves behind a `rollingUpdate` that the API server filled in, which no other strategy may have.
std::vector<std::string> leftover_strategy_faults(const Change& change);

std::vector<std::string> claim_change_faults(const Claim& claim, const Claim& old, const Field& stored,
                                             bool class_can_expand);

}  // namespace allot
