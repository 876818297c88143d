#include "quota/charge/metering.h"

#include <algorithm>

#include "admission/kinds/pods/device_class.h"

namespace allot {
namespace {

// A class's devices can be asked for in three ways: by a claim, by its implicit name, and by its extended name.
void add_devices(const State& state, Meter& meter) {
  constexpr std::string_view prefix = DeviceClass::implicit_prefix;
  if (meter.key.subject.starts_with(prefix)) {
    const std::string& name = meter.device_classes.emplace_back(meter.key.subject.substr(prefix.size()));
    if (const auto* found = state.get<DeviceClass>("", name); found != nullptr && !found->extended_resource.empty())
      meter.aliases.push_back(found->extended_resource);
    return;
  }
  state.for_each<DeviceClass>("", [&](const DeviceClass& one) {
    if (one.extended_resource != meter.key.subject) return;
    meter.device_classes.push_back(one.name);
    meter.aliases.push_back(std::string(prefix) + one.name);
  });
}

}  // namespace

std::vector<std::string_view> nodes_of(const PodCharge& pod) {
  const std::string& node = *pod.traits.node;
  return node.empty() ? named_nodes(*pod.traits.placement) : std::vector<std::string_view>{node};
}

Metering::Metering(std::shared_ptr<const Quota> root, const State& state) : root_(std::move(root)) {
  meters_.reserve(root_->hard.size());
  for (const auto& entry : root_->hard) add(meter_for(root_->key(entry.name), state));
}

Meter Metering::meter_for(const QuotaKey& key, const State& state) const {
  const KubeVersion version = state.kube_version();
  Meter meter{key};
  if (version.has(Behaviour::quota_charges_largest_sum)) meter.sums = Meter::Sums::largest;
  if (root_->is_shared()) meter.sums = Meter::Sums::most;
  const auto pool = std::find_if(pools().begin(), pools().end(), [&](auto& one) { return one.name == key.pool; });
  if (pool != pools().end()) meter.pool = PoolSet{1} << (pool - pools().begin());
  const bool is_too_new = !root_->is_shared() && !version.has(Behaviour::quota_counts_implicit_device_names) &&
                          key.subject.starts_with(DeviceClass::implicit_prefix);
  if ((!key.pool.empty() && meter.pool == 0) || is_too_new) {
    meter.key.measure = QuotaKey::Measure::nothing;
    meter.key.resource.clear();
  }
  if (meter.key.is_extended() && (root_->is_shared() || version.has(Behaviour::quota_counts_claims_as_requests)))
    add_devices(state, meter);
  return meter;
}

void Metering::add(Meter meter) {
  has_pool_keys_ = has_pool_keys_ || meter.pool != 0;
  const auto look_at = [&](std::string_view resource) {
    const auto at = std::lower_bound(resources_.begin(), resources_.end(), resource);
    if (!resource.empty() && (at == resources_.end() || *at != resource)) resources_.emplace(at, resource);
  };
  look_at(meter.key.resource);
  if (!meter.device_classes.empty()) look_at(DeviceClaim::resource_name);
  by_meaning_[meter.key.meaning].push_back(static_cast<std::uint32_t>(meters_.size()));
  meters_.push_back(std::move(meter));
}

std::span<const std::uint32_t> Metering::find(const QuotaKey& key) const {
  const auto* found = find_in(by_meaning_, key.meaning);
  return found != nullptr ? std::span(*found) : std::span<const std::uint32_t>();
}

bool Metering::looks_at(std::string_view resource) const {
  return std::find(resources_.begin(), resources_.end(), resource) != resources_.end();
}

bool Metering::covers(const Charge& charge) const {
  return looks_at(charge.resource) && std::all_of(root_->scopes.begin(), root_->scopes.end(),
                                                  [&](const Requirement& scope) { return charge.is_in(scope); });
}

PoolSet Metering::pools_of(const Charge& charge, const State& state, const KnownPools* known) const {
  const PodCharge* pod = has_pool_keys_ ? charge.pod() : nullptr;
  if (pod == nullptr) return every_pool;
  const Shared<Placement>& placement = pod->traits.placement;
  if (known != nullptr && pod->traits.node->empty() && known->last_proof && known->last_proof->first.is(placement))
    return known->last_proof->second;
  const std::vector<std::string_view> nodes = nodes_of(*pod);
  PoolSet found = nodes.empty() ? pools_not_avoided(*placement, pools()) : 0;
  if (known != nullptr && nodes.empty()) known->last_proof.emplace(placement, found);
  for (const std::string_view node : nodes) {
    const PoolSet* remembered = known != nullptr ? find_in(known->of_nodes, node) : nullptr;
    found |= remembered != nullptr ? *remembered : pools_of_node(state.get<Node>("", node), pools());
  }
  return found;
}

Amounts Metering::measure(const Charge& charge, const State& state, const KnownPools* known) const {
  if (!covers(charge)) return Amounts(meters_.size());
  const PoolSet pools = pools_of(charge, state, known);
  Amounts amounts;
  amounts.reserve(meters_.size());
  for (const Meter& meter : meters_) amounts.push_back(charge.measure(meter, pools));
  return amounts;
}

// What is charged to a pool also depends on the Nodes.
bool Metering::counts_like(const Metering& other) const {
  return !has_pool_keys_ && meters_ == other.meters_ && root_->scopes == other.root_->scopes;
}

}  // namespace allot
