#include "quota/handlers/room_check.h"

#include <algorithm>
#include <boost/container/small_vector.hpp>

#include "quota/handlers/replacement.h"
#include "quota/handlers/shortfall.h"
#include "quota/handlers/unspecified.h"

namespace allot {
namespace {

// What a write does under one meter.
struct Growth {
  Quantity requested;  // Over the old object. Zero if it does not grow.
  Load added;          // To what its name is charged, and to what is kept for its group.
  Quantity unseen;     // What the old object has that the cache lacks.
};
using Growths = boost::container::small_vector<Growth, 8>;

// One limit that a write meets, and what is taken under it.
struct Limit {
  Bound bound;
  std::string_view key;
  std::uint32_t meter;
  const Quantity& hard;
  const Load& load;
  std::size_t line = 0;  // Of the level, if the bound is of a level.
};

class RoomCheck {
 public:
  RoomCheck(const Membership& membership, const Write& write, const Books& books, Instant now)
      : membership_(membership), metering_(membership.metering()), write_(write), books_(books), now_(now) {}

  Room run() {
    const Growths growths = measure_growth([](const Charge& /*any*/) { return true; });
    for (const Level* level = membership_.level; level != nullptr && !exceeded_; level = level->parent) {
      for (const Level::Line& line : level->lines)
        if (line.per_namespace)
          check({{level, true}, line.key, line.meter, *line.per_namespace, membership_.own(line.meter)}, growths);
      for (const CapByLabel& cap : level->caps)
        if (std::optional<Finding> refusal = check_cap(*level, cap, growths))
          return {Room::Fit::exceeded, std::move(*refusal)};
      for (std::size_t index = 0; index < level->lines.size(); ++index)
        if (const Level::Line& line = level->lines[index]; line.hard)
          check({{level}, line.key, line.meter, *line.hard, line, index}, growths);
    }
    if (exceeded_) return exceeded_.tell(Room::Fit::exceeded, membership_, write_);
    if (held_) return held_.tell(Room::Fit::held_by_reservations, membership_, write_);
    if (crowded_) return crowded_.tell(Room::Fit::owner_held_back, membership_, write_);
    return {};
  }

 private:
  // Measures under each meter in turn, and finds the scopes and the pools once.
  auto measurer(const Charge* charge) const {
    const bool counts = charge != nullptr && metering_.covers(*charge);
    const PoolSet pools = counts ? membership_.account->pools_of(*charge) : 0;
    return [this, charge, counts, pools](std::size_t meter) {
      return counts ? charge->measure(metering_.meters()[meter], pools) : Quantity();
    };
  }

  // Only the charges that `counts` picks are compared with the write's.
  Growths measure_growth(const auto& counts) const {
    const auto measure = [&](const Charge* charge) {
      return measurer(charge != nullptr && counts(*charge) ? charge : nullptr);
    };
    const auto wanted = measure(&write_.charge);
    const auto old = measure(write_.old_charge);
    const auto stored = measure(write_.stored);
    Growths growths(metering_.meters().size());
    for (std::size_t meter = 0; meter < growths.size(); ++meter) {
      const Quantity amount = wanted(meter);
      const Quantity before = old(meter);
      if (amount <= before) continue;
      const Quantity cached = stored(meter);
      Quantity charged = cached;
      for (const Reservation& reservation : write_.held)
        charged = std::max(charged, measure(&reservation.charge)(meter));
      Growth& growth = growths[meter];
      growth.requested = before.is_zero() ? amount : amount - before;
      growth.added.used = {amount - cached, free_of(amount, charged)};
      growth.unseen = free_of(before, cached);
      if (const auto& group = write_.group; group && membership_.root().is_shared())
        growth.added.awaited = {measure(&group->after.stored)(meter) - measure(&group->before.stored)(meter),
                                measure(&group->after.all)(meter) - measure(&group->before.all)(meter)};
    }
    return growths;
  }

  // Gives a finding if the write lacks the label.
  std::optional<Finding> check_cap(const Level& level, const CapByLabel& cap, const Growths& of_all_values) {
    if (cap.spec->is_of_pods && write_.charge.pod() == nullptr) return std::nullopt;
    const std::string_view value = value_under(cap, membership_.namespace_object(), write_.charge);
    // A pod that comes from another value grows by all that it uses.
    const bool may_come_from_another =
        cap.spec->is_of_pods && (write_.old_charge || write_.stored || !write_.held.empty() || write_.group);
    Growths of_value;
    if (may_come_from_another)
      of_value = measure_growth([&](const Charge& one) { return value_under(cap, nullptr, one) == value; });
    const Growths& growths = may_come_from_another ? of_value : of_all_values;
    for (std::size_t index = 0; index < cap.lines->size(); ++index) {
      const CapByLabel::Line& line = (*cap.lines)[index];
      const Quantity* limit = line.limit_for(value);
      if (limit == nullptr || growths[line.meter].requested.is_zero()) continue;
      if (value == unlabelled && cap.spec->refuses_unlabelled)
        return Finding{.rule = Rule::must_specify,
                       .message = "failed quota: " + level.quota->name + ": " + say_label_needed(cap, line.key),
                       .quota = level.quota->ref(),
                       .key = line.key};
      check({{&level, false, &cap, value}, line.key, line.meter, *limit, cap.load_of(value, index)}, growths);
    }
    return std::nullopt;
  }

  Quantity room_up_to(const Quantity& ceiling, const Limit& limit, Side side) const {
    if (!limit.bound.is_of_level()) return ceiling - limit.load.taken(side);
    return room_under(*membership_.level, *limit.bound.level, limit.line, ceiling, side);
  }

  static Quantity reserve_of(const Limit& limit) {
    return limit.bound.is_of_level() ? std::min(limit.hard, limit.bound.level->lines[limit.line].reserve) : Quantity();
  }

  static bool funds_floors(const Limit& limit) {
    const std::vector<Level*>& shares = limit.bound.level->children;
    return limit.bound.is_of_level() && std::any_of(shares.begin(), shares.end(), [&](const Level* share) {
             const auto line = share->line_of(limit.meter);
             return line && share->floor(*line).is_positive();
           });
  }

  // How much of a pod's usage only replaces what its workload has. The workload's pods are looked at only now.
  Quantity replacing_part(const Limit& limit, const Quantity& requested) {
    const std::vector<std::string>& users = limit.bound.level->quota->division.reserve.users;
    if (std::find(users.begin(), users.end(), write_.review.user) != users.end()) return requested;
    if (!replaced_) {
      const std::optional<FullWorkload> workload = find_full_workload(books_, write_.review);
      replaced_ = workload ? replaced_amounts(*membership_.account, *workload) : Amounts(metering_.meters().size());
    }
    return std::min(requested, (*replaced_)[limit.meter]);
  }

  // What the write would leave free, which is below zero if it does not fit.
  Quantity spare(const Limit& limit, const Growth& growth, Side side) {
    const Quantity need = growth.added.taken(side);
    // A later pod of a group takes from the room that is kept for that group. Deletes can raise that room past what was
    // judged, so it gives no right to another's floor. Otherwise only `hard` can stop the pod.
    if ((growth.added.awaited.*side).is_negative() && !need.is_positive()) {
      Quantity beside_floors = room_up_to(limit.hard, limit, side) - need;
      if (beside_floors.is_negative() && funds_floors(limit)) return beside_floors;
      return limit.hard - limit.load.used.*side - growth.added.used.*side;
    }
    const Quantity reserve = reserve_of(limit);
    Quantity outside_reserve = room_up_to(limit.hard - reserve, limit, side) - need;
    if (!outside_reserve.is_negative() || reserve.is_zero()) return outside_reserve;
    const Quantity replacing = replacing_part(limit, growth.requested);
    if (replacing.is_zero()) return outside_reserve;
    Quantity under_hard = room_up_to(limit.hard, limit, side) - need;
    if (need <= replacing) return under_hard;
    return std::min(under_hard, outside_reserve + replacing);
  }

  void check(const Limit& limit, const Growths& growths) {
    const Growth& growth = growths[limit.meter];
    if (growth.requested.is_zero()) return;
    const Quantity left = spare(limit, growth, &Tally::all);
    const bool fits = !left.is_negative();
    if (fits && (growth.added.used.all.is_zero() || !is_crowded_by_owner(limit, growth, left))) return;

    Shortfall& shortfall = fits ? crowded_ : spare(limit, growth, &Tally::stored).is_negative() ? exceeded_ : held_;
    const Quantity reserve = reserve_of(limit);
    const Quantity ceiling = limit.hard - reserve;
    const Load& load = limit.load;
    shortfall.add(limit.bound, {.key = limit.key,
                                .meter = limit.meter,
                                .requested = growth.requested,
                                .of_group = growth.added.awaited.stored,
                                .used = load.used.stored + growth.unseen,
                                .in_flight = load.taken(&Tally::all) - load.taken(&Tally::stored),
                                .for_floors = free_of(
                                    ceiling, load.taken(&Tally::stored) + room_up_to(ceiling, limit, &Tally::stored)),
                                .for_groups = load.awaited.stored,
                                .reserve = reserve.in_format(limit.hard.format()),
                                .limit = limit.hard});
  }

  // Room that only reservations keep for the pod's group counts with them. Past a bound on the work, the answer is yes:
  // the namespace's reservations do take that much.
  bool is_crowded_by_owner(const Limit& limit, const Growth& growth, const Quantity& left) {
    if (!write_.object.owner || membership_.member == nullptr) return false;
    const std::size_t meter = limit.meter;
    const Quantity room =
        write_.group ? std::max(Quantity(), room_up_to(limit.hard, limit, &Tally::all)) : left + growth.added.used.all;
    const Load& own = membership_.member->usage[meter];
    if (own.taken(&Tally::all) - own.taken(&Tally::stored) <= room) return false;

    constexpr int most_to_look_at = 1024;
    Quantity taken;
    books_.reservations.for_each_owned(write_.object, now_ - owner_patience + Duration(1), [&](const Object& object) {
      // Of two for one name, only one can be stored.
      if (const Reservation& first = books_.reservations.of(object).front(); first.object.get() == &object) {
        const Object* stored = books_.state.find(object.resource, object.ns, object.name);
        const Charge stored_charge = stored != nullptr ? Charge(*stored) : Charge();
        taken += free_of(measurer(&first.charge)(meter), measurer(&stored_charge)(meter));
      }
      return (taken <= room || write_.group) && ++looked_at_ < most_to_look_at;
    });
    if (const auto& group = write_.group; group && taken.is_positive() && membership_.root().is_shared())
      taken += measurer(&group->before.all)(meter) - measurer(&group->before.stored)(meter);
    return taken > room || looked_at_ >= most_to_look_at;
  }

  const Membership& membership_;
  const Metering& metering_;
  const Write& write_;
  const Books& books_;
  const Instant now_;
  std::optional<Amounts> replaced_;
  Shortfall exceeded_;
  Shortfall held_;
  Shortfall crowded_;
  int looked_at_ = 0;
};

}  // namespace

Room find_room(const Membership& membership, const Write& write, const Books& books, Instant now) {
  return RoomCheck(membership, write, books, now).run();
}

}  // namespace allot
