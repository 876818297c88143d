#include "quota/handlers/room_check.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/container/small_vector.hpp>

#include "admission/base/text.h"

namespace allot {
namespace {

using Fit = Room::Fit;

// What a write does under one meter.
struct Growth {
  Quantity requested;  // Over the old object. Zero if it does not grow.
  Tally added;         // To what the name is charged.
  Quantity unseen;     // What the old object has that the cache lacks.
};

// The keys of one bound that do not fit, as the lists of a message.
struct Shortfall {
  const Level* level = nullptr;
  bool per_namespace = false;
  std::size_t first_line = 0;
  std::string requested;
  std::string used;
  std::string reserved;
  std::string kept;
  std::string limited;
};

std::string sharing(const Shortfall& shortfall) {
  const Quota& quota = *shortfall.level->quota;
  if (!quota.is_shared()) return {};
  const std::string what = quota.is_share() ? "QuotaShare in " + quota.ns : "ClusterQuota";
  if (shortfall.per_namespace) return fmt::format(" (a {}, and its limit for each namespace)", what);
  const std::size_t members = shortfall.level->member_count;
  if (members < 2) return fmt::format(" (a {}, shared by the namespaces that it selects)", what);
  return fmt::format(" (a {}, shared by {} namespaces)", what, members);
}

class RoomCheck {
 public:
  RoomCheck(const Membership& membership, const Write& write, const State& state, const Reservations& reservations,
            Instant now)
      : membership_(membership),
        metering_(membership.metering()),
        write_(write),
        state_(state),
        reservations_(reservations),
        now_(now) {}

  Room run() {
    measure_growth();
    for (const Level* level = membership_.level; level != nullptr && exceeded_.level == nullptr; level = level->parent)
      for (const bool per_namespace : {true, false})
        for (std::size_t line = 0; line < level->lines.size(); ++line) check(*level, line, per_namespace);

    if (exceeded_.level != nullptr)
      return tell(Fit::exceeded, exceeded_,
                  fmt::format("exceeded quota: {}, requested: {}, used: {}, {}limited: {}{}{}{}",
                              exceeded_.level->quota->name, exceeded_.requested, exceeded_.used, kept_part(exceeded_),
                              exceeded_.limited, sharing(exceeded_), largest_holders(), pool_advice()));
    if (held_.level != nullptr)
      return tell(
          Fit::held_by_reservations, held_,
          fmt::format(
              "quota {} has no room until other writes settle, requested: {}, used: {}, reserved: {}, {}limited: {}{}",
              held_.level->quota->name, held_.requested, held_.used, held_.reserved, kept_part(held_), held_.limited,
              sharing(held_)));
    if (crowded_.level != nullptr)
      return tell(
          Fit::owner_held_back, crowded_,
          fmt::format("earlier writes for this object's owner were allowed but not stored, and hold over half of "
                      "the free {} of quota {}. Another admission check may be refusing them; try again",
                      crowded_.level->lines[crowded_.first_line].key, crowded_.level->quota->name));
    return {};
  }

 private:
  // Measures under each meter in turn, and finds the scopes and the pools once.
  auto measurer(const Charge* charge) const {
    const bool counts = charge != nullptr && metering_.covers(*charge);
    const PoolSet pools = counts ? membership_.account->pools_of(*charge, state_) : 0;
    return [this, charge, counts, pools](std::size_t meter) {
      return counts ? charge->measure(metering_.meters()[meter], pools) : Quantity();
    };
  }

  void measure_growth() {
    const auto wanted = measurer(&write_.charge);
    const auto old = measurer(write_.old_charge);
    const auto stored = measurer(write_.stored);
    growth_.resize(metering_.meters().size());
    for (std::size_t meter = 0; meter < growth_.size(); ++meter) {
      const Quantity amount = wanted(meter);
      const Quantity before = old(meter);
      if (amount <= before) continue;
      const Quantity cached = stored(meter);
      Quantity charged = cached;
      for (const Reservation& reservation : write_.held)
        charged = std::max(charged, measurer(&reservation.charge)(meter));
      growth_[meter] = {before.is_zero() ? amount : amount - before,
                        {amount - cached, free_of(amount, charged)},
                        free_of(before, cached)};
    }
  }

  void check(const Level& level, std::size_t index, bool per_namespace) {
    const Level::Line& line = level.lines[index];
    const std::optional<Quantity>& limit = per_namespace ? line.per_namespace : line.hard;
    const Growth& growth = growth_[line.meter];
    if (!limit || growth.requested.is_zero()) return;
    const Tally own = per_namespace ? membership_.own(line.meter) : Tally();
    const Tally& used = per_namespace ? own : line.used;
    const auto free = [&](Side side) {
      return per_namespace ? *limit - used.*side : room_under(*membership_.level, level, index, *limit, side);
    };

    const Quantity room = free(&Tally::all);
    const bool fits = growth.added.all <= room;
    if (fits && (growth.added.all.is_zero() || !is_crowded_by_owner(line.meter, room))) return;
    Shortfall& shortfall = fits ? crowded_ : growth.added.stored > free(&Tally::stored) ? exceeded_ : held_;
    if (shortfall.level == nullptr) shortfall = {&level, per_namespace, index};
    if (shortfall.level != &level || shortfall.per_namespace != per_namespace) return;

    const auto append = [&](std::string& list, const Quantity& amount) {
      constexpr std::size_t longest = 4096;
      if (list.size() < longest) list += fmt::format("{}{}={}", list.empty() ? "" : ",", line.key, amount.to_string());
    };
    append(shortfall.requested, growth.requested);
    append(shortfall.used, used.stored + growth.unseen);
    append(shortfall.reserved, used.in_flight());
    append(shortfall.limited, *limit);
    if (const Quantity for_others = free_of(*limit, used.stored + free(&Tally::stored)); for_others.is_positive())
      append(shortfall.kept, for_others);
  }

  // Past a bound on the work, the answer is yes: the namespace's reservations do take that much.
  bool is_crowded_by_owner(std::size_t meter, const Quantity& room) {
    if (!write_.object.owner || membership_.member == nullptr || membership_.member->usage[meter].in_flight() <= room)
      return false;
    constexpr int most_to_look_at = 1024;
    Quantity taken;
    reservations_.for_each_owned(write_.object, now_ - owner_patience + Duration(1), [&](const Object& object) {
      // Of two for one name, only one can be stored.
      if (const Reservation& first = reservations_.of(object).front(); first.object.get() == &object) {
        const Object* stored = state_.find(object.resource, object.ns, object.name);
        const Charge stored_charge = stored != nullptr ? Charge(*stored) : Charge();
        taken += free_of(measurer(&first.charge)(meter), measurer(&stored_charge)(meter));
      }
      return taken <= room && ++looked_at_ < most_to_look_at;
    });
    return taken > room || looked_at_ >= most_to_look_at;
  }

  static std::string kept_part(const Shortfall& shortfall) {
    return shortfall.kept.empty() ? "" : fmt::format("kept for others: {}, ", shortfall.kept);
  }

  // A flat ClusterQuota keeps Kubernetes' message.
  std::string largest_holders() const {
    constexpr std::size_t most_to_compare = 2048;
    const Level& level = *exceeded_.level;
    if (exceeded_.per_namespace || membership_.account->levels().size() == 1 ||
        level.children.size() + level.outside.size() > most_to_compare)
      return {};
    std::vector<std::string> parts;
    for (const Holder& holder : allot::largest_holders(level, exceeded_.first_line, 3))
      parts.push_back(fmt::format("{} {} ({})", holder.is_share ? "share" : "namespace", holder.name,
                                  holder.used[exceeded_.first_line].to_string()));
    return parts.empty()
               ? ""
               : fmt::format(". Largest holders of {}: {}", level.lines[exceeded_.first_line].key, join(parts, ", "));
  }

  std::string pool_advice() const {
    const PodCharge* pod = write_.charge.pod();
    const std::string& name = metering_.meters()[exceeded_.level->lines[exceeded_.first_line].meter].key.pool;
    for (const Quota::Pool& pool : metering_.pools())
      if (pool.name == name && pod != nullptr && pod->traits.node->empty()) return ". " + how_to_avoid(pool);
    return {};
  }

  Room tell(Fit fit, const Shortfall& shortfall, std::string message) const {
    return {fit,
            {.rule = fit == Fit::exceeded ? Rule::exceeded_quota : Rule::try_again,
             .message = std::move(message),
             .quota = shortfall.level->quota->ref(),
             .key = std::string(shortfall.level->lines[shortfall.first_line].key),
             .mode = membership_.root().division.mode}};
  }

  const Membership& membership_;
  const Metering& metering_;
  const Write& write_;
  const State& state_;
  const Reservations& reservations_;
  const Instant now_;
  boost::container::small_vector<Growth, 8> growth_;
  Shortfall exceeded_;
  Shortfall held_;
  Shortfall crowded_;
  int looked_at_ = 0;
};

}  // namespace

Room find_room(const Membership& membership, const Write& write, const State& state, const Reservations& reservations,
               Instant now) {
  return RoomCheck(membership, write, state, reservations, now).run();
}

}  // namespace allot
