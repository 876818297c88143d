#include "quota/forecast/rollout/stages.h"

#include <algorithm>
#include <cmath>

namespace allot::forecasting {
namespace {

std::int64_t part_of(std::int64_t replicas, std::int64_t weight, std::int64_t full) {
  return (replicas * weight + full - 1) / full;
}

// Argo takes the split nearest to the weight, of `replicas` pods or of one more. Ties go to the earlier choice.
Stage nearest_split(std::int64_t replicas, std::int64_t weight, std::int64_t full) {
  const std::int64_t above = part_of(replicas, weight, full);
  const std::int64_t below = replicas * weight / full;
  const bool may_be_all = weight == 0 || weight == full;
  const auto may_round_down = [&](std::int64_t total) {
    return total * weight % full * 2 != full && (below != 0 || may_be_all);
  };
  std::vector<Stage> choices;
  if (above < replicas || may_be_all) choices.push_back({above, replicas - above});
  if (may_round_down(replicas)) choices.push_back({below, replicas - below});
  choices.push_back({above, replicas + 1 - above});
  if (may_round_down(replicas + 1)) choices.push_back({below, replicas + 1 - below});
  const auto distance = [&](const Stage& stage) {
    return std::abs(static_cast<double>(stage.fresh * full) / static_cast<double>(stage.fresh + stage.old) -
                    static_cast<double>(weight));
  };
  return *std::min_element(choices.begin(), choices.end(),
                           [&](const Stage& a, const Stage& b) { return distance(a) < distance(b); });
}

// The stable pods go only once the canary has its own, and the traffic has moved.
std::vector<Stage> routed_stages(const Strategy& strategy, std::int64_t replicas) {
  const std::int64_t full = strategy.full_weight;
  const auto pods_for = [&](std::int64_t weight) {
    const std::int64_t pods = part_of(replicas, weight, full);
    return pods == 0 ? 0 : std::max(pods, std::min<std::int64_t>(strategy.least_pods, replicas));
  };
  std::vector<Strategy::Step> steps = strategy.steps;
  steps.push_back({strategy.full_weight});
  std::vector<Stage> stages;
  std::int64_t moved = 0;
  for (const Strategy::Step& step : steps) {
    const std::int64_t scale =
        step.scale_replicas ? 0 : std::min<std::int64_t>(step.scale_weight.value_or(step.weight), full);
    stages.push_back({step.scale_replicas ? *step.scale_replicas : pods_for(scale),
                      strategy.shrinks_stable ? pods_for(full - std::min(moved, scale)) : replicas});
    moved = step.weight;
  }
  return stages;
}

}  // namespace

std::vector<Stage> stages_of(const Strategy& strategy, std::int64_t replicas, bool may_surge) {
  std::vector<Stage> stages;
  if (replicas == 0) return stages;
  if (strategy.type == Strategy::Type::routed) return routed_stages(strategy, replicas);
  if (strategy.type == Strategy::Type::blue_green) {
    for (const Strategy::Step& preview : strategy.steps)
      stages.push_back({preview.scale_replicas.value_or(0), replicas});
    stages.push_back({replicas, replicas});
  } else if (may_surge) {
    for (const Strategy::Step& step : strategy.steps)
      stages.push_back(nearest_split(replicas, step.weight, strategy.full_weight));
  }
  return stages;
}

}  // namespace allot::forecasting
