#pragma once

#include "quota/ledger/account.h"

// What pods spend and commit of budgets in hours.
namespace allot {

// A pod's hours run from its start until it ends, and those of any other object for as long as it exists.
bool is_running(const Charge& charge);

// The longest that a pod can run: its deadline and its grace. Nothing for a pod with no deadline, or another kind.
std::optional<std::chrono::seconds> lifetime_of(const Charge& charge);

// Zero for null, and for what the account does not cover.
Quantity use_under(const Account& account, const Charge* charge, std::uint32_t meter);

// The resource-seconds that the writes to one name would commit beyond its stored pod. Only one of them can be stored.
Quantity seconds_in_flight(const Account& account, const Charge* stored, Reservations::OfName held,
                           std::uint32_t meter);

// A level's name in a UsageRecord, and the same for it and all above it. See RowKey::share.
std::string share_name(const Level& level);
std::vector<std::string> share_names_from(const Level& level);
RowKey row_of(const Account& account, const Level& level, std::uint32_t meter);

// One budget of one level, at one moment. Amounts are resource-seconds, but for `rate`.
struct HoursView {
  std::string key;  // As the level spells it.
  std::uint32_t meter = 0;
  RowKey row;
  Period period = Period::month;
  bool meters_without_deadline = false;
  WallTime now;
  Milli hard = 0;
  Milli spent = 0;
  Milli committed = 0;  // By stored pods.
  Milli in_flight = 0;
  Milli rate = 0;  // What running pods use.

  Milli left() const { return std::max(Milli(), hard - spent - committed); }
  WallTime period_ends() const { return period_around(period, now).until; }
  // When `spent` reaches `hard` at the present rate. Nothing if the period ends first.
  std::optional<WallTime> runs_out() const;
};

// Empty for an account that does not bind.
std::vector<HoursView> hours_of(const Account& account, const Level& level);

// Resource-seconds as hours, to a thousandth: "1.5".
std::string hours_text(Milli seconds);

// "spent: 6, committed: 2, limited: 10 a month".
std::string say_hours(const HoursView& budget);

}  // namespace allot
