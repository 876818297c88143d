#pragma once

#include "quota/view/status_patch.h"
#include "server/judge/judge.h"
#include "server/webhook/rules/reporting/event_queue.h"

namespace allot {

// What it takes to write one quota's status. It is a copy, and needs no lock.
struct StatusJob {
  ObjectPtr stored;
  std::uint64_t account = 0;  // Its serial. 0 for a share that binds no one, and `fault` says why.
  std::string fault;
  LevelView view;
  MemberScan members;
  std::optional<std::vector<WouldRefuse>> last_summary;  // If the stored status may not have it yet.
  StatusFacts facts;
  std::unique_ptr<State> nodes;  // If it has pools.

  const Quota& quota() const { return *as<Quota>(stored); }
  // Nothing if the stored status is true.
  std::optional<std::string> patch();
};

// Knows which statuses of quotas and shares may be out of date. It follows the judge's state, which must be empty.
class StatusQueue {
 public:
  static constexpr std::chrono::seconds spacing{1};  // For one quota.

  StatusQueue(Judge& judge, EventQueue& events);
  StatusQueue(const StatusQueue&) = delete;
  StatusQueue& operator=(const StatusQueue&) = delete;

  // Looks at a bounded number. If it finds none, `is_mid_round` says whether to ask again at once.
  std::optional<StatusJob> next(const Surroundings& surroundings, Instant now);
  bool is_mid_round() const { return cursor_.has_value(); }
  // Copies some of the quota's members, and returns whether there are more. Afterwards the job may be void.
  bool add_members(std::optional<StatusJob>& job) const;
  // Without this, the job comes again after ten seconds.
  void on_done(const StatusJob& job, bool wrote, Instant now);

  void add_refusal(const Refusal& refusal);
  // Another replica may have written meanwhile.
  void begin_term();

 private:
  struct Seen {
    ResourceVersion stored = 0;
    std::uint64_t account = 0;
    std::uint64_t usage = 0;
    std::uint64_t surroundings = 0;
    std::uint64_t refusals = 0;
    bool operator==(const Seen&) const = default;
  };
  struct Record {
    Seen done;
    Seen taken;
    std::uint64_t root_usage = 0;
    Instant taken_at = Instant::min();
    Instant not_before = Instant::min();
    std::uint64_t refusals = 0;
    std::vector<WouldRefuse> unwritten;
    std::vector<WouldRefuse> being_written;
    std::optional<std::vector<WouldRefuse>> last_summary;  // Until the stored status is sure to have it.
  };

  std::optional<StatusJob> consider(const QuotaRef& ref, Record& record, const Surroundings& surroundings, Instant now);

  Judge& judge_;
  EventQueue& events_;
  std::map<QuotaRef, Record> records_;
  std::optional<QuotaRef> cursor_;
};

}  // namespace allot
