#pragma once

#include "quota/handlers/team_defaults.h"
#include "quota/view/enforcement.h"
#include "server/judge/judge.h"
#include "server/webhook/rules/reporting/event_queue.h"
#include "server/webhook/rules/reporting/namespace_round.h"

namespace allot {

// One write to a team's LimitRange. It is a copy, and needs no lock.
struct TeamDefaultsJob {
  enum class Does { create, restore, remove };

  Does does;
  std::string ns;
  std::string team;  // The ClusterQuota's name.
  ObjectPtr quota;   // Null for `remove`.
  ObjectPtr stored;  // Null for `create`.

  // The object, a merge patch, or the options of a delete. The last two hold only for the version that allot has seen.
  std::string body() const;
};

// Knows which members lack the LimitRange of their ClusterQuota's `limits`, or have one that they should not.
class TeamDefaultsQueue {
 public:
  static constexpr std::chrono::milliseconds spacing{50};  // Between any two writes.
  // For one LimitRange, which someone may keep editing.
  static constexpr std::chrono::seconds spacing_of_one{1};

  TeamDefaultsQueue(const Judge& judge, EventQueue& events) : judge_(judge), events_(events) {}

  // The namespace, or a LimitRange in it, has changed.
  void on_changed(const std::string& ns) { changed_.insert(ns); }
  void on_namespace_gone(const std::string& ns);

  // Does a bounded amount of work. Call `on_done` for each job.
  std::optional<TeamDefaultsJob> next(const Surroundings& surroundings, Instant now);
  Instant next_at() const { return changed_.empty() ? std::min(queue_.next_at(), round_.next_at()) : Instant::min(); }
  void on_done(const TeamDefaultsJob& job, const WriteResult& result, Instant now);

  // For a ClusterQuota's status: a sentence on the members that cannot get its LimitRange, or nothing.
  std::string gap_of(const std::string& team) const;

 private:
  using Key = std::pair<std::string, std::string>;  // A namespace, and a ClusterQuota's name.

  // Of the last write. The API server may have rounded it, and the cache may hold only its metadata.
  struct Record {
    Uid uid;
    ResourceVersion version = 0;
    Uid quota_uid;
    std::size_t limits_hash = 0;
    Instant not_before = Instant::min();
  };

  void add_due(const Namespace& ns, const Surroundings& surroundings, bool has_changed, Instant now);
  std::optional<TeamDefaultsJob> find_job(const Key& key, const Surroundings& surroundings, Instant now);
  void report_taken(const Key& key, const LimitRange& range, Instant now);
  void set_fault(const Key& key, std::string fault);

  const Judge& judge_;
  EventQueue& events_;
  std::set<std::string> changed_;
  std::map<Key, Record> records_;
  std::map<std::string, std::map<std::string, std::string>> faults_;  // By ClusterQuota, and then by namespace.
  FairQueue<Key> queue_{spacing};
  NamespaceRound round_;
};

}  // namespace allot
