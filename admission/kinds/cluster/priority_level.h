#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "admission/kinds/object.h"

namespace allot {

// A PriorityLevelConfiguration as v1 would hold it, defaults included, whichever version it was written in.
// It may be invalid: see limits/priority_rules.h.
struct PriorityLevel final : Object {
  static constexpr std::string_view resource_name = "prioritylevelconfigurations.flowcontrol.apiserver.k8s.io";
  static constexpr std::string_view zero_shares_annotation =
      "flowcontrol.k8s.io/v1beta3-preserve-zero-concurrency-shares";

  struct Seats {
    std::int32_t shares = 0;
    std::int32_t lendable_percent = 0;

    bool operator==(const Seats&) const = default;
  };
  struct Queuing {
    std::int32_t queues = 0;
    std::int32_t hand_size = 0;
    std::int32_t length_limit = 0;

    bool operator==(const Queuing&) const = default;
  };
  struct Limited {
    Seats seats;
    std::optional<std::int32_t> borrowing_limit_percent;
    std::string response;
    std::optional<Queuing> queuing;

    bool operator==(const Limited&) const = default;
  };
  struct Spec {
    std::string type;
    std::optional<Limited> limited;
    std::optional<Seats> exempt;

    bool operator==(const Spec&) const = default;
  };

  Spec spec;
  std::string version;
  std::string_view shares_field;          // What that version calls the shares.
  std::string_view ignored_shares_field;  // What other versions call them, if the object uses that name.
  std::int64_t generation = 0;
  bool has_forbidden_annotation = false;  // `zero_shares_annotation`, anywhere but in v1beta3.
  std::vector<std::string> metadata_faults;
  std::vector<std::string> condition_types;
};

// The version that an `apiVersion` names.
std::string_view read_flow_control_version(const Field& field);

// The Kubernetes release that stopped serving a version of these kinds. Empty for v1.
std::string_view flow_control_removed_in(std::string_view version);

void read_body(const Field& object, const ReadOptions& options, PriorityLevel& level);

}  // namespace allot
