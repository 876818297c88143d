#include "quota/ledger/handover.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "admission/base/text.h"
#include "admission/json/parser.h"
#include "admission/json/writer.h"

namespace allot {
namespace {

using std::chrono::milliseconds;

using Type = Reservation::Type;

// In the order of Type.
constexpr std::array<std::string_view, 4> type_names{"", "creates", "binding", "unknown"};

void write_volume(JsonWriter& out, const PodVolume& volume) {
  out.member_unless_empty("name", volume.name);
  if (volume.disk) {
    out.member("driver", volume.disk->driver);
    out.member("handle", volume.disk->handle);
  }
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

void write_reservation(JsonWriter& out, const Reservation& reservation, Instant now) {
  const Object& object = *reservation.object;
  out.member("resource", object.resource);
  // The format wants a namespace, and only a Namespace is reserved with none.
  out.member("namespace", object.ns.empty() ? std::string_view(Namespace::resource_name) : object.ns);
  out.member("name", object.name);
  out.member("uid", object.uid.to_string());
  out.member("owner", object.owner.to_string());
  out.member("oldVersion", std::to_string(reservation.old_version));
  out.member("ageMs", std::chrono::floor<milliseconds>(now - reservation.made).count());
  out.member_unless_empty("type", type_names.at(static_cast<std::size_t>(reservation.type)));
  const auto* pod = as<Pod>(&object);
  if (pod == nullptr || pod->node_name->empty() || pod->volumes.empty()) return reservation.charge.write(out);
  out.object("pod", [&] {
    reservation.charge.pod()->write_members(out);
    out.objects("volumes", pod->volumes, [&](const PodVolume& volume) { write_volume(out, volume); });
  });
}

Reservation unknown_writes(const Reservation& last) {
  auto writes = std::make_shared<Object>();
  writes->resource = last.object->resource;
  writes->ns = last.object->ns;
  writes->copies = 0;
  return {.object = std::move(writes), .made = last.made, .type = Type::unknown};
}

// A pod if the write takes volume slots on a node, and else a bare object.
std::shared_ptr<Object> read_slots(const Field& stored_pod) {
  if (stored_pod["volumes"].items().empty()) return std::make_shared<Object>();
  auto pod = std::make_shared<Pod>();
  pod->node_name = shared_name(stored_pod["node"].text());
  for (const Field volume : stored_pod["volumes"].items()) pod->volumes.push_back(read_volume(volume));
  return pod;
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
    const auto object = read_slots(entry["pod"]);
    object->resource = entry["resource"].required_text();
    if (object->resource != Namespace::resource_name) object->ns = entry["namespace"].required_text();
    if (type == Type::unknown)
      object->copies = 0;
    else
      object->name = entry["name"].required_text();
    object->uid = Uid::from(entry["uid"].text());
    object->owner = Uid::from(entry["owner"].text());
    const milliseconds age(std::clamp<std::int64_t>(entry["ageMs"].integer().value_or(0), 0, 86'400'000));
    Charge charge = type == Type::unknown ? Charge(*object) : Charge(object->resource, entry);
    handover.reservations.push_back(
        {object, read_resource_version(entry["oldVersion"]), now - age, type, std::move(charge)});
  }
  return handover;
}

}  // namespace allot
