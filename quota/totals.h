#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "admission/policy.h"
#include "admission/state.h"
#include "quota/meter.h"
#include "quota/reservations.h"

namespace allot {

// One amount for each key of a quota's `hard`, in its order.
using Amounts = std::vector<Quantity>;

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

  const Quantity& hard(std::size_t index) const {
    return quota->hard.begin()[static_cast<std::ptrdiff_t>(index)].amount;
  }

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

 private:
  struct Share {
    Account* account;
    Usage* usage;
  };

  void join(Account& account, std::string_view ns);
  void leave(Account& account, std::string_view ns);
  void update_membership(Account& account, std::string_view ns, const Labels& labels);
  void charge_share(const Share& share, const Object* stored, Reservations::OfName held, int sign);

  const State& state_;
  const Reservations& reservations_;
  std::map<Key, Account> accounts_;
  StringMap<std::vector<Share>> shares_;  // For every namespace that the state or a reservation knows.
  std::uint64_t revision_ = 0;
};

}  // namespace allot
