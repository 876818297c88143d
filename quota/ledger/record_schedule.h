#pragma once

#include "quota/ledger/usage_counter.h"

namespace allot {

// Says which UsageRecords one replica reads or writes next. Every replica reads a quota's records now and then. A
// leader reads them once in its term, and again after any failure, and only then writes.
class RecordSchedule {
 public:
  static constexpr std::chrono::seconds interval{300};

  struct Visit {
    enum class Task { read, write };

    Task task = Task::read;
    std::string quota;
    bool is_routine = false;  // No pod waits for it, and this replica is not leaving.
    WallTime quota_created;
    std::vector<UsageMonth> months;  // To write, in this order.
  };

  explicit RecordSchedule(UsageCounter& counter) : counter_(counter) {}

  // `term` is 0 unless this replica leads. Routine writes are left for later unless `may_write_routinely`. The outcome
  // of each visit must be reported before the next is asked for.
  std::optional<Visit> next(std::uint64_t term, bool may_write_routinely);

  // `stored` has the newest months of the quota. See `needs_month_before`.
  void on_read(const Visit& visit, std::vector<UsageMonth> stored);
  // Each of the visit's months has its new resource version and parts.
  void on_written(const Visit& visit);
  // `is_conflict` says that another has written the record, or deleted it.
  void on_failed(const Visit& visit, bool is_conflict);

  // From now on, a leader writes each record once more and grants no further lease.
  void begin_leaving() { is_leaving_ = true; }

 private:
  void begin_term(std::uint64_t term);
  void tidy();
  bool is_urgent(const UsageCounter::Entry& entry) const;
  Visit write(const std::string& quota, bool is_routine);
  Visit read(const std::string& quota, bool is_routine) const;

  UsageCounter& counter_;
  std::uint64_t term_ = 0;
  bool is_leaving_ = false;
};

// Whether a reader that has looked at `month`, and at all later ones, must look at the month before it too. It needs
// the newest record, and every month that the present week touches.
bool needs_month_before(WallTime month, bool has_found_any, WallTime quota_created, WallTime now);

}  // namespace allot
