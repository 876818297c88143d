#include "quota/reservations.h"

#include <algorithm>

#include "admission/base/string_map.h"

namespace allot {

Reservations::OfName Reservations::of(const Object& object) const {
  const auto* held = find_in(by_name_, key_of(object));
  return held != nullptr ? OfName(*held) : OfName();
}

void Reservations::add(Reservation reservation) {
  if (reservation.object->owner) by_owner_.emplace(reservation.object->owner, reservation.made);
  ++size_;
  by_name_[Key(key_of(*reservation.object))].push_back(std::move(reservation));
}

bool Reservations::forget(const Reservation& reservation) {
  if (reservation.object->owner) by_owner_.erase(by_owner_.find({reservation.object->owner, reservation.made}));
  --size_;
  return true;
}

bool Reservations::any_in(std::string_view ns) const {
  const auto first = by_name_.lower_bound(KeyView{ns, "", ""});
  return first != by_name_.end() && std::get<0>(first->first) == ns;
}

std::optional<Instant> Reservations::oldest_of(const Uid& owner) const {
  const auto first = by_owner_.lower_bound({owner, Instant::min()});
  if (first == by_owner_.end() || first->first != owner) return std::nullopt;
  return first->second;
}

}  // namespace allot
