#pragma once

#include "quota/view/enforcement.h"
#include "server/webhook/rules/cache/cache.h"
#include "server/webhook/rules/election/leadership.h"
#include "server/webhook/rules/reporting/reports.h"
#include "server/webhook/rules/timing.h"

namespace allot {

// A review on its way to an answer.
struct Case {
  Review review;
  std::size_t weight = 0;  // Of its text.
  Instant started;
  bool forwarded = false;
  Rights rights;
  std::optional<Verdict> advice;  // From an excerpt.
  std::optional<bool> name_is_taken;
  bool namespace_asked = false;
  bool namespace_unknown = false;
  std::string unreachable;  // The leader that a forward did not reach, and why not.
  std::string forward_failure;
  std::string standby_session;  // Of the standby that forwarded the review, and takes a CarriedAnswer.
};

// What to do about a case next. Afterwards ask again, unless it is answered.
struct Ruling {
  enum class Next {
    answer,
    confirm,  // Answer once the ticket is confirmed.
    carry,    // Answer with a CarriedAnswer.
    advise,   // Judge the excerpt, with no lock.
    fetch_namespace,
    look_up,  // Ask the API server whether the name of a create is taken.
    authorize,
    wait,
    forward,
    elsewhere,  // Have the API server ask another replica.
  };

  Next next = Next::answer;
  Verdict verdict;  // The answer, also for when the step fails.
  std::unique_ptr<Excerpt> excerpt;
  Leadership::Ticket ticket;
  std::string leader;
  Duration limit{};     // For a wait or a forward.
  std::string session;  // For a forward, if this replica is the standby.
  Handover carried;
};

// All that one replica knows and decides. It does no I/O, reads no clock and takes no lock, so the simulation runs it
// just as `allot serve` does.
class Replica {
 public:
  struct Options {
    LeadershipOptions leadership;
    std::string home;  // The namespace of the Lease.
    bool probes_plugin = false;
    std::set<std::string> resources;  // To watch always.
    std::uint32_t seed = 1;
    bool wakes = false;
  };

  // Without options there is no cluster, and an allowed write is stored at once.
  Replica(JudgeSettings settings, std::optional<Options> options);
  Replica(const Replica&) = delete;
  Replica& operator=(const Replica&) = delete;

  Ruling rule(Case& open, Instant now, WallTime wall);
  void on_forward_failed(Case& open, const std::string& leader, std::string cause, bool timed_out, Instant now);

  // Call it ten times a second, and again soon if it returns true.
  bool tick(Instant now, WallTime wall);

  // Why this replica should get no reviews, or nothing.
  std::optional<std::string> unfit(Instant now) const;
  Role role(Instant now) const { return leadership_ ? leadership_->role(now) : Role::alone; }
  bool in_cluster() const { return leadership_.has_value(); }

  Leadership::Step next_lease_step(Instant now);
  std::optional<std::pair<std::string, Poll>> next_poll(Instant now);
  void on_poll(Poll poll, Instant now);

  // Nothing if the API server's metrics cannot be read, and `cause` then says why.
  void on_plugin_probed(std::optional<bool> is_on, const std::string& cause);
  void on_registration(Registration registration);

  // For the writers of statuses: all that they depend on besides a quota's own totals.
  Surroundings surroundings() const;
  Reports& reports() { return reports_; }
  StatusQueue& statuses() { return reports_.statuses(); }
  AppliedQuotaQueue& applied_quotas() { return reports_.applied_quotas(); }
  EventQueue& events() { return reports_.events(); }

  Judge& judge() { return judge_; }
  Cache& cache() { return *cache_; }
  Leadership& leadership() { return *leadership_; }
  const Trust& trust() const { return trust_; }
  std::vector<Note> take_notes() { return notes_.take(); }

 private:
  // A forward to this leader timed out, so for a while no controller waits for another.
  struct SilentLeader {
    std::string address;
    Instant until;
  };
  struct Allowed {
    ObjectPtr workload;
    ResourceVersion old_version;
    Instant at;
  };

  void follow(const ObjectPtr& old, const ObjectPtr& updated);
  bool has_run_before() const;
  std::optional<Ruling> check_cache(const Case& open, Instant now);
  std::optional<Ruling> pace(const Case& open, Instant now);
  Ruling ask_advisers(const Case& open, std::unique_ptr<Excerpt> excerpt, Instant now);
  Ruling conclude(const Case& open, Verdict verdict, Instant now);
  Ruling forward(const Case& open, Verdict otherwise, Instant now);
  Ruling wait(const Case& open, Verdict otherwise, Instant now);

  Notes notes_;
  Judge judge_;
  const std::string home_;
  Trust trust_;
  std::optional<Cache> cache_;
  std::optional<Leadership> leadership_;
  std::optional<bool> has_run_before_;
  bool plugin_known_ = true;
  bool counting_began_ = false;
  bool synced_ = false;
  Registration registration_;
  std::uint64_t surroundings_revision_ = 0;
  std::uint64_t node_changes_ = 0;
  Reports reports_;
  StringMap<Instant> next_turn_;
  StringMap<std::vector<Allowed>> just_allowed_;
  SilentLeader silent_leader_;
  Instant led_at_;  // When a leader was last known.
};

}  // namespace allot
