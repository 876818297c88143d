#pragma once

#include "admission/kinds/cluster/namespace.h"
#include "quota/view/applied_quota.h"
#include "server/judge/judge.h"
#include "server/webhook/rules/reporting/event_queue.h"

namespace allot {

// One AppliedQuota to write, or with no `applied` to delete. It is a copy, and needs no lock.
struct AppliedJob {
  std::string ns;
  std::string name;
  std::optional<AppliedQuota> applied;
};

// Knows which AppliedQuotas are due, and holds their writes to one rate.
class AppliedQuotaQueue {
 public:
  // Between any two writes, and the same while tenants are writing too.
  static constexpr std::chrono::milliseconds spacing{50};
  static constexpr std::chrono::milliseconds busy_spacing{167};
  // For one namespace that keeps writing, and for one whose figures have moved only a little.
  static constexpr std::chrono::seconds active_spacing{4};
  static constexpr std::chrono::minutes idle_spacing{10};

  // What a list shows of one that is stored. Whatever cannot be read makes it due.
  struct Stored {
    std::uint64_t terms = 0;
    ResourceList available;
    WallTime as_of;

    Stored() = default;
    explicit Stored(const Field& object);
  };
  using Key = std::pair<std::string, std::string>;

  AppliedQuotaQueue(const Judge& judge, EventQueue& events) : judge_(judge), events_(events) {}

  void begin_list() { ++list_; }
  void on_listed(Key key, Stored stored);
  // The namespace has written, or been refused.
  void on_active(const std::string& ns, Instant now);

  // Looks at a bounded number of namespaces. Ask again after `pause`.
  std::optional<AppliedJob> next(Instant now);
  Duration pause(Instant now) const;
  void on_done(const AppliedJob& job, const Uid& uid, Instant now);

 private:
  struct Record {
    Stored stored;
    Uid ns_uid;
    std::uint64_t figures = 0;
    std::uint64_t own = 0;
    std::uint64_t list = 0;  // The last that showed it, or during which it was written.
    Instant not_before = Instant::min();
  };

  std::optional<AppliedJob> consider(const Namespace& ns, bool is_active, Instant now, bool& too_soon);
  bool is_due(const Record& record, const AppliedQuota& applied, bool is_active) const;

  const Judge& judge_;
  EventQueue& events_;
  std::map<Key, Record> records_;
  std::uint64_t list_ = 0;
  std::set<std::pair<Instant, std::string>> queue_;  // The active namespaces, by when to look at them.
  std::set<std::string> active_;
  std::string cursor_;
  bool gave_job_ = false;
  Instant busy_until_ = Instant::min();
};

}  // namespace allot
