#pragma once

#include <memory>
#include <span>
#include <vector>

#include "admission/state.h"
#include "quota/charge/charge.h"
#include "quota/charge/pools.h"

namespace allot {

// One amount for each meter, or for each line of a list of limits.
using Amounts = std::vector<Quantity>;

// The pools that were found before, for whoever must take a charge back exactly as it was added.
struct KnownPools {
  StringMap<PoolSet> of_nodes;
  // The pods of a workload share their placement, so the last proof is kept.
  mutable std::optional<std::pair<Shared<Placement>, PoolSet>> last_proof;
};

// The node of a pod, or else those that it is confined to by name.
std::vector<std::string_view> nodes_of(const PodCharge& pod);

// How one ResourceQuota, or one ClusterQuota with its shares, measures objects. It does not change once it is in use.
class Metering {
 public:
  // With a meter for each key of `hard`, in its order. A ResourceQuota counts devices as the state's Kubernetes does.
  Metering(std::shared_ptr<const Quota> root, const State& state);

  const Quota& root() const { return *root_; }
  const std::vector<Meter>& meters() const { return meters_; }
  const std::vector<Quota::Pool>& pools() const { return root_->division.pools; }
  bool has_pool_keys() const { return has_pool_keys_; }
  // Those that any meter looks at, sorted.
  const std::vector<std::string>& resources() const { return resources_; }

  Meter meter_for(const QuotaKey& key, const State& state) const;
  void add(Meter meter);
  // The meters of a key's meaning. There are two only if the root has one key in two spellings.
  std::span<const std::uint32_t> find(const QuotaKey& key) const;

  // The labels of pods that its selector or a cap reads. Adding one returns false if that would be too many.
  static constexpr std::size_t max_pod_labels = 16;
  const std::vector<std::string>& pod_labels() const { return pod_labels_; }
  bool add_pod_label(const std::string& label);
  bool sees_same_labels(const Charge& left, const Charge& right) const;

  // Whether any key looks at `resource`, and whether the charge is besides in every scope.
  bool looks_at(std::string_view resource) const;
  bool covers(const Charge& charge) const;

  // The pools that it is charged to, by the Nodes of `state` unless they are `known`.
  PoolSet pools_of(const Charge& charge, const State& state, const KnownPools* known = nullptr) const;

  // What it uses under each meter.
  Amounts measure(const Charge& charge, const State& state, const KnownPools* known = nullptr) const;

  // Whether usage that was counted by one holds for the other.
  bool counts_like(const Metering& other) const;

 private:
  void add_terms(Meter& unit, const State& state) const;
  void look_at(const Meter& meter);

  std::shared_ptr<const Quota> root_;
  std::vector<Meter> meters_;
  StringMap<std::vector<std::uint32_t>> by_meaning_;
  std::vector<std::string> resources_;
  std::vector<std::string> pod_labels_;
  bool has_pool_keys_ = false;
};

}  // namespace allot
