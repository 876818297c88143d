#include "quota/handover.h"

#include <fmt/core.h>

#include <algorithm>

#include "admission/base/text.h"
#include "admission/json/parser.h"
#include "admission/objects/device_claim.h"
#include "admission/objects/pod.h"
#include "admission/objects/service.h"

namespace allot {
namespace {

using std::chrono::milliseconds;

constexpr int format_version = 1;

// All that meters and scopes read of an object, as further members.
std::string write_usage(const Object& object) {
  if (const auto* pod = as<Pod>(&object))
    return fmt::format(R"(,"pod":{{"requests":{},"limits":{},"priorityClass":{},"active":{},"bestEffort":{},)"
                       R"("deadline":{},"crossNamespace":{}}})",
                       to_json(pod->footprint->requests), to_json(pod->footprint->limits),
                       json_string(pod->priority_class), pod->uses_quota(), pod->best_effort, pod->has_deadline,
                       pod->cross_namespace_affinity);
  if (const auto* claim = as<Claim>(&object)) {
    std::vector<std::string> classes;
    for (const std::string& name : claim->attributes_classes) classes.push_back(json_string(name));
    return fmt::format(R"(,"claim":{{"storage":"{}","class":{},"attributesClasses":[{}]}})", claim->storage.to_string(),
                       json_string(claim->storage_class.value_or("")), join(classes, ","));
  }
  if (const auto* service = as<Service>(&object))
    return fmt::format(R"(,"service":{{"loadBalancer":{},"nodePorts":{}}})", service->load_balancer,
                       service->node_ports);
  if (const auto* claim = as<DeviceClaim>(&object)) return R"(,"devices":)" + to_json(claim->devices);
  return {};
}

std::shared_ptr<Object> read_usage(const Field& entry) {
  const auto is_set = [](const Field& flag) { return flag.boolean().value_or(false); };
  if (const Field field = entry["pod"]) {
    auto pod = std::make_shared<Pod>();
    pod->footprint = Footprint(read_resources(field));
    pod->priority_class = field["priorityClass"].text();
    pod->finished = !is_set(field["active"]);
    pod->best_effort = is_set(field["bestEffort"]);
    pod->has_deadline = is_set(field["deadline"]);
    pod->cross_namespace_affinity = is_set(field["crossNamespace"]);
    return pod;
  }
  if (const Field field = entry["claim"]) {
    auto claim = std::make_shared<Claim>();
    claim->storage = read_quantity(field["storage"]);
    claim->storage_class = field["class"].text();
    claim->attributes_classes = field["attributesClasses"].strings();
    return claim;
  }
  if (const Field field = entry["service"]) {
    auto service = std::make_shared<Service>();
    service->load_balancer = is_set(field["loadBalancer"]);
    service->node_ports = field["nodePorts"].integer().value_or(0);
    return service;
  }
  if (const Field field = entry["devices"]) {
    auto claim = std::make_shared<DeviceClaim>();
    claim->devices = read_resource_list(field);
    return claim;
  }
  return std::make_shared<Object>();
}

}  // namespace

std::string write_handover(const Handover& handover, Instant now) {
  std::vector<std::string> seen;
  for (const auto& [resource, version] : handover.seen)
    seen.push_back(fmt::format(R"({}:"{}")", json_string(resource), version));
  std::vector<std::string> entries;
  for (const Reservation& reservation : handover.reservations) {
    const Object& object = *reservation.object;
    entries.push_back(fmt::format(
        R"({{"resource":{},"namespace":{},"name":{},"uid":"{}","owner":"{}","oldVersion":"{}","ageMs":{}{}}})",
        json_string(object.resource), json_string(object.ns), json_string(object.name), object.uid.to_string(),
        object.owner.to_string(), reservation.old_version,
        std::chrono::floor<milliseconds>(now - reservation.made).count(), write_usage(object)));
  }
  return fmt::format(R"({{"version":{},"seen":{{{}}},"reservations":[{}]}})", format_version, join(seen, ","),
                     join(entries, ","));
}

Handover read_handover(std::string_view text, Instant now) {
  JsonParser parser;
  const Field document = parser.parse(text);
  if (document["version"].integer() != format_version)
    document["version"].fail("is not a format that this release reads");
  Handover handover;
  for (const auto& [resource, version] : document["seen"].members())
    handover.seen.emplace(resource, read_resource_version(version));
  for (const Field entry : document["reservations"].items()) {
    const auto object = read_usage(entry);
    object->resource = entry["resource"].required_text();
    object->ns = entry["namespace"].required_text();
    object->name = entry["name"].required_text();
    object->uid = Uid::from(entry["uid"].text());
    object->owner = Uid::from(entry["owner"].text());
    const milliseconds age(std::clamp<std::int64_t>(entry["ageMs"].integer().value_or(0), 0, 86'400'000));
    handover.reservations.push_back(
        {.object = object, .old_version = read_resource_version(entry["oldVersion"]), .made = now - age});
  }
  return handover;
}

}  // namespace allot
