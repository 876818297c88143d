#include "quota/usage/book.h"

#include <algorithm>
#include <utility>

#include "admission/base/string_map.h"
#include "quota/usage/record.h"

namespace allot {
namespace {

using namespace std::chrono_literals;

// Replicas learn of a new ClusterQuota within this time of each other, which is no gap.
constexpr std::chrono::seconds time_to_notice = 5s;

template <class Value>
ByRow<Value> rows_of_member(const ByRow<Value>& all, std::string_view ns) {
  const auto first = all.lower_bound(RowKey::View("", ns, ""));
  return ByRow<Value>(first, std::find_if(first, all.end(), [&](const auto& row) { return *row.first.ns != ns; }));
}

}  // namespace

UsageBook::Series& UsageBook::series_for(const RowKey::View& key) {
  Series* found = find_in(journal_, key);
  return found != nullptr ? *found : journal_[RowKey::from(key)];
}

void UsageBook::add_step(const MemberPath& member, std::string_view resource, const Step& step) {
  const auto add_to = [&](Series& series) {
    series.now += step.change;
    std::vector<Step>& steps = series.steps;
    for (auto known = steps.rbegin(); known != steps.rend() && known->seen == step.seen; ++known) {
      if (known->time != step.time) continue;
      known->change += step.change;
      if (known->change == 0) steps.erase(std::prev(known.base()));
      return;
    }
    steps.push_back(step);
  };
  if (step.change == 0) return;
  add_to(series_for({member.levels.front(), member.ns, resource}));
  for (const std::string& level : member.levels) add_to(series_for({level, "", resource}));
}

void UsageBook::set_rate(const MemberPath& member, std::string_view resource, const Quantity& rate, WallTime now) {
  const Series* known = find_in(journal_, RowKey::View(member.levels.front(), member.ns, resource));
  add_step(member, resource, {now, now, static_cast<Rate>(to_milli(rate)) - (known != nullptr ? known->now : 0)});
}

void UsageBook::correct(const MemberPath& member, std::string_view resource, Milli amount, const Interval& interval,
                        WallTime seen) {
  const Interval watched = interval.within({opened_, seen});
  if (watched.empty()) return;
  add_step(member, resource, {watched.from, seen, static_cast<Rate>(amount)});
  add_step(member, resource, {watched.until, seen, -static_cast<Rate>(amount)});
}

void UsageBook::fill_in(const MemberPath& member, std::string_view resource, Milli amount, const Interval& interval) {
  if (interval.empty()) return;
  add_step(member, resource, {interval.from, interval.from, static_cast<Rate>(amount)});
  add_step(member, resource, {interval.until, interval.until, -static_cast<Rate>(amount)});
}

Milli UsageBook::rate(const RowKey::View& key) const {
  const Series* series = find_in(journal_, key);
  return series != nullptr ? static_cast<Milli>(series->now) : 0;
}

Milli UsageBook::charged(const RowKey::View& key, WallTime since, WallTime now) const {
  Milli sum = 0;
  for (const auto& [start, month] : months_) sum += month.charged_since(key, since);
  const Series* series = find_in(journal_, key);
  if (series == nullptr) return sum;
  const Interval wanted{since, std::max(now, folded_until_)};
  const auto seconds_from = [&](WallTime time) { return wanted.within({time, wanted.until}).seconds(); };
  sum += static_cast<Milli>(series->folded) * seconds_from(folded_until_);
  for (const Step& step : series->steps) sum += static_cast<Milli>(step.change) * seconds_from(step.time);
  return std::max(Milli(), sum);
}

// It folds a copy of the member's part of the book, up to the member's last change. So the figures of a member that has
// just stopped using anything are final.
std::optional<UsageMonth> UsageBook::month_of_member(std::string_view ns) const {
  if (!has_read_) return std::nullopt;
  UsageBook part(quota_, folded_until_);
  if (!months_.empty()) {
    const UsageMonth& newest = months_.rbegin()->second;
    part.months_[newest.start] = {quota_, newest.start, newest.counted, newest.gaps, rows_of_member(newest.rows, ns)};
  }
  part.journal_ = rows_of_member(journal_, ns);
  WallTime last_change;
  for (auto& [key, series] : part.journal_)
    for (Step& step : series.steps) last_change = std::max(last_change, std::exchange(step.seen, WallTime()));
  part.fold(last_change);

  UsageMonth own = std::move(part.months_.rbegin()->second);
  for (const auto& [key, row] : std::exchange(own.rows, {})) {
    std::vector<Cell>& cells = own.rows[{{}, key.ns, key.resource}].cells;
    cells.resize(1);
    cells.front().add(row.total());
  }
  return own;
}

void UsageBook::take_steps(WallTime until,
                           const std::function<void(const RowKey&, Rate, std::span<const Step>)>& visit) {
  for (auto entry = journal_.begin(); entry != journal_.end();) {
    Series& series = entry->second;
    std::vector<Step> taken = std::move(series.steps);
    const auto rest =
        std::stable_partition(taken.begin(), taken.end(), [&](const Step& step) { return step.seen < until; });
    series.steps = std::vector<Step>(rest, taken.end());
    taken.erase(rest, taken.end());
    std::sort(taken.begin(), taken.end(), [](const Step& left, const Step& right) { return left.time < right.time; });
    visit(entry->first, series.folded, taken);
    for (const Step& step : taken) series.folded += step.change;
    entry = series.folded == 0 && series.steps.empty() ? journal_.erase(entry) : std::next(entry);
  }
}

// What lies before the oldest month in memory is left out. Only a whole rate can be a peak.
void UsageBook::accrue(const RowKey& key, const Interval& interval, Rate rate, bool is_whole_rate) {
  if (rate == 0) return;
  const auto amount = static_cast<Milli>(rate);
  for (auto& [start, month] : months_) {
    Interval rest = interval.within(month.counted);
    if (rest.empty()) continue;
    changed_months_.insert(start);
    std::vector<Cell>& cells = month.rows[key].cells;
    while (!rest.empty()) {
      const Interval part = key.is_level() ? rest.within(period_around(Period::day, rest.from)) : rest;
      const auto index = static_cast<std::size_t>(key.is_level() ? (part.from - start) / 24h : 0);
      if (index >= cells.size()) {
        cells.reserve(index + 1);
        cells.resize(index + 1);
      }
      cells[index].add({amount * part.seconds(), is_whole_rate ? amount : 0});
      rest.from = part.until;
    }
  }
}

UsageMonth& UsageBook::extend_month(WallTime start, const Interval& counted) {
  const Interval inside = counted.within(period_around(Period::month, start));
  UsageMonth& month = months_.try_emplace(start, UsageMonth{quota_, start, inside}).first->second;
  month.counted = {std::min(month.counted.from, inside.from), std::max(month.counted.until, inside.until)};
  changed_months_.insert(start);
  return month;
}

void UsageBook::fold(WallTime until) {
  until = std::max(until, folded_until_);
  const WallTime from = std::max(folded_until_, add_months(until, -usage_months_kept));
  for (WallTime start = start_of_month(from); start <= until; start = add_months(start, 1))
    extend_month(start, {from, until});
  take_steps(until, [&](const RowKey& key, Rate rate, std::span<const Step> steps) {
    WallTime reached = from;
    for (const Step& step : steps) {
      if (step.time < from) accrue(key, {step.time, from}, step.change, false);
      accrue(key, {reached, step.time}, rate, true);
      reached = std::max(reached, step.time);
      rate += step.change;
    }
    accrue(key, {reached, until}, rate, true);
  });
  folded_until_ = until;
}

void UsageBook::set_terms(const ByRow<Milli>& limits, ByRow<Promise> promises) {
  for (auto& [start, month] : months_) {
    if (!changed_months_.contains(start)) continue;
    for (const auto& [key, hard] : limits) month.rows[key].hard = hard;
    // A write that ends after an older month must leave the last promises in place.
    if (start == months_.rbegin()->first) continue;
    for (const auto& [key, promise] : promises) month.promises.try_emplace(key, promise);
  }
  if (!months_.empty()) months_.rbegin()->second.promises = std::move(promises);
}

std::vector<UsageMonth> UsageBook::unstored() const {
  std::vector<UsageMonth> changed;
  for (const WallTime start : changed_months_) changed.push_back(months_.at(start));
  return changed;
}

void UsageBook::on_stored(const UsageMonth& written) {
  UsageMonth* month = find_in(months_, written.start);
  if (month == nullptr) return;
  month->resource_version = written.resource_version;
  month->parts = written.parts;
  if (month->counted == written.counted) changed_months_.erase(written.start);
  // A week may have begun in the month before.
  const WallTime oldest_needed = start_of_month(folded_until_ - std::chrono::days(7));
  std::erase_if(months_,
                [&](const auto& one) { return one.first < oldest_needed && !changed_months_.contains(one.first); });
}

// Where both have counted the same time, each has at most the truth, so the larger figure stands.
void UsageBook::merge(UsageMonth stored, WallTime stored_until, bool is_disjoint) {
  if (UsageMonth* own = find_in(months_, stored.start)) {
    for (const auto& [key, row] : own->rows) {
      std::vector<Cell>& cells = stored.rows[key].cells;
      cells.resize(std::max(cells.size(), row.cells.size()));
      for (std::size_t index = 0; index < row.cells.size(); ++index) {
        const Milli counted_by_both = is_disjoint ? 0 : std::min(cells[index].seconds, row.cells[index].seconds);
        cells[index].add({row.cells[index].seconds - counted_by_both, row.cells[index].peak});
      }
    }
    for (const Interval& gap : own->gaps)
      if (gap.until > stored_until) stored.gaps.push_back({std::max(gap.from, stored_until), gap.until});
    for (const Surcharge& surcharge : own->surcharges)
      if (surcharge.time > stored_until) stored.surcharges.push_back(surcharge);
    stored.counted = {std::min(stored.counted.from, own->counted.from),
                      std::max(stored.counted.until, own->counted.until)};
    changed_months_.insert(stored.start);
  }
  months_.insert_or_assign(stored.start, std::move(stored));
}

void UsageBook::open_gap(const Interval& gap) {
  open_gap_ = gap;
  for (WallTime start = start_of_month(gap.from); start < gap.until; start = add_months(start, 1)) {
    UsageMonth& month = extend_month(start, gap);
    std::erase_if(month.gaps, [&](const Interval& known) { return known.from >= gap.from; });
    month.gaps.push_back(gap.within(month.whole()));
  }
}

Interval UsageBook::adopt(std::vector<UsageMonth> stored, WallTime created) {
  const bool is_first = !std::exchange(has_read_, true);
  // A record that someone has deleted is made again.
  for (auto& [start, month] : months_) {
    const WallTime own_start = start;
    const auto is_it = [&](const UsageMonth& one) { return one.start == own_start; };
    if (changed_months_.contains(start) && std::none_of(stored.begin(), stored.end(), is_it))
      month.resource_version.clear();
  }
  const auto is_known = [&](const UsageMonth& one) {
    const UsageMonth* own = find_in(months_, one.start);
    return own != nullptr && own->resource_version == one.resource_version;
  };
  if (stored.empty() || (!is_first && std::all_of(stored.begin(), stored.end(), is_known))) return {};

  // A ClusterQuota that was made again has used nothing in between.
  const WallTime stored_until = stored.back().counted.until;
  const bool is_continued = created <= stored_until;
  const Interval missed{is_continued ? std::max(stored_until, add_months(opened_, -usage_months_kept)) : opened_,
                        opened_};
  const bool is_gap = (is_first || has_open_gap()) && !missed.empty() && opened_ - created > time_to_notice;
  open_gap_ = {};
  doubts_.clear();
  if (is_gap)
    for (const auto& [key, promise] : stored.back().promises) {
      Doubt& doubt = doubts_[key] = {promise};
      for (const UsageMonth& month : stored) doubt.charged += month.charged_since(key, start_of_month(stored_until));
    }

  if (months_.empty() || stored_until >= folded_until_) {
    take_steps(stored_until, [](const RowKey&, Rate, std::span<const Step>) {});
    folded_until_ = is_continued ? stored_until : std::max(stored_until, folded_until_);
    months_.clear();
    changed_months_.clear();
  }
  for (UsageMonth& month : stored) merge(std::move(month), stored_until, is_first && stored_until <= opened_);
  if (is_gap) open_gap(missed);
  return is_first ? missed : Interval();
}

Interval UsageBook::begin_at(WallTime time) {
  if (!months_.empty() || time >= opened_) return {};
  folded_until_ = time;
  return {time, opened_};
}

// Pods that were admitted before the last record spent no more than their rate for the whole time, and no more than
// they had committed. Later ones spent no more than the lease.
void UsageBook::close_gap(WallTime now, const std::function<Milli(const RowKey&)>& committed_now) {
  const Interval since_record{std::exchange(open_gap_, {}).from, now};
  for (const auto& [key, doubt] : std::exchange(doubts_, {})) {
    const Promise& promise = doubt.promise;
    Milli most = promise.rate * since_record.seconds() + promise.lease;
    if (promise.is_bounded) most = std::min(most, promise.committed + promise.lease - committed_now(key));
    const Milli seen = charged(key, start_of_month(since_record.from), now) - doubt.charged;
    if (most > seen) extend_month(start_of_month(now), {now, now}).surcharges.push_back({key, now, most - seen});
  }
}

}  // namespace allot
