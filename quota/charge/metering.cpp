#include "quota/charge/metering.h"

#include <algorithm>

#include "admission/kinds/pods/device_claim.h"
#include "admission/kinds/pods/device_class.h"
#include "admission/kinds/pods/pod.h"
#include "quota/charge/scope.h"

namespace allot {
namespace {

constexpr int counts_implicit_names_from = 35;
constexpr int counts_claims_from = 36;

// A class's devices can be asked for in three ways: by a claim, by its implicit name, and by its extended name.
void add_devices(const State& state, Meter& meter) {
  constexpr std::string_view prefix = DeviceClass::implicit_prefix;
  if (meter.subject.starts_with(prefix)) {
    const std::string& name = meter.device_classes.emplace_back(meter.subject.substr(prefix.size()));
    if (const auto* found = state.get<DeviceClass>("", name); found != nullptr && !found->extended_resource.empty())
      meter.aliases.push_back(found->extended_resource);
    return;
  }
  state.for_each<DeviceClass>("", [&](const DeviceClass& one) {
    if (one.extended_resource != meter.subject) return;
    meter.device_classes.push_back(one.name);
    meter.aliases.push_back(std::string(prefix) + one.name);
  });
}

}  // namespace

Metering::Metering(std::shared_ptr<const Quota> root, const State& state, int minor)
    : root_(std::move(root)), minor_(minor) {
  meters_.reserve(root_->hard.size());
  for (const auto& entry : root_->hard) add(meter_for(entry.name, state));
}

Meter Metering::meter_for(std::string_view key, const State& state) const {
  Meter meter(key);
  meter.strict = root_->is_shared();
  const bool pool_exists = meter.pool.empty() || std::any_of(pools().begin(), pools().end(),
                                                             [&](auto& pool) { return pool.name == meter.pool; });
  const bool too_new =
      !meter.strict && minor_ < counts_implicit_names_from && meter.subject.starts_with(DeviceClass::implicit_prefix);
  if (!pool_exists || too_new) {
    meter.what = Meter::What::nothing;
    meter.resource.clear();
  }
  const bool extended = meter.what == Meter::What::request && meter.subject.find('/') != std::string::npos;
  if (extended && (meter.strict || minor_ >= counts_claims_from)) add_devices(state, meter);
  return meter;
}

void Metering::add(Meter meter) {
  const auto pool =
      std::find_if(pools().begin(), pools().end(), [&](const auto& one) { return one.name == meter.pool; });
  pool_bits_.push_back(pool == pools().end() ? 0 : PoolSet{1} << (pool - pools().begin()));
  has_pool_keys_ = has_pool_keys_ || pool != pools().end();
  const auto note = [&](std::string_view resource) {
    const auto at = std::lower_bound(resources_.begin(), resources_.end(), resource);
    if (!resource.empty() && (at == resources_.end() || *at != resource)) resources_.emplace(at, resource);
  };
  note(meter.resource);
  if (!meter.device_classes.empty()) note(DeviceClaim::resource_name);
  meters_.push_back(std::move(meter));
}

bool Metering::looks_at(std::string_view resource) const {
  return std::find(resources_.begin(), resources_.end(), resource) != resources_.end();
}

bool Metering::covers(const Object& object) const {
  return looks_at(object.resource) && std::all_of(root_->scopes.begin(), root_->scopes.end(),
                                                  [&](const auto& scope) { return in_scope(scope, object); });
}

PoolSet Metering::pools_of(const Object& object, const State& state) const {
  const Pod* pod = has_pool_keys_ ? as<Pod>(&object) : nullptr;
  if (pod == nullptr) return every_pool;
  const auto of_node = [&](std::string_view name) { return pools_of_node(state.get<Node>("", name), pools()); };
  if (!pod->node_name->empty()) return of_node(*pod->node_name);
  const std::vector<std::string_view> named = named_nodes(*pod->details->placement);
  PoolSet found = named.empty() ? pools_not_avoided(*pod->details->placement, pools()) : 0;
  for (const std::string_view name : named) found |= of_node(name);
  return found;
}

Amounts Metering::measure(const Object& object, const State& state) const {
  Amounts amounts(meters_.size());
  if (!covers(object)) return amounts;
  const PoolSet pools = pools_of(object, state);
  for (std::size_t meter = 0; meter < amounts.size(); ++meter) amounts[meter] = measure(meter, object, pools);
  return amounts;
}

// What is charged to a pool also depends on the Nodes.
bool Metering::counts_like(const Metering& other) const {
  return !has_pool_keys_ && meters_ == other.meters_ && root_->scopes == other.root_->scopes;
}

}  // namespace allot
