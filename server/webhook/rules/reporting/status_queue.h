#pragma once

#include "quota/view/status_patch.h"
#include "server/judge/judge.h"
#include "server/webhook/rules/reporting/event_queue.h"
#include "server/webhook/rules/reporting/held_room.h"
#include "server/webhook/rules/reporting/team_defaults_queue.h"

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
  bool is_void = false;          // Its tree was built anew while its members were copied.

  const Quota& quota() const { return *as<Quota>(stored); }
  // Nothing if the stored status is true.
  std::optional<std::string> patch();
};

// Knows which statuses of quotas and shares may be out of date. It follows the judge's state, which must be empty.
class StatusQueue {
 public:
  static constexpr std::chrono::milliseconds spacing{100};  // Between any two writes.
  static constexpr std::chrono::seconds spacing_of_one{1};

  StatusQueue(Judge& judge, const HeldRoom& held, const TeamDefaultsQueue& team_defaults, EventQueue& events);
  StatusQueue(const StatusQueue&) = delete;
  StatusQueue& operator=(const StatusQueue&) = delete;

  // Does a bounded amount of work. Call `on_done` for each job.
  std::optional<StatusJob> next(const Surroundings& surroundings, Instant now);
  Instant next_at() const { return std::min(queue_.next_at(), scan_at_); }
  // Copies some of the quota's members, and returns whether there are more.
  bool add_members(StatusJob& job) const;
  void on_done(const StatusJob& job, const WriteResult& result, Instant now);

  // The namespace has written, or been refused.
  void on_active(const std::string& ns);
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
    std::uint64_t held_room = 0;
    std::string team_defaults_gap;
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

  // A status that may be out of date.
  struct Due {
    ObjectPtr stored;
    const Account* account;  // These two are null for a share that binds no one.
    const Level* level;
    Seen seen;
    Party party;
  };

  void scan(const Surroundings& surroundings, Instant now);
  std::optional<Due> find_due(const QuotaRef& ref, Record& record, const Surroundings& surroundings, Instant now) const;
  std::optional<StatusJob> make_job(const QuotaRef& ref, const Surroundings& surroundings, Instant now);
  Party party_of(const Quota& quota, const Account* account) const;
  bool is_ours(const Quota& quota) const { return quota.is_shared() || judge_.settings.quota.enforce_resource_quota; }

  Judge& judge_;
  const HeldRoom& held_;
  const TeamDefaultsQueue& team_defaults_;
  EventQueue& events_;
  std::map<QuotaRef, Record> records_;
  FairQueue<QuotaRef> queue_{spacing};
  // Finding a namespace's party takes a step for each of its quotas, so the quotas of one namespace share the answer.
  mutable std::optional<Party> last_party_;
  std::optional<QuotaRef> cursor_;
  Instant scan_at_;
};

}  // namespace allot
