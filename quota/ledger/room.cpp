#include "quota/ledger/room.h"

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
  const Tier* tier = nullptr;
  bool per_namespace = false;
  std::size_t first_line = 0;
  std::string requested;
  std::string used;
  std::string reserved;
  std::string kept;
  std::string limited;
};

std::string sharing(const Shortfall& shortfall) {
  const Quota& quota = *shortfall.tier->quota;
  if (!quota.is_shared()) return {};
  const std::string what = quota.is_share() ? "QuotaShare in " + quota.ns : "ClusterQuota";
  if (shortfall.per_namespace) return fmt::format(" (a {}, and its limit for each namespace)", what);
  const std::size_t members = shortfall.tier->member_count;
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
    const auto path = membership_.path();
    const Tier* tier = membership_.tier;
    for (std::size_t top = 0; tier != nullptr && exceeded_.tier == nullptr; ++top, tier = tier->parent)
      for (const bool per_namespace : {true, false})
        for (std::size_t line = 0; line < tier->lines.size(); ++line)
          check({path.data(), path.size()}, top, *tier, line, per_namespace);

    if (exceeded_.tier != nullptr)
      return tell(Fit::exceeded, exceeded_,
                  fmt::format("exceeded quota: {}, requested: {}, used: {}, {}limited: {}{}{}{}",
                              exceeded_.tier->quota->name, exceeded_.requested, exceeded_.used, kept_part(exceeded_),
                              exceeded_.limited, sharing(exceeded_), largest_holders(), pool_advice()));
    if (held_.tier != nullptr)
      return tell(
          Fit::held_by_reservations, held_,
          fmt::format(
              "quota {} has no room until other writes settle, requested: {}, used: {}, reserved: {}, {}limited: {}{}",
              held_.tier->quota->name, held_.requested, held_.used, held_.reserved, kept_part(held_), held_.limited,
              sharing(held_)));
    if (crowded_.tier != nullptr)
      return tell(
          Fit::owner_held_back, crowded_,
          fmt::format("earlier writes for this object's owner were allowed but not stored, and hold over half of "
                      "the free {} of quota {}. Another admission check may be refusing them; try again",
                      crowded_.tier->lines[crowded_.first_line].key, crowded_.tier->quota->name));
    return {};
  }

 private:
  // Measures under each meter in turn, and finds the scopes and the pools once.
  auto measurer(const Object* object) const {
    const bool counts = object != nullptr && metering_.covers(*object);
    const PoolSet pools = counts ? membership_.account->pools_of(*object, state_) : 0;
    return [this, object, counts, pools](std::size_t meter) {
      return counts ? metering_.measure(meter, *object, pools) : Quantity();
    };
  }

  void measure_growth() {
    const auto wanted = measurer(&write_.object);
    const auto old = measurer(write_.old_object);
    const auto stored = measurer(write_.stored);
    growth_.resize(metering_.meters().size());
    for (std::size_t meter = 0; meter < growth_.size(); ++meter) {
      const Quantity amount = wanted(meter);
      const Quantity before = old(meter);
      if (amount <= before) continue;
      const Quantity cached = stored(meter);
      Quantity charged = cached;
      for (const Reservation& reservation : write_.held)
        charged = std::max(charged, measurer(reservation.object.get())(meter));
      growth_[meter] = {before.is_zero() ? amount : amount - before,
                        {amount - cached, free_of(amount, charged)},
                        free_of(before, cached)};
    }
  }

  void check(Path path, std::size_t top, const Tier& tier, std::size_t index, bool per_namespace) {
    const Level::Line& line = tier.lines[index];
    const std::optional<Quantity>& limit = per_namespace ? line.per_namespace : line.hard;
    const Growth& growth = growth_[line.meter];
    if (!limit || growth.requested.is_zero()) return;
    const Tally own = per_namespace ? membership_.own(line.meter) : Tally();
    const Tally& used = per_namespace ? own : line.used;
    const auto kept = [&](Side side) { return per_namespace ? Quantity() : kept_from(path, top, index, side); };
    const auto free = [&](Side side) { return *limit - used.*side - kept(side); };

    const Quantity room = free(&Tally::all);
    const bool fits = growth.added.all <= room;
    if (fits && (growth.added.all.is_zero() || !is_crowded_by_owner(line.meter, room))) return;
    Shortfall& shortfall = fits ? crowded_ : growth.added.stored > free(&Tally::stored) ? exceeded_ : held_;
    if (shortfall.tier == nullptr) shortfall = {&tier, per_namespace, index};
    if (shortfall.tier != &tier || shortfall.per_namespace != per_namespace) return;

    const auto append = [&](std::string& list, const Quantity& amount) {
      constexpr std::size_t longest = 4096;
      if (list.size() < longest) list += fmt::format("{}{}={}", list.empty() ? "" : ",", line.key, amount.to_string());
    };
    append(shortfall.requested, growth.requested);
    append(shortfall.used, used.stored + growth.unseen);
    append(shortfall.reserved, used.reserved());
    append(shortfall.limited, *limit);
    if (const Quantity for_others = kept(&Tally::stored); for_others.is_positive()) append(shortfall.kept, for_others);
  }

  // Past a bound on the work, the answer is yes: the namespace's reservations do take that much.
  bool is_crowded_by_owner(std::size_t meter, const Quantity& room) {
    if (!write_.object.owner || membership_.member == nullptr || membership_.member->usage[meter].reserved() <= room)
      return false;
    constexpr int most_to_look_at = 1024;
    Quantity taken;
    reservations_.for_each_owned(write_.object, now_ - owner_patience + Duration(1), [&](const Object& object) {
      // Of two for one name, only one can be stored.
      if (reservations_.of(object).front().object.get() == &object)
        taken +=
            free_of(measurer(&object)(meter), measurer(state_.find(object.resource, object.ns, object.name))(meter));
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
    const Tier& tier = *exceeded_.tier;
    if (exceeded_.per_namespace || membership_.account->tiers().size() == 1 ||
        tier.children.size() + tier.outside.size() > most_to_compare)
      return {};
    std::vector<std::string> parts;
    for (const Holder& holder : allot::largest_holders(tier, exceeded_.first_line, 3))
      parts.push_back(
          fmt::format("{} {} ({})", holder.is_share ? "share" : "namespace", holder.name, holder.amount.to_string()));
    return parts.empty()
               ? ""
               : fmt::format(". Largest holders of {}: {}", tier.lines[exceeded_.first_line].key, join(parts, ", "));
  }

  std::string pool_advice() const {
    const auto* pod = as<Pod>(&write_.object);
    const std::string& name = metering_.meters()[exceeded_.tier->lines[exceeded_.first_line].meter].pool;
    for (const Quota::Pool& pool : metering_.pools())
      if (pool.name == name && pod != nullptr && pod->node_name->empty()) return ". " + how_to_avoid(pool);
    return {};
  }

  Room tell(Fit fit, const Shortfall& shortfall, std::string message) const {
    return {fit,
            {.rule = fit == Fit::exceeded ? Rule::exceeded_quota : Rule::try_again,
             .message = std::move(message),
             .quota = shortfall.tier->quota->ref(),
             .key = std::string(shortfall.tier->lines[shortfall.first_line].key),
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
