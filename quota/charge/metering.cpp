#include "quota/charge/metering.h"

#include <algorithm>
#include <bit>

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
  if (const auto& selector = root_->division.pod_selector)
    for (const Requirement& requirement : selector->requirements) pod_labels_.push_back(requirement.key);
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
  if (key.measure == QuotaKey::Measure::unit) add_terms(meter, state);
  const bool is_undefined =
      (!key.pool.empty() && meter.pool == 0) || (key.measure == QuotaKey::Measure::unit && meter.terms.empty());
  if (is_undefined || is_too_new || (key.needs_cluster_quota() && !root_->is_shared())) {
    meter.key.measure = QuotaKey::Measure::nothing;
    meter.key.resource.clear();
  }
  if (meter.key.is_extended() && (root_->is_shared() || version.has(Behaviour::quota_counts_claims_as_requests)))
    add_devices(state, meter);
  return meter;
}

void Metering::add_terms(Meter& unit, const State& state) const {
  for (const Quota::Unit& defined : root_->division.units) {
    if (defined.name != unit.key.subject) continue;
    for (const auto& [key, weight, per] : defined.terms) {
      Meter meter = meter_for(root_->key(key), state);
      if (meter.key.counts_nothing()) continue;
      const PoolSet overlapping =
          meter.pool != 0 ? pools_overlapping(pools()[std::countr_zero(meter.pool)], pools()) : 0;
      if (unit.terms.empty()) unit.key.resource = meter.key.resource;
      unit.terms.push_back({std::move(meter), weight, per, overlapping});
    }
  }
}

void Metering::look_at(const Meter& meter) {
  has_pool_keys_ = has_pool_keys_ || meter.pool != 0;
  const auto add_resource = [&](std::string_view resource) {
    const auto at = std::lower_bound(resources_.begin(), resources_.end(), resource);
    if (!resource.empty() && (at == resources_.end() || *at != resource)) resources_.emplace(at, resource);
  };
  add_resource(meter.key.resource);
  if (!meter.device_classes.empty()) add_resource(DeviceClaim::resource_name);
}

bool Metering::add_pod_label(const std::string& label) {
  if (std::find(pod_labels_.begin(), pod_labels_.end(), label) != pod_labels_.end()) return true;
  const std::size_t of_selector = root_->division.pod_selector ? root_->division.pod_selector->requirements.size() : 0;
  if (pod_labels_.size() == of_selector + max_pod_labels) return false;
  pod_labels_.push_back(label);
  return true;
}

bool Metering::sees_same_labels(const Charge& left, const Charge& right) const {
  if (pod_labels_.empty() || left.pod() == nullptr || right.pod() == nullptr) return true;
  const PodLabels& one = left.pod()->labels();
  const PodLabels& other = right.pod()->labels();
  return one.are_known() == other.are_known() && std::all_of(pod_labels_.begin(), pod_labels_.end(), [&](auto& key) {
           return one.find(key) == other.find(key);
         });
}

void Metering::add(Meter meter) {
  look_at(meter);
  for (const Meter::Term& term : meter.terms) look_at(term.meter);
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
  const std::optional<LabelSelector>& selector = root_->division.pod_selector;
  if (selector && (charge.pod() == nullptr || !charge.pod()->labels().may_match(*selector))) return false;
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

// What is charged to a pool also depends on the Nodes, and a member has no sums by the labels of its pods.
bool Metering::counts_like(const Metering& other) const {
  return !has_pool_keys_ && pod_labels_.empty() && other.pod_labels_.empty() && meters_ == other.meters_ &&
         root_->scopes == other.root_->scopes && root_->division.pod_selector == other.root_->division.pod_selector;
}

}  // namespace allot
