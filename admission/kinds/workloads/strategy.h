#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "admission/json/field.h"

namespace allot {

// A number of pods, or a percentage of the replicas.
struct PodCount {
  std::int32_t value = 0;
  bool percent = false;

  bool operator==(const PodCount&) const = default;
};

// What becomes of running pods when the template changes.
struct Strategy {
  // The last two are Argo's: all new pods beside all old ones, and a canary with traffic routing.
  enum class Type : std::uint8_t { keep, rolling, recreate, blue_green, routed };

  // Of an Argo canary.
  struct Step {
    std::int32_t weight = 0;
    std::optional<std::int32_t> scale_replicas;
    std::optional<std::int32_t> scale_weight;

    bool operator==(const Step&) const = default;
  };
  static constexpr std::size_t max_steps = 256;

  Type type = Type::keep;
  PodCount max_surge;
  PodCount max_unavailable;
  std::int32_t partition = 0;  // A StatefulSet keeps this many pods, from its first.
  bool states_max_unavailable = false;
  bool shrinks_stable = false;
  std::int32_t least_pods = 0;
  std::int32_t full_weight = 100;
  std::vector<Step> steps;

  bool operator==(const Strategy&) const = default;
};

// Throws BadInput if it is negative.
std::optional<std::int32_t> read_count(const Field& field);

enum class StrategyOf { deployment, stateful_set, daemon_set };

// Each adds a sentence to `unknown` for a type that may just be newer than allot.
Strategy read_strategy(const Field& spec, StrategyOf kind, std::vector<std::string>& unknown);
Strategy read_argo_strategy(const Field& spec, std::vector<std::string>& unknown);

}  // namespace allot
