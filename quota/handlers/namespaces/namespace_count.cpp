#include "quota/handlers/namespaces/namespace_count.h"

#include <algorithm>

#include "quota/handlers/holding.h"
#include "quota/handlers/shortfall.h"
#include "quota/handlers/unspecified.h"

namespace allot {
namespace {

// Where a namespace with some labels sits in one account.
struct Position {
  Position(const Account& account, const Labels* its_labels)
      : labels(its_labels),
        level(labels != nullptr && account.quota().selects(*labels) ? account.place(*labels).level : nullptr) {}

  bool is_under(const Bound& bound) const {
    const Level* above = level;
    while (above != nullptr && above != bound.level) above = above->parent;
    return above != nullptr &&
           (bound.cap == nullptr || find_label(*labels, bound.cap->spec->label).value_or(unlabelled) == bound.value);
  }

  const Labels* labels;  // Null for a namespace that does not exist.
  const Level* level;
};

const Labels* labels_of(const Object* object) {
  const auto* ns = as<Namespace>(object);
  return ns != nullptr ? &ns->labels : nullptr;
}

class ArrivalCheck {
 public:
  ArrivalCheck(const Books& books, const Membership& target, const Review& review)
      : target_(target), review_(review), before_(*target.account, labels_of(review.old_object.get())) {
    const Account& account = *target.account;
    books.reservations.for_each_named("", Namespace::resource_name, "", [&](const Reservation& one) {
      const auto* charge = std::get_if<NamespaceCharge>(&one.charge.kind);
      if (charge == nullptr || one.object->name == review.name) return;
      const Object* stored = books.state.find(Namespace::resource_name, "", one.object->name);
      in_flight_.push_back({one.object->name, {account, labels_of(stored)}, {account, &charge->labels}});
    });
  }

  // Nothing if no limit counts the namespace anew.
  std::optional<Room> run(std::uint32_t meter) {
    for (const Level* level = target_.level; level != nullptr; level = level->parent) {
      for (const CapByLabel& cap : level->caps)
        if (auto refusal = check_cap(*level, cap, meter)) return Room{Room::Fit::exceeded, std::move(*refusal)};
      const auto index = level->line_of(meter);
      if (!index || !level->lines[*index].hard) continue;
      const Level::Line& line = level->lines[*index];
      const std::vector<std::string>& users = level->quota->division.reserve.users;
      const bool may_take_reserve = std::find(users.begin(), users.end(), review_.user) != users.end();
      const Quantity ceiling = may_take_reserve ? *line.hard : line.growth_limit();
      check({level}, room_under(*target_.level, *level, *index, ceiling, &Tally::stored),
            {.key = line.key,
             .meter = meter,
             .used = line.used.stored,
             .reserve = *line.hard - ceiling,
             .limit = *line.hard});
    }
    const Charge charge(*review_.object);
    const Write write{review_, *review_.object, charge, nullptr, nullptr, {}};
    if (exceeded_) return exceeded_.tell(Room::Fit::exceeded, target_, write);
    if (held_) return held_.tell(Room::Fit::held_by_reservations, target_, write);
    return is_counted_ ? std::optional(Room()) : std::nullopt;
  }

 private:
  struct Move {
    std::string_view name;
    Position from;
    Position to;
  };

  std::optional<Finding> check_cap(const Level& level, const CapByLabel& cap, std::uint32_t meter) {
    for (std::size_t index = 0; !cap.spec->is_of_pods && index < cap.lines->size(); ++index) {
      const CapByLabel::Line& line = (*cap.lines)[index];
      const Bound bound{&level, false, &cap, value_under(cap, review_.object.get(), {})};
      const Quantity* limit = line.limit_for(bound.value);
      if (line.meter != meter || limit == nullptr || before_.is_under(bound)) continue;
      if (bound.value == unlabelled && cap.spec->refuses_unlabelled)
        return Finding{.rule = Rule::must_specify,
                       .message = "failed quota: " + level.quota->name + ": " + say_label_needed(cap, line.key),
                       .quota = level.quota->ref(),
                       .key = line.key,
                       .mode = target_.root().division.mode};
      const Quantity used = cap.load_of(bound.value, index).used.stored;
      check(bound, *limit - used, {.key = line.key, .meter = meter, .used = used, .limit = *limit});
    }
    return std::nullopt;
  }

  void check(const Bound& bound, const Quantity& room, Shortfall::Key key) {
    if (before_.is_under(bound)) return;
    is_counted_ = true;
    std::set<std::string_view> arriving;
    for (const Move& move : in_flight_)
      if (move.to.is_under(bound) && !move.from.is_under(bound)) arriving.insert(move.name);
    key.requested = Quantity(1);
    key.in_flight = Quantity(std::ssize(arriving));
    key.for_floors = free_of(key.limit - key.reserve, key.used + room);
    if (room < key.requested + key.in_flight) (room < key.requested ? exceeded_ : held_).add(bound, key);
  }

  const Membership& target_;
  const Review& review_;
  const Position before_;
  std::vector<Move> in_flight_;
  Shortfall exceeded_;
  Shortfall held_;
  bool is_counted_ = false;
};

}  // namespace

Verdict judge_namespace_count(Ledger& ledger, const QuotaSettings& settings, const Review& review,
                              const Context& context) {
  const Labels* labels = labels_of(review.object.get());
  const Labels* old_labels = labels_of(review.old_object.get());
  if (labels == nullptr || (old_labels != nullptr && *old_labels == *labels)) return Verdict::allow();

  static const QuotaKey key("count/namespaces");
  Findings denials;
  Findings delays;
  bool binds = false;
  for (const Membership& target : ledger.totals().selecting(*labels)) {
    const auto meters = target.metering().find(key);
    auto room =
        meters.empty() ? std::nullopt : ArrivalCheck(ledger.totals().books(), target, review).run(meters.front());
    if (!room) continue;
    const bool is_enforced = target.root().division.mode == Mode::enforce;
    binds = binds || is_enforced;
    if (room->fit == Room::Fit::exceeded) denials.push_back(std::move(room->finding));
    if (room->fit == Room::Fit::held_by_reservations && is_enforced) delays.push_back(std::move(room->finding));
  }
  // The chain lets the denials of a softer quota pass, and the place under the others must then still be held.
  const auto is_soft = [](const Finding& denial) { return denial.mode != Mode::enforce; };
  if (!binds || context.thorough || !std::all_of(denials.begin(), denials.end(), is_soft))
    return Verdict::deny(std::move(denials));
  Verdict verdict;
  if (delays.empty() || context.role != Role::leader || context.mode != Mode::enforce) {
    const ResourceVersion old_version = review.old_object ? review.old_object->resource_version : 0;
    verdict = hold_room(ledger, settings, review, context, {review.object, old_version, context.now});
  } else {
    verdict = Verdict::retry(delays.front().message, Verdict::Action::wait);
  }
  verdict.let_pass = std::move(denials);
  return verdict;
}

}  // namespace allot
