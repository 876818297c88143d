#pragma once

#include "quota/view/applied_quota.h"
#include "server/judge/judge.h"
#include "server/webhook/rules/reporting/event_queue.h"
#include "server/webhook/rules/reporting/held_room.h"
#include "server/webhook/rules/reporting/namespace_round.h"

namespace allot {

// One AppliedQuota to write, or with no `applied` to delete. It is a copy, and needs no lock.
struct AppliedJob {
  std::string ns;
  std::string name;
  std::optional<AppliedQuota> applied;
};

// Knows which AppliedQuotas are due.
class AppliedQuotaQueue {
 public:
  // Between any two writes, and the same while tenants are writing too.
  static constexpr std::chrono::milliseconds spacing{50};
  static constexpr std::chrono::milliseconds busy_spacing{167};
  // For one namespace that keeps writing, and for one whose figures have moved only a little.
  static constexpr std::chrono::seconds active_spacing{4};
  static constexpr std::chrono::minutes idle_spacing{10};
  // For one whose only news is the hours that its objects have run.
  static constexpr std::chrono::hours own_hours_spacing{6};

  // What a list shows of one that is stored. Whatever cannot be read makes it due.
  struct Stored {
    std::uint64_t terms = 0;
    ResourceList available;
    WallTime as_of;
    bool shows_held_room = false;

    Stored() = default;
    explicit Stored(const Field& object);
  };
  using Key = std::pair<std::string, std::string>;  // Its namespace and its name.

  AppliedQuotaQueue(const Judge& judge, const HeldRoom& held, EventQueue& events)
      : judge_(judge), held_(held), events_(events) {}

  void begin_list() { ++list_; }
  void on_listed(Key key, Stored stored);
  // The namespace has written, or been refused.
  void on_active(const std::string& ns, Instant now);
  void on_namespace_gone(const std::string& ns);

  // Does a bounded amount of work. Call `on_done` for each job.
  std::optional<AppliedJob> next(Instant now);
  Instant next_at() const { return std::min(queue_.next_at(), round_.next_at()); }
  void on_done(const AppliedJob& job, const WriteResult& result, Instant now);

 private:
  struct Record {
    Stored stored;
    Uid ns_uid;
    std::uint64_t figures = 0;
    std::uint64_t own = 0;
    std::uint64_t list = 0;  // The last that showed it, or during which it was written.
    bool is_active = false;  // Since it was last looked at for a write.
    Instant not_before = Instant::min();
  };

  void add_due(const Namespace& ns, bool is_active);
  std::optional<AppliedJob> make_job(const Key& key, Instant now);
  Record& record_of(const Namespace& ns, const std::string& name);
  AppliedQuota describe(const std::string& ns, const Membership& membership, std::size_t holders) const;
  bool is_due(const Record& record, const AppliedQuota& applied) const;
  bool has_left(const Namespace& ns, const std::string& quota) const;

  const Judge& judge_;
  const HeldRoom& held_;
  EventQueue& events_;
  std::map<Key, Record> records_;
  std::uint64_t list_ = 0;
  FairQueue<Key> queue_{spacing};
  NamespaceRound round_;
  Instant busy_until_ = Instant::min();
};

}  // namespace allot
