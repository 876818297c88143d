#include "quota/ledger/reservations.h"

#include <algorithm>

namespace allot {
namespace {

const Pod* taking_slots(const Reservation& reservation) {
  const auto* pod = as<Pod>(reservation.object);
  return pod != nullptr && !pod->node_name->empty() && !pod->volumes.empty() ? pod : nullptr;
}

}  // namespace

bool Reservation::settled_by(const Object& stored) const {
  if (type == Type::creates || type == Type::unknown || stored.uid != object->uid) return false;
  if (type == Type::write) return old_version == 0 || stored.resource_version > old_version;
  // A binding names no version, so other writes do not stop it.
  const auto* pod = as<Pod>(&stored);
  return pod != nullptr && !pod->node_name->empty();
}

Reservations::OfName Reservations::of(const Object& object) const {
  const auto* held = find_in(by_name_, key_of(object));
  return held != nullptr ? OfName(*held) : OfName();
}

Reservations::OfName Reservations::after(std::string_view ns, std::string_view resource,
                                         const std::optional<std::string>& name) const {
  const auto next =
      name ? by_name_.upper_bound(KeyView{ns, resource, *name}) : by_name_.lower_bound(KeyView{ns, resource, ""});
  const bool found = next != by_name_.end() && std::get<0>(next->first) == ns && std::get<1>(next->first) == resource;
  return found ? OfName(next->second) : OfName();
}

Reservations::OfName Reservations::after(const Object* last) const {
  const auto next = last != nullptr ? by_name_.upper_bound(key_of(*last)) : by_name_.begin();
  return next != by_name_.end() ? OfName(next->second) : OfName();
}

std::optional<std::string> Reservations::namespace_after(std::string_view ns) const {
  const auto next = by_name_.lower_bound(KeyView{std::string(ns) + '\0', "", ""});
  return next != by_name_.end() ? std::optional(std::get<0>(next->first)) : std::nullopt;
}

Reservations::OwnerKey Reservations::owner_key(const Reservation& reservation) {
  return {reservation.object->owner, StringHash()(reservation.object->ns), reservation.first_made, reservation.id};
}

void Reservations::add(Reservation reservation) {
  const Object& object = *reservation.object;
  if (object.owner) by_owner_.emplace(owner_key(reservation), &object);
  if (const Pod* pod = taking_slots(reservation)) by_node_[{*pod->node_name, reservation.id}] = pod;
  if (reservation.type == Reservation::Type::unknown) unknown_.insert(&object);
  const std::size_t load = reservation.load();
  load_[object.ns] += load;
  total_load_ += load;
  ++size_;
  by_name_[Key(key_of(object))].push_back(std::move(reservation));
}

bool Reservations::forget(const Reservation& reservation) {
  const Object& object = *reservation.object;
  if (object.owner) by_owner_.erase(owner_key(reservation));
  if (const Pod* pod = taking_slots(reservation)) by_node_.erase({*pod->node_name, reservation.id});
  unknown_.erase(&object);
  const std::size_t load = reservation.load();
  if (const auto in_namespace = load_.find(object.ns); (in_namespace->second -= load) == 0) load_.erase(in_namespace);
  total_load_ -= load;
  --size_;
  return true;
}

void Reservations::set_awaited(const Reservation& reservation, ResourceVersion version) {
  if (auto* held = find_in(by_name_, key_of(*reservation.object)))
    for (Reservation& one : *held)
      if (one.id == reservation.id) one.awaited = version;
}

std::vector<const Pod*> Reservations::on_node(std::string_view node, std::size_t most_volumes) const {
  std::vector<const Pod*> pods;
  std::size_t volumes = 0;
  for (auto at = by_node_.lower_bound({node, 0}); at != by_node_.end() && at->first.first == node; ++at) {
    if ((volumes += at->second->volumes.size()) > most_volumes) break;
    pods.push_back(at->second);
  }
  return pods;
}

std::size_t Reservations::load_in(std::string_view ns) const {
  const std::size_t* load = find_in(load_, ns);
  return load != nullptr ? *load : 0;
}

}  // namespace allot
