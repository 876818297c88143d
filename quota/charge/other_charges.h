#pragma once

#include <algorithm>
#include <optional>

#include "admission/kinds/cluster/namespace.h"
#include "admission/kinds/cluster/service.h"
#include "admission/kinds/pods/device_claim.h"
#include "admission/kinds/pods/pod_spec.h"
#include "admission/kinds/storage/claim.h"
#include "admission/values/resources.h"
#include "quota/charge/stored_amounts.h"
#include "quota/keys/meter.h"

// All that quotas read of the kinds other than pods. Each has the members that `PodCharge` has.
namespace allot {

struct ClaimCharge {
  Quantity storage;
  std::string storage_class;
  std::vector<std::string> attributes_classes;

  explicit ClaimCharge(const Claim& claim)
      : storage(claim.storage),
        storage_class(claim.storage_class.value_or("")),
        attributes_classes(claim.attributes_classes) {}
  explicit ClaimCharge(const Field& stored)
      : storage(read_quantity(stored["storage"])),
        storage_class(stored["class"].text()),
        attributes_classes(stored["attributesClasses"].strings()) {}
  void write(JsonWriter& out) const {
    out.object("claim", [&] {
      const auto& [amount, its_class, its_attributes] = *this;
      out.member("storage", stored_amount(amount));
      out.member("class", its_class);
      out.values("attributesClasses", its_attributes);
    });
  }

  Quantity measure(const Meter& meter) const {
    if (!meter.key.subject.empty() && meter.key.subject != storage_class) return {};
    return meter.key.measure == QuotaKey::Measure::storage ? storage : Quantity(1);
  }
  std::vector<std::string> likely_keys() const {
    const std::string prefix = storage_class + std::string(class_infix);
    return {"requests.storage", prefix + "requests.storage", prefix + std::string(Claim::resource_name)};
  }
  bool is_in(const Requirement& scope) const {
    if (scope.key != "VolumeAttributesClass") return false;
    if (attributes_classes.empty()) return scope.matches(std::nullopt);
    return std::any_of(attributes_classes.begin(), attributes_classes.end(),
                       [&](const std::string& name) { return scope.matches(name); });
  }
  std::optional<ClaimCharge> maximum(ClaimCharge other) const {
    if (storage_class != other.storage_class || attributes_classes != other.attributes_classes) return std::nullopt;
    other.storage = std::max(other.storage, storage);
    return other;
  }
  bool operator==(const ClaimCharge&) const = default;
};

struct ServiceCharge {
  bool load_balancer = false;
  std::int64_t node_ports = 0;

  explicit ServiceCharge(const Service& service)
      : load_balancer(service.load_balancer), node_ports(service.node_ports) {}
  explicit ServiceCharge(const Field& stored)
      : load_balancer(is_true(stored["loadBalancer"])), node_ports(stored["nodePorts"].integer().value_or(0)) {}
  void write(JsonWriter& out) const {
    out.object("service", [&] {
      const auto& [is_balancer, ports] = *this;
      out.member("loadBalancer", is_balancer);
      out.member("nodePorts", ports);
    });
  }

  Quantity measure(const Meter& meter) const {
    return Quantity(meter.key.measure == QuotaKey::Measure::node_ports ? node_ports : std::int64_t{load_balancer});
  }
  static std::vector<std::string> likely_keys() { return {"services.nodeports", "services.loadbalancers"}; }
  static bool is_in(const Requirement& /*scope*/) { return false; }
  std::optional<ServiceCharge> maximum(ServiceCharge other) const {
    auto& [is_balancer, ports] = other;
    is_balancer = is_balancer || load_balancer;
    ports = std::max(ports, node_ports);
    return other;
  }
  bool operator==(const ServiceCharge&) const = default;
};

struct DeviceCharge {
  ResourceList devices;  // By class, whose name is hashed if the claim was shed.
  // The scheduler made the claim for a pod's extended resource, so the pod is charged for that in its place.
  bool for_extended_resource = false;

  explicit DeviceCharge(const DeviceClaim& claim)
      : devices(claim.devices), for_extended_resource(claim.for_extended_resource) {}
  explicit DeviceCharge(const Field& stored)
      : devices(read_resource_list(stored["devices"])), for_extended_resource(is_true(stored["forExtendedResource"])) {}
  void write(JsonWriter& out) const {
    const auto& [counts, is_for_pod] = *this;
    out.member("devices", counts);
    if (is_for_pod) out.member("forExtendedResource", true);
  }

  Quantity of_class(std::string_view name) const {
    return devices.amount_of(name) + devices.amount_of(hashed_name(name));
  }
  Quantity measure(const Meter& meter) const {
    if (meter.key.measure == QuotaKey::Measure::devices) return of_class(meter.key.subject);
    Quantity sum;
    if (for_extended_resource) return sum;
    for (const std::string& name : meter.device_classes) sum += of_class(name);
    return sum;
  }
  std::vector<std::string> likely_keys() const {
    std::vector<std::string> keys;
    for (const auto& entry : devices) keys.push_back(entry.name + std::string(devices_suffix));
    return keys;
  }
  static bool is_in(const Requirement& /*scope*/) { return false; }
  std::optional<DeviceCharge> maximum(DeviceCharge other) const {
    other.devices.raise_to(devices);
    other.for_extended_resource = other.for_extended_resource && for_extended_resource;
    return other.devices.size() <= max_resource_names ? std::optional(std::move(other)) : std::nullopt;
  }
  bool operator==(const DeviceCharge&) const = default;
};

// Its labels say which levels it is a member of.
struct NamespaceCharge {
  Labels labels;

  explicit NamespaceCharge(const Namespace& ns) : labels(ns.labels) {}
  explicit NamespaceCharge(const Field& stored) : labels(read_labels(stored)) {}
  void write(JsonWriter& out) const { out.member("namespaceLabels", LabelsAsJson{labels}); }

  static Quantity measure(const Meter& /*meter*/) { return Quantity(1); }
  static std::vector<std::string> likely_keys() { return {}; }
  static bool is_in(const Requirement& /*scope*/) { return false; }
  std::optional<NamespaceCharge> maximum(NamespaceCharge other) const {
    return other == *this ? std::optional(std::move(other)) : std::nullopt;
  }
  bool operator==(const NamespaceCharge&) const = default;
};

// An object of any other kind, or one that could not be read. It is only known that there is one.
struct BareCharge {
  static void write(JsonWriter& /*out*/) {}
  static Quantity measure(const Meter& meter) {
    using enum QuotaKey::Measure;
    const bool counts = meter.key.measure == active_pods || (meter.key.measure == claims && meter.key.subject.empty());
    return Quantity(counts ? 1 : 0);
  }
  static std::vector<std::string> likely_keys() { return {}; }
  static bool is_in(const Requirement& /*scope*/) { return false; }
  static std::optional<BareCharge> maximum(BareCharge other) { return other; }
  bool operator==(const BareCharge&) const = default;
};

}  // namespace allot
