#include "quota/ledger/ledger.h"

#include <algorithm>
#include <span>

#include "admission/kinds/cluster/namespace.h"

namespace allot {
namespace {

using Type = Reservation::Type;

constexpr std::size_t heaviest_to_reserve = 128 << 10;

// Only a pod with a node takes volume slots.
bool takes_same_slots(const Object& left, const Object& right) {
  const auto volumes_of = [](const Object& object) {
    const auto* pod = as<Pod>(&object);
    return pod != nullptr && !pod->node_name->empty() ? std::span(pod->volumes) : std::span<const PodVolume>();
  };
  return std::ranges::equal(volumes_of(left), volumes_of(right), [](const PodVolume& one, const PodVolume& other) {
    return one.name == other.name && (one.disk && other.disk ? *one.disk == *other.disk : one.disk == other.disk);
  });
}

// Groups also read who owns a pod, and when it began and ended.
bool is_charged_alike(const Object& before, const Object& after) {
  const auto place_in_group = [](const Object& object) {
    const auto* pod = as<Pod>(&object);
    return std::tuple(object.owner, object.created, pod != nullptr && pod->finished,
                      pod != nullptr ? pod->ended : Moment());
  };
  return place_in_group(before) == place_in_group(after) && Charge(before) == Charge(after);
}

std::optional<Charge> charge_if_any(const Object* object) {
  return object != nullptr ? std::optional<Charge>(*object) : std::nullopt;
}

bool can_merge(const Reservation& earlier, const Reservation& later) {
  if (earlier.object->owner != later.object->owner || !takes_same_slots(*earlier.object, *later.object)) return false;
  if (earlier.is_create() || later.is_create()) return earlier.is_create() && later.is_create();
  return earlier.type == later.type && earlier.object->uid == later.object->uid;
}

}  // namespace

Ledger::Ledger(State& state) : state_(state) {
  state.observe([this](const ObjectPtr& before, const ObjectPtr& after) { follow(before, after); });
}

void Ledger::restate_groups() {
  groups_.restate(totals_.now(),
                  [&](const std::string& ns, const Groups::Change& change) { totals_.await(ns, change); });
}

void Ledger::recharge(const Object& subject, const Object* stored_before, const Object* stored_after, auto edit) {
  // A Namespace is charged by its place in the accounts, and the room check counts those in flight.
  if (subject.ns.empty()) return edit();
  const auto add = [&](const Object* stored, int sign) {
    const Reservations::OfName held = reservations_.of(subject);
    totals_.charge(subject, charge_if_any(stored), held, sign);
    groups_.follow(stored, held, sign, totals_.now());
  };
  add(stored_before, -1);
  edit();
  add(stored_after, 1);
  restate_groups();
  totals_.follow_namespace(subject.ns, false);
}

void Ledger::follow(const ObjectPtr& before, const ObjectPtr& after) {
  const Object& subject = after ? *after : *before;
  groups_.follow_job(before.get(), after.get());
  // Most changes to an object are to its status.
  if (!before || !after || !is_charged_alike(*before, *after) || !reservations_.of(subject).empty())
    recharge(subject, before.get(), after.get(), [&] {
      const bool old_is_gone = before && before->uid && (!after || after->uid != before->uid);
      reservations_.end_if(subject, [&](const Reservation& reservation) {
        return (old_is_gone && reservation.object->uid == before->uid) || (after && reservation.settled_by(*after));
      });
    });
  restate_groups();
  if (subject.resource == Namespace::resource_name && !subject.name.empty())
    totals_.follow_namespace(subject.name, true);
  totals_.follow_policy(before, after);
  usage_.follow(before.get(), after.get());
}

// The first two creates stay apart, so that the watch can end them when an object is made, deleted and made again.
void Ledger::absorb_earlier(Reservation& reservation) {
  const Reservations::OfName held = reservations_.of(*reservation.object);
  if (held.empty() ||
      (held.size() == 1 && held[0].type == Type::write && held[0].object->uid != reservation.object->uid))
    return;
  const ObjectPtr subject = reservation.object;
  reservations_.end_if(*subject, [&](const Reservation& earlier) {
    auto both = can_merge(earlier, reservation) ? earlier.charge.maximum(reservation.charge) : std::nullopt;
    if (!both) return false;
    reservation.charge = std::move(*both);
    if (earlier.type == Type::creates || earlier.object->uid != reservation.object->uid) {
      const auto* pod = as<Pod>(subject);
      const auto without_uid = pod != nullptr ? std::make_shared<Pod>(*pod) : std::make_shared<Object>(*subject);
      without_uid->uid = {};
      reservation.object = without_uid;
      reservation.type = Type::creates;
    }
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
  reservation.proofs.clear();
  if (observer_) observer_(reservation);
  recharge(*subject, stored, stored, [&] {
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
  const Object* stored = state_.find(subject->resource, subject->ns, subject->name);
  recharge(*subject, stored, stored,
           [&] { reservations_.end_if(*subject, [&](const Reservation& one) { return one.id == id; }); });
}

void Ledger::advance_to(WallTime now) {
  totals_.advance_to(now);
  restate_groups();
}

void Ledger::drop_reservations() {
  for (const Reservation& reservation : all()) release(reservation);
}

}  // namespace allot
