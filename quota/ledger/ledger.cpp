#include "quota/ledger/ledger.h"

#include <algorithm>

#include "admission/kinds/cluster/namespace.h"

namespace allot {
namespace {

using Type = Reservation::Type;

constexpr std::size_t heaviest_to_reserve = 128 << 10;

// Most changes to a pod are to its status.
bool is_charged_alike(const ObjectPtr& old, const ObjectPtr& now) {
  const auto* before = as<Pod>(old);
  const auto* after = as<Pod>(now);
  if (before == nullptr || after == nullptr) return false;
  const auto traits = [](const Pod& pod) {
    return std::tuple(pod.uses_quota(), pod.best_effort, pod.has_deadline, pod.cross_namespace_affinity,
                      pod.hashed_names, pod.copies, std::string_view(*pod.priority_class),
                      std::string_view(*pod.node_name));
  };
  return before->footprint.is(after->footprint) && before->details.is(after->details) &&
         traits(*before) == traits(*after);
}

bool is_create(const Reservation& reservation) {
  return reservation.type == Type::creates || (reservation.type == Type::write && reservation.old_version == 0);
}

bool can_merge(const Reservation& earlier, const Reservation& later) {
  if (is_create(earlier) || is_create(later)) return is_create(earlier) && is_create(later);
  return earlier.type == later.type && earlier.object->uid == later.object->uid;
}

}  // namespace

Ledger::Ledger(State& state) : state_(state) {
  state.observe([this](const ObjectPtr& old, const ObjectPtr& now) { follow(old, now); });
}

void Ledger::follow(const ObjectPtr& old, const ObjectPtr& now) {
  const Object& subject = now ? *now : *old;
  if (!subject.ns.empty()) {
    const Reservations::OfName held = reservations_.of(subject);
    if (held.empty() && is_charged_alike(old, now)) return;
    totals_.charge(subject.ns, old.get(), held, -1);
    const bool old_is_gone = old && old->uid && (!now || now->uid != old->uid);
    reservations_.end_if(subject, [&](const Reservation& reservation) {
      return (old_is_gone && reservation.object->uid == old->uid) || (now && reservation.settled_by(*now));
    });
    totals_.charge(subject.ns, now.get(), reservations_.of(subject), 1);
    totals_.follow_namespace(subject.ns, false);
  } else if (subject.resource == Namespace::resource_name && !subject.name.empty()) {
    totals_.follow_namespace(subject.name, true);
  }
  totals_.follow_policy(old, now);
}

template <class Edit>
void Ledger::edit_reservations(const Object& subject, const Object* stored, Edit edit) {
  totals_.charge(subject.ns, stored, reservations_.of(subject), -1);
  edit();
  totals_.charge(subject.ns, stored, reservations_.of(subject), 1);
  totals_.follow_namespace(subject.ns, false);
}

// The first two creates stay apart, so that the watch can end them when an object is made, deleted and made again.
void Ledger::absorb_earlier(Reservation& reservation) {
  const Reservations::OfName held = reservations_.of(*reservation.object);
  if (held.empty() ||
      (held.size() == 1 && held[0].type == Type::write && held[0].object->uid != reservation.object->uid))
    return;
  const ObjectPtr subject = reservation.object;
  reservations_.end_if(*subject, [&](const Reservation& earlier) {
    const auto both = can_merge(earlier, reservation) ? covering(*earlier.object, *reservation.object) : nullptr;
    if (!both) return false;
    if (earlier.type == Type::creates || earlier.object->uid != both->uid) {
      reservation.type = Type::creates;
      both->uid = {};
    }
    reservation.object = both;
    reservation.old_version = std::max(reservation.old_version, earlier.old_version);
    reservation.made = std::max(reservation.made, earlier.made);
    reservation.first_made = std::min(reservation.first_made, earlier.first_made);
    return true;
  });
}

void Ledger::reserve(Reservation reservation) {
  if (reservation.object->weight() > heaviest_to_reserve) reservation.object = reservation.object->shed();
  const ObjectPtr subject = reservation.object;
  const Object* stored = state_.find(subject->resource, subject->ns, subject->name);
  if (stored != nullptr && reservation.settled_by(*stored)) return;
  reservation.id = ++last_id_;
  reservation.awaited = 0;
  if (observer_) observer_(reservation);
  edit_reservations(*subject, stored, [&] {
    absorb_earlier(reservation);
    reservations_.add(std::move(reservation));
  });
}

std::vector<Reservation> Ledger::all() const {
  std::vector<Reservation> open;
  open.reserve(reservations_.size());
  reservations_.for_each([&](const Reservation& reservation) { open.push_back(reservation); });
  return open;
}

bool Ledger::settle(const Reservation& overdue, const Object* found, ResourceVersion reached) {
  const bool may_be_stored = found != nullptr && (overdue.type != Type::write || overdue.settled_by(*found));
  if (may_be_stored && found->resource_version > reached) {
    reservations_.set_awaited(overdue, found->resource_version);
    return false;
  }
  release(overdue);
  return true;
}

void Ledger::release(const Reservation& reservation) {
  const ObjectPtr subject = reservation.object;
  const std::uint64_t id = reservation.id;
  edit_reservations(*subject, state_.find(subject->resource, subject->ns, subject->name),
                    [&] { reservations_.end_if(*subject, [&](const Reservation& one) { return one.id == id; }); });
}

void Ledger::drop_reservations() {
  for (const Reservation& reservation : all()) release(reservation);
}

}  // namespace allot
