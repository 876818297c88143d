#pragma once

#include <limits>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "admission/objects/policy.h"
#include "admission/state.h"
#include "quota/meter.h"
#include "quota/reservations.h"

namespace allot {

// One amount for each key of a quota's `hard`, in its order.
using Amounts = std::vector<Quantity>;

// `used` over `hard`, which may be zero: any use of nothing is infinite.
double part_used(const Quantity& used, const Quantity& hard);

// What is left, never below zero, in the units of `hard`.
Quantity free_of(const Quantity& hard, const Quantity& used);

struct Usage {
  Amounts stored;
  Amounts reserved;  // What open reservations add to that.
};

// A ResourceQuota or ClusterQuota, and what is used of it.
struct Account {
  std::shared_ptr<const Quota> quota;
  std::vector<Meter> meters;
  Usage total;
  std::map<std::string, Usage, std::less<>> members;  // By namespace.
  std::uint64_t revision = 0;                         // Rises whenever the quota or its stored usage changes.
  bool is_draft = false;                              // Still being counted, and binding no one yet.

  // With nothing used yet.
  static Account open(std::shared_ptr<const Quota> quota);

  const Quantity& hard(std::size_t index) const { return quota->hard[index].amount; }

  // Whether any key looks at `resource`, and whether `object` is besides in every scope.
  bool meters_resource(std::string_view resource) const;
  bool covers(const Object& object) const;

  // What `object` uses. All zero unless it is covered.
  Amounts measure(const Object& object) const;

  // "must specify cpu for: a,b; memory for: a", or empty. Ask only about a pod that is covered.
  std::string unspecified(const PodSpec& spec) const;
};

// Running totals for every quota, so that no decision scans objects. The Ledger tells it of each change.
class Totals {
 public:
  Totals(const State& state, const Reservations& reservations) : state_(state), reservations_(reservations) {}

  // The quotas that bind `ns`: its own by name, then ClusterQuotas by name.
  std::vector<const Account*> accounts(std::string_view ns) const;

  // By namespace and name, so ClusterQuotas come first.
  using Key = std::pair<std::string, std::string>;
  const std::map<Key, Account>& all() const { return accounts_; }

  // The ClusterQuotas that select a namespace with these labels, by name.
  std::vector<const Account*> selecting(const Labels& labels) const;

  // Adds (`sign` 1) or takes back (-1) the charge of one name: its stored object, if any, and its reservations.
  void charge(std::string_view ns, const Object* stored, Reservations::OfName held, int sign);

  // Brings the accounts in line with the state and the reservations, after a change to a quota or in a namespace.
  void refresh_quota(const ObjectPtr& old, const ObjectPtr& now);
  void refresh_namespace(std::string_view ns, bool relabelled);

  // A ClusterQuota that is new, or has new keys, scopes or members, is counted beside its last version, which stays
  // in force until then. By default that happens at once. With a slice, each call to `count_on` looks at about that
  // many namespaces and objects, so that a large cluster never holds up a review.
  void count_in_slices(std::size_t slice) { slice_ = slice; }
  void count_on();
  bool is_counting() const { return !drafts_.empty(); }

 private:
  struct Share {
    Account* account;
    Usage* usage;
  };
  using Accounts = std::map<Key, Account>;

  std::vector<std::string> possible_members(const Quota& quota) const;
  void close(Accounts& accounts, const Key& key);
  void join(Account& account, std::string_view ns);
  void remove_share(const Account& account, std::string_view ns);
  void leave(Account& account, std::string_view ns);
  void update_membership(Account& account, std::string_view ns, const Labels& labels);
  void charge_share(const Share& share, const Object* stored, Reservations::OfName held, int sign);

  const State& state_;
  const Reservations& reservations_;
  Accounts accounts_;
  Accounts drafts_;
  Account* counting_ = nullptr;         // The draft that is being counted,
  std::vector<std::string> uncounted_;  // and the namespaces that it has yet to look at.
  std::size_t slice_ = std::numeric_limits<std::size_t>::max();
  std::size_t looked_at_ = 0;
  StringMap<std::vector<Share>> shares_;  // For every namespace that the state or a reservation knows.
  std::uint64_t revision_ = 0;
};

}  // namespace allot
