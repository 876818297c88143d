#pragma once

#include "quota/ledger/totals.h"

namespace allot {

// Keeps a UsageBook for each ClusterQuota. The account that binds tells its book what members run. This class adds what
// only the objects' own times show, and prepares what is to be stored.
class UsageCounter {
 public:
  // How far RecordSchedule has come with one quota.
  struct Progress {
    std::uint64_t read_in_term = 0;
    bool is_stored = false;  // In this term.
    bool is_final = false;   // Written since this replica began to leave.
    WallTime next_read;
    WallTime next_write;
    WallTime not_before;
    std::chrono::seconds back_off{0};
  };
  struct Entry {
    UsageBook book;
    Account* account = nullptr;  // Null once the ClusterQuota is deleted.
    WallTime closed;             // When that happened.
    WallTime created;
    Progress progress;
  };
  using Entries = std::map<std::string, Entry, std::less<>>;

  UsageCounter(const State& state, Totals& totals);
  UsageCounter(const UsageCounter&) = delete;
  UsageCounter& operator=(const UsageCounter&) = delete;

  // Call it after the totals have followed the same change.
  void follow(const Object* before, const Object* after);

  Entries& entries() { return entries_; }
  WallTime now() const { return totals_.now(); }

  // Takes the newest stored months of a quota, and counts the objects that still exist for the time since.
  void adopt(Entry& entry, std::vector<UsageMonth> stored);
  // For a command that finds no record: counts the objects that exist, from `time` on.
  void count_from(Entry& entry, WallTime time);

  // Brings the book up to now, and returns the months to store. They grant new leases, unless this leader is leaving.
  std::vector<UsageMonth> prepare(Entry& entry, bool is_leaving);

 private:
  void follow_account(Account& account);
  void correct(const Object& object, const Interval& interval, int sign);
  void fill_in(Entry& entry, const Interval& interval);

  const State& state_;
  const Totals& totals_;
  Entries entries_;
};

}  // namespace allot
