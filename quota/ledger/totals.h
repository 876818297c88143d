#pragma once

#include <deque>
#include <functional>
#include <limits>
#include <map>
#include <set>

#include "quota/ledger/account.h"

namespace allot {

// Running totals for every quota, so that no decision scans objects. The Ledger tells it of each change.
//
// A quota that is new or changed, or whose shares are, is built and counted as a draft beside its last version, which
// binds until that is done. Only a lowered `hard` binds at once.
class Totals {
 public:
  // By namespace and name, so ClusterQuotas come first.
  using Key = std::pair<std::string, std::string>;
  using Accounts = std::map<Key, std::unique_ptr<Account>>;
  using Memberships = std::vector<Membership>;

  static constexpr std::size_t at_once = std::numeric_limits<std::size_t>::max();

  explicit Totals(const Books& books) : books_(books) {}

  const Books& books() const { return books_; }
  const Accounts& all() const { return accounts_; }
  const Account* find(const Key& key) const;
  // The account that a quota or a share is in, and its level there. Both null if it binds no one.
  std::pair<const Account*, const Level*> locate(const Quota& quota) const;

  // The quotas that bind `ns`: its own by name, then ClusterQuotas by name.
  Memberships memberships(std::string_view ns) const;
  // Where a namespace with these labels would sit in the ClusterQuotas, by name.
  Memberships selecting(const Labels& labels) const;
  // About how many steps it takes to charge one object there.
  std::size_t work_in(std::string_view ns) const;

  // Adds (`sign` 1) or takes back (-1) the charge of one name: its stored object, if any, and its reservations.
  void charge(const Object& subject, const std::optional<Charge>& stored, Reservations::OfName held, int sign);

  void await(const std::string& ns, const Groups::Change& change);

  // These bring the accounts in line with the state and the reservations.
  void follow_policy(const ObjectPtr& before, const ObjectPtr& after);
  void follow_namespace(std::string_view ns, bool relabelled);
  void advance_to(WallTime now);
  void count_anew();

  // Told when an account comes to bind, and when it is retired.
  void observe_stages(std::function<void(Account&)> observer) { stage_observer_ = std::move(observer); }

  const WallTime& now() const { return now_; }
  // Rises whenever an account opens, closes or is replaced.
  std::uint64_t policy_revision() const { return policy_revision_; }

  // By default all is counted at once. With a slice, each change and each call to `count_on` does about that many
  // steps, and quotas take turns. With 0 nothing is counted, which saves doing it over and over during a load.
  void count_in_slices(std::size_t slice);
  void count_on();
  bool is_counting() const { return !turns_.empty(); }
  // Whether a quota that was there when the slice was set has yet to bind, in any version.
  bool is_counting_first() const { return !not_yet_binding_.empty(); }

 private:
  struct Placing {
    Account* account;
    Member* member;
  };
  // What is left to do for one quota.
  struct Job {
    bool changed = false;  // Since `draft` was begun. That is finished first, or constant edits would let none bind.
    std::unique_ptr<Account> draft;
    std::map<QuotaRef, ObjectPtr> edited;  // The quota and the shares that have changed since.
    bool grown = false;
    bool searched = false;
    State::Search search;
    std::optional<std::string> last_known;  // For a selector that needs no label.
    std::vector<std::pair<Account*, std::string>> uncounted;
    std::vector<std::unique_ptr<Account>> retired;
  };

  void mark_changed(const Key& key);
  Job& job_for(const Key& key);
  void work_on(const Key& key);
  bool step(const Key& key, Job& job);
  void begin_draft(const Key& key, Job& job);
  bool find_next_member(Job& job);
  void promote(const Key& key, Job& job);
  void retire(std::unique_ptr<Account> account, Job& job);
  void lower_limits(const Key& key, const Quota& quota);
  void follow_quota(const Quota* before, const Quota* after);
  void update_membership(Account& account, std::string_view ns, const Labels& labels);
  void leave(Account& account, std::string_view ns);

  const Books books_;
  const State& state_ = books_.state;
  Accounts accounts_;
  SelectorIndex<Account*> cluster_quotas_;  // With their drafts.
  std::set<Account*> pooled_;
  StringMap<std::vector<Placing>> placings_;  // For every namespace that the state or a reservation knows.
  std::map<Key, Job> jobs_;
  std::deque<Key> turns_;
  std::set<Key> not_yet_binding_;
  std::set<std::pair<WallTime, Key>> expiries_;
  std::size_t slice_ = at_once;
  std::size_t spent_ = 0;
  std::size_t forget_nodes_past_ = 20'000;
  std::function<void(Account&)> stage_observer_;
  WallTime now_;
  std::uint64_t policy_revision_ = 0;
};

}  // namespace allot
