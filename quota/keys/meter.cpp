#include "quota/keys/meter.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "admission/kinds/cluster/service.h"
#include "admission/kinds/pods/device_claim.h"
#include "admission/kinds/pods/device_class.h"
#include "admission/kinds/pods/pod.h"
#include "admission/kinds/storage/claim.h"
#include "admission/review.h"

namespace allot {
namespace {

using What = Meter::What;

constexpr std::array<std::string_view, 5> counted_by_plain_name{"configmaps", "replicationcontrollers",
                                                                "resourcequotas", "secrets", "services"};
constexpr std::array<std::string_view, 5> never_counted{"", "bindings", "events", "events.events.k8s.io",
                                                        "localsubjectaccessreviews.authorization.k8s.io"};

struct Meaning {
  What what = What::nothing;
  std::string_view resource;
  std::string_view subject;
};

bool is_among(const auto& names, std::string_view name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

bool has_requests_and_limits(std::string_view name) { return is_cpu_or_memory(name) || name == "ephemeral-storage"; }

bool is_extended(std::string_view name) {
  return name.starts_with(DeviceClass::implicit_prefix) ||
         (name.find('/') != std::string_view::npos && name.find("kubernetes.io/") == std::string_view::npos);
}

std::optional<std::string_view> after(std::string_view prefix, std::string_view text) {
  return text.starts_with(prefix) ? std::optional(text.substr(prefix.size())) : std::nullopt;
}

Meaning claim_meaning(std::string_view key, std::string_view storage_class) {
  if (key == Claim::resource_name) return {What::claims, Claim::resource_name, storage_class};
  if (key == "requests.storage") return {What::storage, Claim::resource_name, storage_class};
  return {};
}

Meaning meaning_of(std::string_view key) {
  if (const auto counted = after(count_prefix, key))
    return is_among(never_counted, *counted) ? Meaning{} : Meaning{What::objects, *counted};
  if (is_among(counted_by_plain_name, key)) return {What::objects, key};
  if (key == Pod::resource_name) return {What::active_pods, key};
  if (key == "services.nodeports") return {What::node_ports, Service::resource_name};
  if (key == "services.loadbalancers") return {What::load_balancers, Service::resource_name};
  if (key.ends_with(devices_suffix) && key.size() > devices_suffix.size())
    return {What::devices, DeviceClaim::resource_name, key.substr(0, key.size() - devices_suffix.size())};
  if (const std::size_t infix = key.find(class_infix); infix != std::string_view::npos && infix > 0)
    return claim_meaning(key.substr(infix + class_infix.size()), key.substr(0, infix));
  if (const auto name = after("limits.", key); name && has_requests_and_limits(*name))
    return {What::limit, Pod::resource_name, *name};
  const auto requested = after("requests.", key);
  const std::string_view name = requested.value_or(key);
  if (has_requests_and_limits(name) || is_huge_pages(name) || (requested && is_extended(name)))
    return {What::request, Pod::resource_name, name};
  return claim_meaning(key, "");
}

Quantity amount_in(const ResourceList& list, std::string_view name) {
  const Quantity* amount = list.find(name);
  return amount != nullptr ? *amount : Quantity();
}

Quantity measure_pod(const Meter& meter, const Pod& pod) {
  if (!pod.uses_quota()) return {};
  if (meter.what == What::active_pods) return Quantity(1);
  const Resources& sums = meter.strict ? pod.strict_sums() : *pod.footprint;
  const auto named = [&](const std::string& name) {
    const ResourceList& list = meter.what == What::request ? sums.requests : sums.limits;
    if (pod.hashed_names && name.find('/') != std::string::npos) return amount_in(list, hashed_name(name));
    return amount_in(list, name);
  };
  Quantity sum = named(meter.subject);
  for (const std::string& alias : meter.aliases) sum += named(alias);
  return sum;
}

// The pod for which the scheduler made a claim is charged in its place.
Quantity measure_as_extended(const Meter& meter, const Object& object) {
  const auto* claim = as<DeviceClaim>(&object);
  Quantity sum;
  if (claim == nullptr || claim->for_extended_resource) return sum;
  for (const std::string& name : meter.device_classes) sum += claim->of_class(name);
  return sum;
}

Quantity measure_one(const Meter& meter, const Object& object) {
  const What what = meter.what;
  const std::string& subject = meter.subject;
  if (object.resource != meter.resource) return measure_as_extended(meter, object);
  if (what == What::objects) return Quantity(1);
  if (const auto* pod = as<Pod>(&object)) return measure_pod(meter, *pod);
  if (const auto* claim = as<Claim>(&object)) {
    if (!subject.empty() && claim->storage_class != subject) return {};
    return what == What::storage ? claim->storage : Quantity(1);
  }
  if (const auto* service = as<Service>(&object))
    return Quantity(what == What::node_ports ? service->node_ports : std::int64_t{service->load_balancer});
  if (const auto* claim = as<DeviceClaim>(&object)) return claim->of_class(subject);
  // Of an object that could not be read, it is only known that it is one.
  return Quantity(what == What::active_pods || (what == What::claims && subject.empty()) ? 1 : 0);
}

}  // namespace

Meter::Meter(std::string_view hard_key) : key(hard_key) {
  const std::size_t dot = hard_key.find_first_of("./");
  if (dot != 0 && dot != hard_key.npos && hard_key.substr(dot).starts_with(pool_infix)) {
    pool = hard_key.substr(0, dot);
    hard_key.remove_prefix(dot + pool_infix.size());
  }
  const Meaning meaning = meaning_of(hard_key);
  if (!pool.empty() && meaning.resource != Pod::resource_name) return;
  what = meaning.what;
  resource = meaning.resource;
  subject = meaning.subject;
}

Quantity Meter::measure(const Object& object) const {
  Quantity one = measure_one(*this, object);
  if (object.copies == 1) return one;
  return one * object.copies;
}

bool Meter::means_the_same(const Meter& other) const {
  if (what == What::nothing) return key == other.key;
  return std::tie(what, resource, subject, pool) == std::tie(other.what, other.resource, other.subject, other.pool);
}

std::optional<std::size_t> Meter::must_be_stated() const {
  if ((what != What::request && what != What::limit) || !is_cpu_or_memory(subject)) return std::nullopt;
  return unstated_index(what == What::limit, subject == "memory");
}

std::vector<std::string> keys_used_by(const Object& object) {
  std::vector<std::string> keys{std::string(count_prefix) + object.resource, object.resource};
  if (const auto* pod = as<Pod>(&object)) {
    for (const auto& entry : pod->footprint->requests) keys.insert(keys.end(), {entry.name, "requests." + entry.name});
    for (const auto& entry : pod->footprint->limits) keys.push_back("limits." + entry.name);
  } else if (const auto* claim = as<Claim>(&object)) {
    const std::string of_class = claim->storage_class.value_or("").append(class_infix);
    keys.insert(keys.end(), {"requests.storage", of_class + "requests.storage", of_class + object.resource});
  } else if (as<Service>(&object) != nullptr) {
    keys.insert(keys.end(), {"services.nodeports", "services.loadbalancers"});
  } else if (const auto* devices = as<DeviceClaim>(&object)) {
    for (const auto& entry : devices->devices) keys.push_back(entry.name + std::string(devices_suffix));
  }
  std::erase_if(keys, [&](const std::string& key) { return !Meter(key).measure(object).is_positive(); });
  std::sort(keys.begin(), keys.end());
  return keys;
}

}  // namespace allot
