#include "quota/charge/charge.h"

#include <algorithm>
#include <type_traits>

#include "quota/charge/units.h"

namespace allot {

Charge::Charge(const Object& object) : resource(object.resource), copies(object.copies) {
  if (const auto* pod = as<Pod>(&object)) {
    kind.emplace<PodCharge>(*pod);
  } else if (const auto* claim = as<Claim>(&object)) {
    kind.emplace<ClaimCharge>(*claim);
  } else if (const auto* service = as<Service>(&object)) {
    kind.emplace<ServiceCharge>(*service);
  } else if (const auto* devices = as<DeviceClaim>(&object)) {
    kind.emplace<DeviceCharge>(*devices);
  } else if (const auto* ns = as<Namespace>(&object)) {
    kind.emplace<NamespaceCharge>(*ns);
  }
}

Charge::Charge(std::string_view of_resource, const Field& stored) : resource(of_resource), copies(1) {
  if (stored["pod"]) kind.emplace<PodCharge>(stored["pod"]);
  if (stored["claim"]) kind.emplace<ClaimCharge>(stored["claim"]);
  if (stored["service"]) kind.emplace<ServiceCharge>(stored["service"]);
  if (stored["devices"]) kind.emplace<DeviceCharge>(stored);
  if (stored["namespaceLabels"]) kind.emplace<NamespaceCharge>(stored["namespaceLabels"]);
}

void Charge::write(JsonWriter& out) const {
  std::visit([&](const auto& one) { one.write(out); }, kind);
}

Quantity Charge::measure(const Meter& meter, PoolSet pools) const {
  Quantity each = measure_one(meter, pools);
  if (copies == 1) return each;
  return each * copies;
}

Quantity Charge::measure_one(const Meter& meter, PoolSet pools) const {
  if (!meter.terms.empty()) return measure_unit(*this, meter, pools);
  // A ResourceClaim may ask for the same devices as a pod's extended resource does.
  const bool is_looked_at =
      resource == meter.key.resource || (!meter.device_classes.empty() && std::holds_alternative<DeviceCharge>(kind));
  if (!is_looked_at || !meter.applies_in(pools)) return {};
  if (meter.key.measure == QuotaKey::Measure::objects) return Quantity(1);
  return std::visit([&](const auto& one) { return one.measure(meter); }, kind);
}

std::vector<std::string> Charge::keys_used() const {
  std::vector<std::string> keys = std::visit([](const auto& one) { return one.likely_keys(); }, kind);
  keys.insert(keys.end(), {std::string(count_prefix) + resource, resource});
  std::erase_if(keys, [&](const std::string& key) { return !measure({QuotaKey(key)}).is_positive(); });
  std::sort(keys.begin(), keys.end());
  return keys;
}

bool Charge::is_in(const Requirement& scope) const {
  return std::visit([&](const auto& one) { return one.is_in(scope); }, kind);
}

bool Charge::has_same_scopes(const Charge& other) const {
  if (pod() != nullptr && other.pod() != nullptr) return pod()->traits.scopes == other.pod()->traits.scopes;
  const auto* claim = std::get_if<ClaimCharge>(&kind);
  const auto* other_claim = std::get_if<ClaimCharge>(&other.kind);
  return claim == nullptr || other_claim == nullptr || claim->attributes_classes == other_claim->attributes_classes;
}

std::size_t Charge::weight() const {
  if (const PodCharge* one = pod())
    return weight_of(one->most_held()) + weight_of(*one->traits.placement) + weight_of(*one->traits.marks);
  if (const auto* claim = std::get_if<DeviceCharge>(&kind)) return weight_of(claim->devices);
  const auto* ns = std::get_if<NamespaceCharge>(&kind);
  return ns != nullptr ? weight_of(ns->labels) : 0;
}

std::optional<Charge> Charge::maximum(const Charge& other) const {
  if (kind.index() != other.kind.index()) return std::nullopt;
  const auto with_same_kind = [&](const auto& one) -> std::optional<Charge> {
    auto larger = one.maximum(std::get<std::decay_t<decltype(one)>>(other.kind));
    if (!larger) return std::nullopt;
    Charge both = other;
    both.kind = std::move(*larger);
    return both;
  };
  return std::visit(with_same_kind, kind);
}

}  // namespace allot
