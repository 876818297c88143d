#include "admission/kinds/workloads/strategy.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "admission/base/text.h"

namespace allot {
namespace {

constexpr PodCount quarter{25, true};

PodCount read_pod_count(const Field& field, PodCount otherwise) {
  if (!field || !field.value()->IsString()) {
    const auto count = read_count(field);
    return count ? PodCount{*count} : otherwise;
  }
  const std::string_view text = field.text();
  PodCount count{.percent = true};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count.value);
  if (error != std::errc() || count.value < 0 || text.substr(end - text.data()) != "%")
    field.fail(in_quotes(text) + " is not a number of pods (write it like 1 or 25%)");
  return count;
}

// A step keeps the weight and the scale of the one before it.
std::vector<Strategy::Step> read_steps(const Field& list, std::int32_t full_weight) {
  std::vector<Strategy::Step> steps;
  Strategy::Step step;
  for (const Field entry : list.items()) {
    const Field scale = entry["setCanaryScale"];
    if (!entry["setWeight"] && !scale) continue;
    if (steps.size() == Strategy::max_steps) list.fail(fmt::format("has more than {} weights", Strategy::max_steps));
    step.weight = std::min(read_count(entry["setWeight"]).value_or(step.weight), full_weight);
    if (scale) step = {step.weight};
    if (scale && !scale["matchTrafficWeight"].boolean().value_or(false))
      step = {step.weight, read_count(scale["replicas"]), read_count(scale["weight"])};
    steps.push_back(step);
  }
  return steps;
}

}  // namespace

std::optional<std::int32_t> read_count(const Field& field) {
  const auto count = field.integer32();
  if (count && *count < 0) field.fail("must not be negative");
  return count;
}

Strategy read_strategy(const Field& spec, StrategyOf kind, std::vector<std::string>& unknown) {
  const bool is_deployment = kind == StrategyOf::deployment;
  const Field strategy = spec[is_deployment ? "strategy" : "updateStrategy"];
  const std::string_view name = strategy["type"].text();
  const std::string_view other = is_deployment ? "Recreate" : "OnDelete";
  if (name == other) return {.type = is_deployment ? Strategy::Type::recreate : Strategy::Type::keep};
  if (name == "Recreate" && kind == StrategyOf::stateful_set) return {.type = Strategy::Type::recreate};
  if (!name.empty() && name != "RollingUpdate") {
    unknown.push_back(
        fmt::format("the strategy {} is not one that allot knows (RollingUpdate or {}), so no rollout is forecast",
                    in_quotes(name), other));
    return {};
  }
  const Field rolling = strategy["rollingUpdate"];
  return {.type = Strategy::Type::rolling,
          .max_surge = read_pod_count(rolling["maxSurge"], is_deployment ? quarter : PodCount{0}),
          .max_unavailable = read_pod_count(rolling["maxUnavailable"], is_deployment ? quarter : PodCount{1}),
          .partition = read_count(rolling["partition"]).value_or(0),
          .states_max_unavailable = kind == StrategyOf::stateful_set && rolling["maxUnavailable"]};
}

Strategy read_argo_strategy(const Field& spec, std::vector<std::string>& unknown) {
  const Field canary = spec["strategy"]["canary"];
  if (const Field blue_green = spec["strategy"]["blueGreen"]) {
    Strategy strategy{.type = Strategy::Type::blue_green};
    if (const auto preview = read_count(blue_green["previewReplicaCount"])) strategy.steps = {{0, preview}};
    return strategy;
  }
  if (!canary) {
    unknown.emplace_back("its strategy is neither canary nor blueGreen, so no rollout is forecast");
    return {};
  }
  const Field routing = canary["trafficRouting"];
  const std::int32_t full_weight = std::max(read_count(routing["maxTrafficWeight"]).value_or(100), 1);
  return {.type = routing ? Strategy::Type::routed : Strategy::Type::rolling,
          .max_surge = read_pod_count(canary["maxSurge"], quarter),
          .max_unavailable = read_pod_count(canary["maxUnavailable"], quarter),
          .shrinks_stable = canary["dynamicStableScale"].boolean().value_or(false),
          .least_pods = read_count(canary["minPodsPerReplicaSet"]).value_or(0),
          .full_weight = full_weight,
          .steps = read_steps(canary["steps"], full_weight)};
}

}  // namespace allot
