#include "quota/view/hours_json.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "admission/json/parser.h"
#include "quota/usage/record.h"

namespace allot {
namespace {

Milli seconds_in(const Field& hours) { return read_milli(hours) * milli_seconds_per_hour / milli_per_unit; }

std::string_view without_deadline(const HoursView& budget) {
  return budget.meters_without_deadline ? "Meter" : "Refuse";
}

bool still_hold(const Field& hours, std::span<const HoursView> budgets) {
  constexpr std::chrono::seconds longest{60};
  constexpr Milli rounding = milli_seconds_per_hour / milli_per_unit;
  const auto still_holds = [&](const HoursView& budget) {
    const auto age = budget.now - read_timestamp(hours["asOf"]).value_or(WallTime());
    const Milli drift = budget.rate * static_cast<Milli>(age.count()) + rounding;
    return age < longest && read_timestamp(hours["periodEnds"]) == budget.period_ends() &&
           hours["withoutDeadline"].text() == without_deadline(budget) &&
           hours["hard"][budget.key].text() == hours_text(budget.hard) &&
           std::abs(seconds_in(hours["spent"][budget.key]) - budget.spent) <= drift &&
           std::abs(seconds_in(hours["committed"][budget.key]) - budget.committed) <= drift;
  };
  try {
    return hours["hard"].members().size() == budgets.size() && std::all_of(budgets.begin(), budgets.end(), still_holds);
  } catch (const BadInput&) {
    return false;
  }
}

}  // namespace

void write_hours(JsonWriter& out, std::span<const HoursView> budgets, const Quota* stored) {
  if (budgets.empty()) return;
  if (stored != nullptr && stored->status.starts_with('{')) {
    JsonParser parser = parser_for_stored();
    if (const Field hours = parser.parse(stored->status)["hours"]; still_hold(hours, budgets))
      return out.member("hours", hours);
  }
  const auto write_each = [&](std::string_view name, auto seconds_of) {
    out.object(name, [&] {
      for (const HoursView& budget : budgets) out.member(budget.key, hours_text(std::invoke(seconds_of, budget)));
    });
  };
  out.object("hours", [&] {
    out.member("asOf", format_timestamp(budgets.front().now));
    out.member("period", period_name(budgets.front().period));
    out.member("periodEnds", format_timestamp(budgets.front().period_ends()));
    out.member("withoutDeadline", without_deadline(budgets.front()));
    write_each("hard", &HoursView::hard);
    write_each("spent", &HoursView::spent);
    write_each("committed", &HoursView::committed);
    write_each("left", &HoursView::left);
    if (std::none_of(budgets.begin(), budgets.end(), [](const HoursView& one) { return one.runs_out().has_value(); }))
      return;
    out.object("runsOut", [&] {
      for (const HoursView& budget : budgets)
        if (const auto time = budget.runs_out()) out.member(budget.key, format_day(*time));
    });
  });
}

UsageBook::Unseen reported_hours(const Quota& level, const HoursView& budget) {
  try {
    JsonParser parser = parser_for_stored();
    const Field hours = parser.parse(level.status)["hours"];
    if (read_timestamp(hours["periodEnds"]) != budget.period_ends()) return {};
    return {seconds_in(hours["spent"][budget.key]), seconds_in(hours["committed"][budget.key])};
  } catch (const BadInput&) {
    return {};
  }
}

}  // namespace allot
