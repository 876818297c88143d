#include "quota/ledger/record_schedule.h"

#include <algorithm>

#include "quota/usage/record.h"

namespace allot {
namespace {

using namespace std::chrono_literals;
using Progress = UsageCounter::Progress;

// While no one stores records, a journal is kept to about this length.
constexpr std::chrono::seconds longest_journal = 1h;

}  // namespace

bool needs_month_before(WallTime month, bool has_found_any, WallTime quota_created, WallTime now) {
  if (is_expired(add_months(month, -1), now)) return false;
  return (!has_found_any && quota_created < month) || month > now - std::chrono::days(7);
}

void RecordSchedule::begin_term(std::uint64_t term) {
  term_ = term;
  for (auto& [quota, entry] : counter_.entries()) {
    entry.book.leases.clear();
    entry.progress = {.next_read = entry.progress.next_read};
  }
}

// The book of a deleted ClusterQuota goes once its last record is stored, or when no one seems able to store it.
void RecordSchedule::tidy() {
  const WallTime now = counter_.now();
  UsageCounter::Entries& entries = counter_.entries();
  for (auto at = entries.begin(); at != entries.end();) {
    UsageCounter::Entry& entry = at->second;
    const bool is_done =
        entry.account == nullptr && (now - entry.closed > 24h || entry.book.is_stored_past(entry.closed));
    if (is_done) {
      at = entries.erase(at);
      continue;
    }
    // A leader that has read the records folds as it writes them.
    const Progress& progress = entry.progress;
    const bool can_write = term_ != 0 && progress.read_in_term == term_;
    const bool is_first_read_due = !entry.book.has_read() && progress.back_off == 0s;
    if (!can_write && !is_first_read_due && !entry.book.has_open_gap() &&
        now - entry.book.folded_until() > longest_journal)
      entry.book.fold(now - longest_journal / 2);
    ++at;
  }
}

// Pods wait for a lease, so a budget is written first in each term, and whenever its lease is half used.
bool RecordSchedule::is_urgent(const UsageCounter::Entry& entry) const {
  const Progress& progress = entry.progress;
  if (is_leaving_) return !progress.is_final;
  if (entry.account == nullptr || entry.account->budget_meters().empty()) return false;
  const ByRow<HoursLease>& leases = entry.book.leases;
  return !progress.is_stored ||
         std::any_of(leases.begin(), leases.end(), [](const auto& one) { return one.second.needs_renewal(); });
}

RecordSchedule::Visit RecordSchedule::write(const std::string& quota, bool is_routine) {
  UsageCounter::Entry& entry = counter_.entries().at(quota);
  entry.progress.is_final = is_leaving_;
  return {Visit::Task::write, quota, is_routine, entry.created, counter_.prepare(entry, is_leaving_)};
}

RecordSchedule::Visit RecordSchedule::read(const std::string& quota, bool is_routine) const {
  return {Visit::Task::read, quota, is_routine, counter_.entries().at(quota).created};
}

std::optional<RecordSchedule::Visit> RecordSchedule::next(std::uint64_t term, bool may_write_routinely) {
  if (term != term_) begin_term(term);
  tidy();
  if (is_leaving_ && term == 0) return std::nullopt;
  const WallTime now = counter_.now();
  const std::string* to_read = nullptr;
  const std::string* to_write = nullptr;
  WallTime earliest_write = now + 1s;
  for (const auto& [quota, entry] : counter_.entries()) {
    const Progress& progress = entry.progress;
    if (now < progress.not_before && !is_leaving_) continue;
    const bool is_needed_now = term != 0 && is_urgent(entry);
    const bool must_read = term != 0 ? progress.read_in_term != term : now >= progress.next_read;
    if (is_needed_now) return must_read ? read(quota, false) : write(quota, false);
    if (must_read && to_read == nullptr) to_read = &quota;
    if (!must_read && term != 0 && progress.next_write < earliest_write) {
      to_write = &quota;
      earliest_write = progress.next_write;
    }
  }
  if (is_leaving_) return std::nullopt;
  if (to_write != nullptr && may_write_routinely) return write(*to_write, true);
  if (to_read != nullptr) return read(*to_read, true);
  return std::nullopt;
}

void RecordSchedule::on_read(const Visit& visit, std::vector<UsageMonth> stored) {
  UsageCounter::Entry& entry = counter_.entries().at(visit.quota);
  Progress& progress = counter_.entries().at(visit.quota).progress;
  progress.next_write = stored.empty() ? WallTime() : stored.back().counted.until + interval;
  counter_.adopt(entry, std::move(stored));
  if (entry.book.has_open_gap()) progress.next_write = WallTime();
  progress.read_in_term = term_;
  progress.next_read = counter_.now() + interval;
}

void RecordSchedule::on_written(const Visit& visit) {
  UsageBook& book = counter_.entries().at(visit.quota).book;
  for (const UsageMonth& month : visit.months) book.on_stored(month);
  for (auto& [key, lease] : book.leases) lease.confirm();
  Progress& progress = counter_.entries().at(visit.quota).progress;
  progress.is_stored = true;
  progress.back_off = 0s;
  progress.next_write = counter_.now() + interval;
  // However fast pods come, a record is written about once a second at most.
  progress.not_before = visit.is_routine ? WallTime() : counter_.now() + 1s;
}

void RecordSchedule::on_failed(const Visit& visit, bool is_conflict) {
  Progress& progress = counter_.entries().at(visit.quota).progress;
  const bool retries_at_once = is_conflict && progress.back_off == 0s;
  progress.back_off = std::clamp<std::chrono::seconds>(2 * progress.back_off, 1s, 30s);
  progress.not_before = counter_.now() + (retries_at_once ? 0s : progress.back_off);
  progress.read_in_term = 0;
  progress.is_stored = false;
  progress.is_final = is_leaving_ && !retries_at_once;
}

}  // namespace allot
