#include "quota/handlers/hours_check.h"

#include <fmt/core.h>

#include <algorithm>

#include "admission/base/text.h"

namespace allot {
namespace {

Quantity growth_under(const Account& account, const Charge& charge, const Charge* old_charge, std::uint32_t meter) {
  return use_under(account, &charge, meter) - use_under(account, old_charge, meter);
}

// Nothing for a pod with no deadline.
std::optional<std::chrono::seconds> time_left(const Charge& charge, const Charge* old_charge, WallTime now) {
  const std::optional<std::chrono::seconds> lifetime = lifetime_of(charge);
  if (!lifetime || old_charge == nullptr || old_charge->pod() == nullptr || !is_running(*old_charge)) return lifetime;
  return std::clamp<std::chrono::seconds>(old_charge->pod()->started + *lifetime - now, {}, *lifetime);
}

class HoursCheck {
 public:
  HoursCheck(const Membership& membership, const Write& write, bool needs_lease)
      : account_(*membership.account),
        write_(write),
        needs_lease_(needs_lease),
        time_left_(time_left(write.charge, write.old_charge, account_.clock())) {}

  Room check(const Level& level, const HoursView& budget) const {
    const auto tell = [&](Room::Fit fit, Rule rule, std::string message) {
      return Room{fit, {rule, std::move(message), {}, level.quota->ref(), budget.key, account_.quota().division.mode}};
    };
    const std::string& name = level.quota->name;
    const Quantity growth = growth_under(account_, write_.charge, write_.old_charge, budget.meter);
    if (!growth.is_positive()) return {};
    if (!time_left_ && !budget.meters_without_deadline)
      return tell(Room::Fit::exceeded, Rule::must_specify,
                  fmt::format("failed quota: {}: must specify spec.activeDeadlineSeconds, since the {} has a budget of "
                              "hours for {}. In a Job, set it in the pod's template",
                              name, level.quota->kind(), budget.key));

    const Milli wanted = time_left_ ? to_milli(growth * time_left_->count()) : 0;
    if (time_left_ ? wanted > budget.left() : budget.left() == 0)
      return tell(
          Room::Fit::exceeded, Rule::exceeded_quota,
          fmt::format("exceeded quota: {}, hours of {}: requested: {}, {}. {}", name, budget.key,
                      time_left_ ? hours_text(wanted) : "no deadline", say_hours(budget), advise(budget, growth)));
    // An earlier try of this write, and this one, cannot both be stored.
    const Milli reserved =
        budget.in_flight - to_milli(seconds_in_flight(account_, write_.stored, write_.held, budget.meter));
    if (wanted > 0 && wanted + reserved > budget.left())
      return tell(Room::Fit::held_by_reservations, Rule::try_again,
                  fmt::format("quota {} has no hours of {} until other writes settle, requested: {}, reserved: {}, {}",
                              name, budget.key, hours_text(wanted), hours_text(reserved), say_hours(budget)));
    if (!needs_lease_ || has_lease(budget, wanted)) return {};
    return tell(Room::Fit::held_by_reservations, Rule::try_again,
                fmt::format("allot must store a UsageRecord of quota {} before it commits more hours; try again. If "
                            "this lasts, allot's log says why",
                            account_.quota().name));
  }

 private:
  bool has_lease(const HoursView& budget, Milli wanted) const {
    UsageBook& book = *account_.book();
    HoursLease& lease = book.leases[budget.row];
    if (book.has_read() && lease.covers(wanted)) return true;
    lease.ask_for(wanted);
    return false;
  }

  std::string advise(const HoursView& budget, const Quantity& growth) const {
    std::string renewal = "A new period starts on " + format_day(budget.period_ends());
    if (write_.old_charge != nullptr || !time_left_) return renewal;
    const double deadline =
        budget.left() / to_milli(growth) - static_cast<double>(write_.charge.pod()->traits.marks->grace_seconds);
    if (deadline < 1) return renewal;
    return fmt::format("An activeDeadlineSeconds of at most {} would fit. {}", static_cast<std::int64_t>(deadline),
                       renewal);
  }

  const Account& account_;
  const Write& write_;
  const bool needs_lease_;
  const std::optional<std::chrono::seconds> time_left_;
};

bool has_budgets(const Account& account) { return account.book() != nullptr && !account.budget_meters().empty(); }

const Level* find_budget_of(const Membership& membership, const Charge& charge) {
  for (const Level* level = membership.level; level != nullptr; level = level->parent)
    for (const Level::Budget& budget : level->budgets)
      if (use_under(*membership.account, &charge, budget.meter).is_positive()) return level;
  return nullptr;
}

}  // namespace

Room find_hours(const Membership& membership, const Write& write, bool needs_lease) {
  Room worst;
  if (!has_budgets(*membership.account) || write.charge.pod() == nullptr) return worst;
  const HoursCheck check(membership, write, needs_lease);
  for (const Level* level = membership.level; level != nullptr; level = level->parent)
    for (const HoursView& budget : hours_of(*membership.account, *level))
      if (Room room = check.check(*level, budget); room.fit > worst.fit) worst = std::move(room);
  return worst;
}

void draw_hours(const Membership& membership, const Charge& charge, const Charge* old_charge) {
  const Account& account = *membership.account;
  if (!has_budgets(account)) return;
  const auto left = time_left(charge, old_charge, account.clock());
  for (const Level* level = membership.level; left && level != nullptr; level = level->parent)
    for (const Level::Budget& budget : level->budgets)
      if (const Quantity growth = growth_under(account, charge, old_charge, budget.meter); growth.is_positive())
        account.book()->leases[row_of(account, *level, budget.meter)].draw(to_milli(growth * left->count()));
}

Verdict judge_grace(const Totals& totals, const Review& review) {
  const Object* pod = review.old_object ? review.old_object.get()
                                        : totals.books().state.find(Pod::resource_name, review.ns, review.name);
  // The grace of a pod that is being deleted can only be shortened.
  if (as<Pod>(pod) == nullptr || pod->deleting) return Verdict::allow();
  const Charge charge(*pod);
  const std::int64_t grace = charge.pod()->traits.marks->grace_seconds;
  if (!lifetime_of(charge) || review.grace_seconds.value_or(0) <= grace) return Verdict::allow();
  Findings denials;
  Findings let_pass;
  for (const Membership& membership : totals.memberships(review.ns))
    if (const Level* level = find_budget_of(membership, charge))
      (membership.root().division.mode == Mode::enforce ? denials : let_pass)
          .push_back({.rule = Rule::exceeded_quota,
                      .message = fmt::format("failed quota: {}: this pod has committed hours for a grace of {} s, "
                                             "and {} s would lengthen it. Ask for no more, or for none",
                                             level->quota->name, grace, *review.grace_seconds),
                      .quota = level->quota->ref(),
                      .mode = membership.root().division.mode});
  Verdict verdict = denials.empty() ? Verdict::allow() : Verdict::deny(std::move(denials));
  verdict.let_pass = std::move(let_pass);
  return verdict;
}

}  // namespace allot
