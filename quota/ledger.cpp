#include "quota/ledger.h"

#include "admission/objects/cluster_objects.h"

namespace allot {

Ledger::Ledger(State& state) : state_(state) {
  state.observe([this](const ObjectPtr& old, const ObjectPtr& now) { follow(old, now); });
}

void Ledger::follow(const ObjectPtr& old, const ObjectPtr& now) {
  const Object& subject = now ? *now : *old;
  if (!subject.ns.empty()) {
    totals_.charge(subject.ns, old.get(), reservations_.of(subject), -1);
    const bool old_is_gone = old && (!now || now->uid != old->uid);
    reservations_.end_if(subject, [&](const Reservation& reservation) {
      return (old_is_gone && reservation.object->uid == old->uid) || (now && reservation.settled_by(*now));
    });
    totals_.charge(subject.ns, now.get(), reservations_.of(subject), 1);
    totals_.refresh_namespace(subject.ns, false);
  } else if (subject.resource == Namespace::resource_name && !subject.name.empty()) {
    totals_.refresh_namespace(subject.name, true);
  }
  if (as<Quota>(old) != nullptr || as<Quota>(now) != nullptr) totals_.refresh_quota(old, now);
}

template <class Edit>
void Ledger::edit_reservations(const Object& subject, Edit edit) {
  const Object* stored = state_.find(subject.resource, subject.ns, subject.name);
  totals_.charge(subject.ns, stored, reservations_.of(subject), -1);
  edit(stored);
  totals_.charge(subject.ns, stored, reservations_.of(subject), 1);
  totals_.refresh_namespace(subject.ns, false);
}

void Ledger::reserve(ObjectPtr object, ResourceVersion old_version, Instant now) {
  const Reservation reservation{.object = std::move(object), .old_version = old_version, .made = now, .id = ++last_id_};
  edit_reservations(*reservation.object, [&](const Object* stored) {
    if (stored == nullptr || !reservation.settled_by(*stored)) reservations_.add(reservation);
  });
}

std::vector<Reservation> Ledger::made_before(Instant time) const {
  std::vector<Reservation> overdue;
  reservations_.for_each([&](Reservations::OfName held) {
    for (const Reservation& reservation : held)
      if (reservation.made < time) overdue.push_back(reservation);
  });
  return overdue;
}

bool Ledger::settle(const Reservation& overdue, const Object* found) {
  if (found != nullptr && overdue.settled_by(*found)) return false;
  edit_reservations(*overdue.object, [&](const Object* /*stored*/) {
    reservations_.end_if(*overdue.object, [&](const Reservation& reservation) { return reservation.id == overdue.id; });
  });
  return true;
}

void Ledger::drop_reservations() {
  for (const Reservation& reservation : made_before(Instant::max())) settle(reservation, nullptr);
}

}  // namespace allot
