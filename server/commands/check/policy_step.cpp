#include "server/commands/check/policy_step.h"

#include <algorithm>
#include <utility>

#include "admission/kinds/cluster/limit_range.h"
#include "admission/kinds/cluster/namespace.h"
#include "admission/kinds/pods/device_claim.h"
#include "admission/policy/kind_script.h"
#include "quota/handlers/team_defaults.h"

namespace allot {
namespace {

using Shares = std::map<QuotaRef, const Quota*>;

// Each is applied after what it may depend on. A quota's forecasts need the defaults of LimitRanges.
enum class Step { cluster_scoped, limit_ranges, cluster_quotas, shares, other };

// The step, and within it the number of shares above this one.
std::pair<Step, std::size_t> turn_of(const Object& object, const Shares& shares) {
  const auto* quota = as<Quota>(&object);
  if (as<LimitRange>(&object) != nullptr) return {Step::limit_ranges, 0};
  if (quota == nullptr || !quota->is_shared()) return {object.ns.empty() ? Step::cluster_scoped : Step::other, 0};
  if (quota->is_cluster_quota()) return {Step::cluster_quotas, 0};
  std::size_t above = 0;
  for (; quota->division.parent && shares.contains(*quota->division.parent) && above <= Tree::max_depth; ++above)
    quota = shares.at(*quota->division.parent);
  return {Step::shares, above};
}

// One that is refused is tried again after the others, which may have freed what it needs.
void apply_in_order(const std::vector<const Entry*>& entries, Judge& judge, std::deque<Outcome>& outcomes) {
  std::vector<const Entry*> refused;
  const auto apply = [&](const Entry* entry, bool is_last_try) {
    // A run of shares is counted once, after its last, since judging a share needs no totals of its siblings.
    const bool is_share = entry->object->resource == Quota::share_resource_name;
    judge.ledger.count_in_slices(is_share ? 0 : Totals::at_once);
    judge.ledger.count_on();
    auto [review, outcome] = try_entry(*entry, judge);
    if (!outcome.admitted && !is_last_try) return refused.push_back(entry);
    if (outcome.admitted) judge.store(review);
    outcomes.push_back(std::move(outcome));
  };
  for (const Entry* entry : entries) apply(entry, false);
  for (const Entry* entry : std::exchange(refused, {})) apply(entry, true);
  judge.ledger.count_in_slices(Totals::at_once);
  judge.ledger.count_on();
}

bool limits_namespaces(const Entry* entry) {
  const auto* quota = as<Quota>(entry->object);
  return quota != nullptr && std::any_of(quota->keys.begin(), quota->keys.end(), [](const QuotaKey& key) {
           return key.measure == QuotaKey::Measure::namespaces;
         });
}

// A quota is judged with the members that it will have, and those are judged under that quota. So the Namespaces are
// applied before the quotas, taken back, and applied once more. The stored ones go first, since they may leave a place.
void apply_with_namespaces_last(const std::vector<const Entry*>& entries, Judge& judge, std::deque<Outcome>& outcomes) {
  std::vector<const Entry*> namespaces;
  std::vector<const Entry*> new_namespaces;
  std::vector<ObjectPtr> stored;
  for (const Entry* entry : entries) {
    if (as<Namespace>(entry->object) == nullptr) continue;
    const bool is_stored = entry->stored_in(judge.state) != nullptr;
    if (is_stored) stored.push_back(judge.state.share(Namespace::resource_name, "", entry->object->name));
    (is_stored ? namespaces : new_namespaces).push_back(entry);
  }
  std::deque<Outcome> first_outcomes;
  apply_in_order(entries, judge, first_outcomes);
  for (Outcome& outcome : first_outcomes)
    if (as<Namespace>(outcome.object) == nullptr) outcomes.push_back(std::move(outcome));

  for (const ObjectPtr& ns : stored) judge.state.put(ns);
  for (const Entry* entry : new_namespaces) judge.state.erase(Namespace::resource_name, "", entry->object->name);
  namespaces.insert(namespaces.end(), new_namespaces.begin(), new_namespaces.end());
  apply_in_order(namespaces, judge, outcomes);
}

}  // namespace

bool is_policy(const Object& object) {
  return object.ns.empty() || as<Quota>(&object) != nullptr || as<LimitRange>(&object) != nullptr ||
         as<Autoscaler>(&object) != nullptr || as<DeviceTemplate>(&object) != nullptr ||
         as<ReadByScript>(&object) != nullptr;
}

void apply_policy(std::vector<const Entry*> entries, Judge& judge, std::deque<Outcome>& outcomes) {
  Shares shares;
  for (const Entry* entry : entries)
    if (const auto* quota = as<Quota>(entry->object); quota != nullptr && quota->is_share())
      shares[quota->ref()] = quota;
  const auto turn = [&](const Entry* entry) { return turn_of(*entry->object, shares); };
  std::stable_sort(entries.begin(), entries.end(), [&](const Entry* a, const Entry* b) { return turn(a) < turn(b); });
  if (std::any_of(entries.begin(), entries.end(), limits_namespaces))
    apply_with_namespaces_last(entries, judge, outcomes);
  else
    apply_in_order(entries, judge, outcomes);
  assume_team_defaults(judge.state, judge.ledger.totals(), Mode::enforce);
}

}  // namespace allot
