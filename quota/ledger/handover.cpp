#include "quota/ledger/handover.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "admission/base/text.h"
#include "admission/json/parser.h"
#include "admission/json/writer.h"
#include "admission/kinds/cluster/service.h"
#include "admission/kinds/pods/device_claim.h"
#include "admission/kinds/pods/pod.h"
#include "admission/kinds/storage/claim.h"

namespace allot {
namespace {

using std::chrono::milliseconds;

using Type = Reservation::Type;

// In the order of Type.
constexpr std::array<std::string_view, 4> type_names{"", "creates", "binding", "unknown"};

// A sum can have more digits than a quantity may. It then stands for more than any quota allows.
std::string readable(const Quantity& amount) {
  const std::string text = amount.to_string();
  return text.size() <= Quantity::max_text_bytes && Quantity::parse(text) ? text : "999999999999e999";
}

void write_amounts(JsonWriter& out, std::string_view name, const ResourceList& list) {
  out.object(name, [&] {
    for (const auto& [key, amount] : list) out.member(key, readable(amount));
  });
}

void write_volume(JsonWriter& out, const PodVolume& volume) {
  out.member_unless_empty("name", volume.name);
  if (volume.disk) out.member("driver", volume.disk->driver), out.member("handle", volume.disk->handle);
  if (volume.claim_template) out.member("ephemeral", true);
  if (volume.claim_template && volume.claim_template->storage_class)
    out.member("class", *volume.claim_template->storage_class);
}

PodVolume read_volume(const Field& field) {
  PodVolume volume{field["name"].string()};
  if (field["driver"])
    volume.disk = std::make_shared<Disk>(Disk{field["driver"].string(), field["handle"].string(), true});
  if (!field["ephemeral"]) return volume;
  auto claim = std::make_shared<Claim>();
  if (field["class"]) claim->storage_class = field["class"].string();
  volume.claim_template = std::move(claim);
  return volume;
}

void write_pod(JsonWriter& out, const Pod& pod) {
  write_amounts(out, "requests", pod.strict_sums().requests);
  write_amounts(out, "limits", pod.strict_sums().limits);
  out.member("priorityClass", *pod.priority_class);
  out.member("active", pod.uses_quota());
  out.member("bestEffort", pod.best_effort);
  out.member("deadline", pod.has_deadline);
  out.member("crossNamespace", pod.cross_namespace_affinity);
  if (pod.hashed_names) out.member("hashedNames", true);
  out.member_unless_empty("node", *pod.node_name);
  if (pod.node_name->empty() && !pod.details->placement->unknown) out.member("placement", *pod.details->placement);
  if (!pod.node_name->empty() && !pod.volumes.empty())
    out.objects("volumes", pod.volumes, [&](const PodVolume& volume) { write_volume(out, volume); });
}

// All that meters, scopes, pools and volume slots read of an object, as further members.
void write_usage(JsonWriter& out, const Object& object) {
  if (const auto* pod = as<Pod>(&object)) out.object("pod", [&] { write_pod(out, *pod); });
  if (const auto* claim = as<Claim>(&object))
    out.object("claim", [&] {
      out.member("storage", readable(claim->storage));
      out.member("class", claim->storage_class.value_or(""));
      out.values("attributesClasses", claim->attributes_classes);
    });
  if (const auto* service = as<Service>(&object))
    out.object("service", [&] {
      out.member("loadBalancer", service->load_balancer);
      out.member("nodePorts", service->node_ports);
    });
  if (const auto* claim = as<DeviceClaim>(&object)) {
    out.member("devices", claim->devices);
    if (claim->for_extended_resource) out.member("forExtendedResource", true);
  }
}

void write_reservation(JsonWriter& out, const Reservation& reservation, Instant now) {
  const Object& object = *reservation.object;
  out.member("resource", object.resource);
  out.member("namespace", object.ns);
  out.member("name", object.name);
  out.member("uid", object.uid.to_string());
  out.member("owner", object.owner.to_string());
  out.member("oldVersion", std::to_string(reservation.old_version));
  out.member("ageMs", std::chrono::floor<milliseconds>(now - reservation.made).count());
  out.member_unless_empty("type", type_names.at(static_cast<std::size_t>(reservation.type)));
  write_usage(out, object);
}

Reservation unknown_writes(const Reservation& last) {
  auto writes = std::make_shared<Object>();
  writes->resource = last.object->resource;
  writes->ns = last.object->ns;
  writes->copies = 0;
  return {.object = std::move(writes), .made = last.made, .type = Type::unknown};
}

std::shared_ptr<Object> read_usage(const Field& entry) {
  const auto is_set = [](const Field& flag) { return flag.boolean().value_or(false); };
  if (const Field field = entry["pod"]) {
    auto pod = std::make_shared<Pod>();
    pod->footprint = Footprint(read_resources(field));
    pod->priority_class = shared_name(field["priorityClass"].text());
    pod->finished = !is_set(field["active"]);
    pod->best_effort = is_set(field["bestEffort"]);
    pod->has_deadline = is_set(field["deadline"]);
    pod->cross_namespace_affinity = is_set(field["crossNamespace"]);
    pod->hashed_names = is_set(field["hashedNames"]);
    pod->node_name = shared_name(field["node"].text());
    const Field placement = field["placement"];
    pod->details = Shared(PodDetails{Shared(placement ? read_placement(placement) : Placement{.unknown = true})});
    for (const Field volume : field["volumes"].items()) pod->volumes.push_back(read_volume(volume));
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
    claim->for_extended_resource = is_set(entry["forExtendedResource"]);
    return claim;
  }
  return std::make_shared<Object>();
}

}  // namespace

std::string write_handover(const Handover& handover, Instant now) {
  const auto& all = handover.reservations;
  return json_object([&](JsonWriter& out) {
    out.member("version",
               std::any_of(all.begin(), all.end(), [](auto& one) { return one.type == Type::unknown; }) ? 2 : 1);
    out.object("seen", [&] {
      for (const auto& [resource, version] : handover.seen) out.member(resource, std::to_string(version));
    });
    out.objects("reservations", all, [&](const Reservation& one) { write_reservation(out, one, now); });
  });
}

std::optional<std::string> write_handover_within(Handover handover, Instant now, std::size_t max_bytes) {
  std::string text = write_handover(handover, now);
  if (text.size() <= max_bytes) return text;

  struct Group {
    std::size_t bytes = 0;
    std::vector<Reservation> reservations;
  };
  const auto bytes_of = [&](const Reservation& one) {
    return 1 + json_object([&](JsonWriter& out) { write_reservation(out, one, now); }).size();
  };
  std::map<std::pair<std::string, std::string>, Group> by_namespace;
  for (Reservation& reservation : std::exchange(handover.reservations, {})) {
    Group& group = by_namespace[{reservation.object->ns, reservation.object->resource}];
    group.bytes += bytes_of(reservation);
    group.reservations.push_back(std::move(reservation));
  }
  std::vector<Group> groups;
  for (auto& [key, group] : by_namespace) groups.push_back(std::move(group));
  std::stable_sort(groups.begin(), groups.end(), [](const Group& a, const Group& b) { return a.bytes > b.bytes; });

  std::size_t bytes = text.size();
  for (Group& group : groups) {
    auto& open = group.reservations;
    if (bytes > max_bytes) {
      open = {unknown_writes(
          *std::max_element(open.begin(), open.end(), [](auto& a, auto& b) { return a.made < b.made; }))};
      bytes = bytes + bytes_of(open.front()) - group.bytes;
    }
    handover.reservations.insert(handover.reservations.end(), open.begin(), open.end());
  }
  text = write_handover(handover, now);
  return text.size() <= max_bytes ? std::optional(std::move(text)) : std::nullopt;
}

Handover read_handover(std::string_view text, Instant now) { return read_handover(JsonParser().parse(text), now); }

Handover read_handover(const Field& document, Instant now) {
  if (const auto version = document["version"].integer(); version != 1 && version != 2)
    document["version"].fail("is not a format that this release reads");

  Handover handover;
  for (const auto& [resource, version] : document["seen"].members())
    handover.seen.emplace(resource, read_resource_version(version));
  for (const Field entry : document["reservations"].items()) {
    const auto* name = std::find(type_names.begin(), type_names.end(), entry["type"].text());
    if (name == type_names.end()) entry["type"].fail("is not one that this release reads");
    const auto type = static_cast<Type>(name - type_names.begin());
    const auto object = read_usage(entry);
    object->resource = entry["resource"].required_text();
    object->ns = entry["namespace"].required_text();
    if (type == Type::unknown)
      object->copies = 0;
    else
      object->name = entry["name"].required_text();
    object->uid = Uid::from(entry["uid"].text());
    object->owner = Uid::from(entry["owner"].text());
    const milliseconds age(std::clamp<std::int64_t>(entry["ageMs"].integer().value_or(0), 0, 86'400'000));
    handover.reservations.push_back({object, read_resource_version(entry["oldVersion"]), now - age, type});
  }
  return handover;
}

}  // namespace allot
