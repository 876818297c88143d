#include "quota/view/member_usage.h"

#include <algorithm>

#include "quota/ledger/hours.h"
#include "quota/usage/record.h"

namespace allot {

std::optional<UsageMonth> member_usage(const Membership& membership) {
  const UsageBook* book = membership.account->book();
  if (book == nullptr || membership.member == nullptr) return std::nullopt;
  return book->month_of_member(membership.member->name);
}

void write_member_usage(JsonWriter& out, const UsageMonth& usage) {
  constexpr std::size_t most_gaps = 10;
  const auto write_times = [&](const Interval& interval) {
    out.member("from", format_timestamp(interval.from));
    out.member("until", format_timestamp(interval.until));
  };
  out.object("usage", [&] {
    write_times(usage.counted);
    out.object("hours", [&] {
      for (const auto& [key, row] : usage.rows) out.member(*key.resource, hours_text(row.total().seconds));
    });
    out.object("peak", [&] {
      for (const auto& [key, row] : usage.rows) out.member(*key.resource, milli_text(row.total().peak));
    });
    if (!usage.gaps.empty())
      out.objects("gaps", std::span(usage.gaps).last(std::min(usage.gaps.size(), most_gaps)), write_times);
  });
}

std::optional<UsageMonth> read_member_usage(const Field& applied_quota) {
  const Field usage = applied_quota["status"]["usage"];
  if (!usage) return std::nullopt;
  const auto read_times = [](const Field& field) {
    return Interval{read_timestamp(field["from"]).value_or(WallTime()),
                    read_timestamp(field["until"]).value_or(WallTime())};
  };
  const Field metadata = applied_quota["metadata"];
  UsageMonth month{.quota = std::string(metadata["name"].required_text()), .counted = read_times(usage)};
  month.start = start_of_month(month.counted.from);
  month.counted = month.counted.within(month.whole());
  for (const Field gap : usage["gaps"].items()) month.gaps.push_back(read_times(gap));
  for (const auto& [key, hours] : usage["hours"].members())
    month.rows[RowKey::from({"", metadata["namespace"].required_text(), key})].cells = {
        {read_milli(hours) * milli_seconds_per_hour / milli_per_unit, read_milli(usage["peak"][key])}};
  return month;
}

}  // namespace allot
