#include "quota/ledger/hours.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "admission/base/text.h"
#include "quota/usage/record.h"

namespace allot {

bool is_running(const Charge& charge) {
  const PodCharge* pod = charge.pod();
  return pod == nullptr || (pod->traits.active && pod->started != Moment());
}

std::optional<std::chrono::seconds> lifetime_of(const Charge& charge) {
  // Far past any budget, and low enough for a sum not to wrap.
  constexpr std::int64_t longest = std::int64_t{1} << 40;
  const PodCharge* pod = charge.pod();
  if (pod == nullptr || !pod->traits.marks->deadline_seconds) return std::nullopt;
  const auto bounded = [&](std::int64_t seconds) { return std::clamp<std::int64_t>(seconds, 0, +longest); };
  return std::chrono::seconds(bounded(*pod->traits.marks->deadline_seconds) +
                              bounded(pod->traits.marks->grace_seconds));
}

Quantity use_under(const Account& account, const Charge* charge, std::uint32_t meter) {
  if (charge == nullptr || charge->pod() == nullptr || !charge->pod()->traits.active ||
      !account.metering().covers(*charge))
    return {};
  return charge->measure(account.metering().meters()[meter], account.pools_of(*charge));
}

Quantity seconds_in_flight(const Account& account, const Charge* stored, Reservations::OfName held,
                           std::uint32_t meter) {
  Quantity most;
  for (const Reservation& reservation : held) {
    const auto lifetime = lifetime_of(reservation.charge);
    if (!lifetime) continue;
    // A create is of a new pod, even while the cache has an earlier one of that name.
    const bool is_create = reservation.type == Reservation::Type::creates || reservation.old_version == 0;
    const Quantity added =
        use_under(account, &reservation.charge, meter) - use_under(account, is_create ? nullptr : stored, meter);
    most = std::max(most, added * lifetime->count());
  }
  return most;
}

std::string share_name(const Level& level) {
  return level.parent != nullptr ? qualified_name(level.quota->ns, level.quota->name) : "";
}

std::vector<std::string> share_names_from(const Level& level) {
  std::vector<std::string> names;
  for (const Level* at = &level; at != nullptr; at = at->parent) names.push_back(share_name(*at));
  return names;
}

RowKey row_of(const Account& account, const Level& level, std::uint32_t meter) {
  return RowKey::from({share_name(level), "", account.metering().meters()[meter].key.meaning});
}

std::optional<WallTime> HoursView::runs_out() const {
  if (spent >= hard) return hard > 0 ? std::optional(now) : std::nullopt;
  if (hard - spent >= rate * Interval{now, period_ends()}.seconds()) return std::nullopt;
  return now + std::chrono::seconds(static_cast<std::int64_t>((hard - spent) / rate));
}

std::vector<HoursView> hours_of(const Account& account, const Level& level) {
  std::vector<HoursView> views;
  const UsageBook* book = account.book();
  if (book == nullptr) return views;
  const Quota::Hours& terms = level.quota->division.hours;
  const WallTime now = account.clock();
  for (const Level::Budget& budget : level.budgets) {
    const RowKey row = row_of(account, level, budget.meter);
    const UsageBook::Unseen* reported = find_in(book->unseen, row);
    const UsageBook::Unseen unseen = reported != nullptr ? *reported : UsageBook::Unseen();
    views.push_back({.key = std::string(budget.key),
                     .meter = budget.meter,
                     .row = row,
                     .period = terms.period,
                     .meters_without_deadline = terms.meters_without_deadline,
                     .now = now,
                     .hard = to_milli(budget.hard * std::chrono::seconds(std::chrono::hours(1)).count()),
                     .spent = book->charged(row, period_around(terms.period, now).from, now) + unseen.spent,
                     .committed = to_milli(budget.commitments.stored(now)) + unseen.committed,
                     .in_flight = to_milli(budget.commitments.in_flight()),
                     .rate = book->rate(row)});
  }
  return views;
}

std::string hours_text(Milli seconds) {
  return milli_text(std::round(seconds / milli_seconds_per_hour * milli_per_unit));
}

std::string say_hours(const HoursView& budget) {
  return fmt::format("spent: {}, committed: {}, limited: {} a {}", hours_text(budget.spent),
                     hours_text(budget.committed), hours_text(budget.hard), lower_case(period_name(budget.period)));
}

}  // namespace allot
