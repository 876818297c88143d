#include "server/commands/usage/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <span>

#include "admission/base/string_map.h"
#include "admission/base/text.h"

namespace allot {
namespace {

using By = UsageQuery::By;

constexpr std::chrono::seconds one_day = std::chrono::days(1);

// The month or the day that a flag names. A time stands for its day.
Interval read_days(std::string_view flag, const std::string& text, WallTime now) {
  if (const auto month = parse_month(text)) return period_around(Period::month, *month);
  std::optional<WallTime> time = parse_day(text);
  if (!time) time = parse_timestamp(text);
  if (const auto count = parse_whole<std::uint16_t>(std::string_view(text).substr(0, text.size() - 1));
      count && text.ends_with('d'))
    time = now - one_day * *count;
  if (!time)
    throw BadInput(
        fmt::format("{}: {} is not a month, a day or a number of days ago (write it like 2026-11, "
                    "2026-11-15 or 30d)",
                    flag, in_quotes(text)));
  return period_around(Period::day, *time);
}

Interval whole_days(const Interval& time) {
  return {std::chrono::floor<std::chrono::days>(time.from), std::chrono::ceil<std::chrono::days>(time.until)};
}

Interval whole_months(const Interval& time) {
  return {start_of_month(time.from), add_months(time.until - std::chrono::seconds(1), 1)};
}

void widen(Interval& interval, const Interval& more) {
  if (more.empty()) return;
  interval =
      interval.empty() ? more : Interval{std::min(interval.from, more.from), std::max(interval.until, more.until)};
}

class ReportMaker {
 public:
  explicit ReportMaker(UsageQuery query) : query_(std::move(query)) {
    for (const std::string& key : query_.keys) keys_.insert(QuotaKey(key).meaning);
    report_.by = query_.by;
  }

  UsageReport make(const std::vector<UsageMonth>& months) && {
    const Interval asked = query_.period;
    if (query_.by == By::member) query_.period = whole_months(asked);
    Interval counted;
    for (const UsageMonth& month : months)
      if (has_wanted_name(month)) widen(counted, month.counted.within(query_.period));
    for (const std::string& name : query_.names)
      if (!found_names_.contains(name)) throw BadInput("found no record of a quota or share named " + in_quotes(name));
    report_.period = counted.empty() ? query_.period : whole_days(counted);
    if (!counted.empty() && counted.within(asked) != counted)
      report_.notes.emplace_back("A namespace's figures are kept by the month, so the period has whole months.");

    for (auto first = months.begin(); first != months.end();) {
      const auto last =
          std::find_if(first, months.end(), [&](const UsageMonth& one) { return one.quota != first->quota; });
      add_quota({first, last});
      first = last;
    }
    if (report_.rows.empty())
      report_.notes.push_back(months.empty() ? "No usage is recorded for this period. allot records it for each "
                                               "ClusterQuota while it runs in the cluster."
                                             : "No usage that was asked for is recorded in this period.");
    return std::move(report_);
  }

 private:
  static bool names_share(std::string_view name, std::string_view share) {
    return !share.empty() && (share == name || share.substr(share.find('/') + 1) == name);
  }
  bool is_named(const std::string& quota) const {
    return query_.names.empty() || std::count(query_.names.begin(), query_.names.end(), quota) != 0;
  }
  bool is_named_share(std::string_view share) const {
    return std::any_of(query_.names.begin(), query_.names.end(), [&](auto& name) { return names_share(name, share); });
  }

  bool has_wanted_name(const UsageMonth& month) {
    bool has_any = query_.names.empty();
    for (const std::string& name : query_.names) {
      const auto is_its_row = [&](const auto& row) { return names_share(name, *row.first.share); };
      if (month.quota != name && std::none_of(month.rows.begin(), month.rows.end(), is_its_row)) continue;
      found_names_.insert(name);
      has_any = true;
    }
    return has_any;
  }

  bool is_wanted(const std::string& quota, const RowKey& key) const {
    if (!keys_.empty() && !keys_.contains(*key.resource)) return false;
    if (key.is_level() == (query_.by == By::member) || (!query_.ns.empty() && *key.ns != query_.ns)) return false;
    return is_named_share(*key.share) || (is_named(quota) && (query_.by != By::quota || key.share->empty()));
  }

  void add_days(const UsageMonth& month, const UsageRow& stored, UsageReport::Row& row) const {
    row.days.resize(static_cast<std::size_t>((report_.period.until - report_.period.from) / one_day));
    for (std::size_t index = 0; index < stored.cells.size(); ++index) {
      const WallTime day = month.start + std::chrono::days(index);
      if (day < report_.period.from || day >= report_.period.until) continue;
      row.days[static_cast<std::size_t>((day - report_.period.from) / one_day)] = stored.cells[index];
      row.total.add(stored.cells[index]);
    }
  }

  void add_gap(const std::string& quota, const Interval& time) {
    if (time.empty()) return;
    std::vector<UsageReport::Gap>& gaps = report_.gaps;
    if (!gaps.empty() && gaps.back().quota == quota && gaps.back().time.until == time.from)
      gaps.back().time.until = time.until;
    else
      gaps.push_back({quota, time});
  }

  void add_quota(std::span<const UsageMonth> months) {
    const std::string& quota = months.front().quota;
    ByRow<UsageReport::Row> rows;
    std::map<std::string, std::map<std::string, Milli>> members;  // By key, and then by namespace.
    bool has_whole_months = true;
    Interval counted;
    for (const UsageMonth& month : months) {
      const Interval inside = month.counted.within(query_.period);
      if (inside.empty()) continue;
      widen(counted, inside);
      has_whole_months = has_whole_months && inside == month.counted;
      for (const auto& [key, stored] : month.rows) {
        if (!key.is_level() && query_.by != By::member) members[*key.resource][*key.ns] += stored.total().seconds;
        if (!is_wanted(quota, key)) continue;
        UsageReport::Row& row = rows[key];
        row.hard = stored.hard;
        if (key.is_level())
          add_days(month, stored, row);
        else
          row.total.add(stored.total());
      }
    }
    if (rows.empty()) return;
    for (const UsageMonth& month : months)
      for (const Interval& gap : month.gaps) add_gap(quota, gap.within(query_.period));

    for (auto& [key, row] : rows) {
      row.quota = quota;
      row.share = *key.share;
      row.ns = *key.ns;
      row.resource = *key.resource;
      row.counted = counted;
      if (has_whole_months && key.is_level() && key.share->empty())
        for (const auto& [ns, seconds] : members[row.resource]) row.members.push_back({ns, seconds});
      std::stable_sort(row.members.begin(), row.members.end(),
                       [](const auto& left, const auto& right) { return left.seconds > right.seconds; });
      report_.rows.push_back(std::move(row));
    }
  }

  UsageQuery query_;
  std::set<std::string> keys_;
  std::set<std::string> found_names_;
  UsageReport report_;
};

}  // namespace

Interval read_period(const std::string& since, const std::string& until, WallTime now) {
  const WallTime end = until.empty() ? period_around(Period::day, now).until : read_days("--until", until, now).until;
  const Interval period{since.empty() ? start_of_month(end - one_day) : read_days("--since", since, now).from, end};
  if (period.empty()) throw BadInput(until.empty() ? "--since lies in the future" : "--since lies after --until");
  return period;
}

Interval UsageReport::day(std::size_t index) const {
  return period_around(Period::day, period.from + std::chrono::days(index));
}

std::optional<Milli> UsageReport::average_of_day(const Row& row, std::size_t index) const {
  const Interval counted = day(index).within(row.counted);
  return counted.empty() ? std::nullopt : std::optional(row.days[index].seconds / counted.seconds());
}

// One outage strikes all quotas, each from its own last record, so gaps that overlap are told as one.
std::vector<std::string> UsageReport::say_gaps() const {
  std::vector<Gap> sorted = gaps;
  std::sort(sorted.begin(), sorted.end(), [](auto& left, auto& right) { return left.time.from < right.time.from; });
  std::vector<std::string> sentences;
  for (auto gap = sorted.begin(); gap != sorted.end();) {
    Interval time = gap->time;
    std::set<std::string> quotas;
    for (; gap != sorted.end() && gap->time.from <= time.until; ++gap) {
      time.until = std::max(time.until, gap->time.until);
      quotas.insert(gap->quota);
    }
    sentences.push_back(fmt::format(
        "There is a gap from {} to {} in the records of {}. What was deleted in that time "
        "is missing from it.",
        format_timestamp(time.from), format_timestamp(time.until), join_some({quotas.begin(), quotas.end()}, 5)));
  }
  return sentences;
}

UsageReport make_report(const std::vector<UsageMonth>& months, UsageQuery query) {
  return ReportMaker(std::move(query)).make(months);
}

}  // namespace allot
