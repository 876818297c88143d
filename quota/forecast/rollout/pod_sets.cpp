#include "quota/forecast/rollout/pod_sets.h"

#include <algorithm>
#include <map>

namespace allot::forecasting {
namespace {

// Past either, each pod is charged to every pool that its template does not avoid.
constexpr std::size_t max_pod_sets = 64;
constexpr std::size_t max_pool_comparisons = 2'000'000;

template <class PoolsUnder>
std::vector<PoolSet> pools_by_quota(const Policy& policy, PoolsUnder pools_under) {
  std::vector<PoolSet> pools;
  for (const QuotaView& view : *policy.views)
    if (view.metering->has_pool_keys()) pools.push_back(pools_under(*view.metering));
  return pools;
}

// Empty if the nodes make no difference, or are not known.
std::vector<PodSet> sets_by_node(const State& state, const Policy& policy, const Workload& workload) {
  const std::size_t clauses = workload.type == Workload::Type::daemon_set ? pool_clauses(policy) : 0;
  if (clauses == 0) return {};
  const std::vector<const Node*> nodes = nodes_of_daemons(state, workload).value_or(std::vector<const Node*>());
  if (nodes.size() * clauses > max_pool_comparisons) return {};
  std::vector<PodSet> sets;
  std::map<std::vector<PoolSet>, std::size_t> places;
  for (const Node* node : nodes) {
    const auto [at, is_new] = places.try_emplace(
        pools_by_quota(policy, [&](const Metering& one) { return pools_of_node(node, one.pools()); }), sets.size());
    if (is_new && sets.size() == max_pod_sets) return {};
    if (is_new) sets.push_back({.node = node->name, .pools = at->first});
    ++sets[at->second].wanted;
  }
  return sets;
}

}  // namespace

std::size_t pool_clauses(const Policy& policy) {
  std::size_t clauses = 0;
  for (const QuotaView& view : *policy.views) {
    if (!view.metering->has_pool_keys()) continue;
    for (const Quota::Pool& pool : view.metering->pools()) clauses += 1 + clauses_of(pool.selector.requirements);
  }
  return clauses;
}

std::vector<PodSet> pod_sets(const ClusterFacts& facts, const Policy& policy, const Budget& budget,
                             const Workload& workload, const ModelPod& model, const Batch& all) {
  std::vector<PodSet> sets = all.count > 0 ? sets_by_node(facts.state, policy, workload) : std::vector<PodSet>();
  if (sets.empty()) return {{.wanted = all.count, .cost = all.cost}};
  for (PodSet& set : sets) set.cost = model_for(set, model).cost(budget);
  return sets;
}

std::optional<std::size_t> set_of(const State& state, const Policy& policy, const std::vector<PodSet>& sets,
                                  const Pod& pod) {
  if (sets.front().node.empty()) return 0;
  const std::vector<PoolSet> pools =
      pools_by_quota(policy, [&](const Metering& one) { return one.pools_of(pod, state); });
  const auto found = std::find_if(sets.begin(), sets.end(), [&](const PodSet& set) { return set.pools == pools; });
  return found == sets.end() ? std::nullopt : std::optional<std::size_t>(found - sets.begin());
}

ModelPod model_for(const PodSet& set, ModelPod model) {
  if (set.node.empty()) return model;
  const Requirement name{.key = "metadata.name", .op = Requirement::Operator::in, .values = {set.node}};
  model.pod.details = Shared(PodDetails{.placement = Shared(Placement{.terms = {{.names = {name}}}})});
  return model;
}

}  // namespace allot::forecasting
