#include "server/commands/check/policy_step.h"

#include <algorithm>

#include "admission/kinds/cluster/limit_range.h"
#include "admission/kinds/pods/device_claim.h"
#include "quota/handlers/advice.h"
#include "quota/handlers/shares.h"

namespace allot {
namespace {

constexpr std::size_t few_shares = 64;

bool is_share(const Entry* entry) {
  return as<Quota>(entry->object.get()) != nullptr && as<Quota>(entry->object.get())->is_share();
}

int rank_of(const Object& object, const std::map<QuotaRef, const Quota*>& shares) {
  const auto* quota = as<Quota>(&object);
  if (quota == nullptr || !quota->is_shared()) return object.ns.empty() ? 0 : static_cast<int>(Tree::max_depth) + 3;
  int rank = 1;
  for (; quota != nullptr && quota->division.parent && rank <= static_cast<int>(Tree::max_depth) + 1; ++rank) {
    const auto* parent = find_in(shares, *quota->division.parent);
    quota = parent != nullptr ? *parent : nullptr;
  }
  return rank;
}

// Judging a share builds its whole tree. Of very many, all are stored at once, and only those that are then amiss are
// taken out again to be judged.
void admit_sound_shares(std::vector<const Entry*>& entries, Judge& judge, std::deque<Outcome>& outcomes) {
  State& state = judge.state;
  std::map<const Entry*, ObjectPtr> before;
  const WallTime now = judge.ledger.totals().now();
  judge.load(now, [&] {
    for (const Entry* entry : entries) {
      if (!is_share(entry) || entry->is_refused()) continue;
      before[entry] = state.share(entry->object->resource, entry->object->ns, entry->object->name);
      state.put(entry->object);
    }
  });
  std::erase_if(entries, [&](const Entry* entry) {
    const Tier* tier =
        before.contains(entry) ? judge.ledger.totals().locate(*as<Quota>(entry->object.get())).second : nullptr;
    const auto names_a_pool = [](const Level::Line& line) { return line.key.find(pool_infix) != line.key.npos; };
    if (tier == nullptr || !short_floors(*tier).empty() || !tier->gaps.empty() || !tier->lost.empty() ||
        (std::any_of(tier->lines.begin(), tier->lines.end(), names_a_pool) &&
         find_ancestry(state, *tier->quota).root->division.pools.empty()))
      return false;
    outcomes.push_back(
        {.entry = entry, .object = entry->object, .warnings = advise(state, {.object = entry->object}).warnings});
    return before.erase(entry) != 0;
  });
  judge.load(now, [&] {
    for (const auto& [entry, stored] : before)
      stored ? state.put(stored) : state.erase(entry->object->resource, entry->object->ns, entry->object->name);
  });
}

// One that is refused is tried again after the others, which may have freed what it needs.
void apply_in_order(const std::vector<const Entry*>& entries, Judge& judge, std::deque<Outcome>& outcomes) {
  std::vector<const Entry*> refused;
  const auto apply = [&](const Entry* entry, bool is_last_try) {
    auto [review, outcome] = try_entry(*entry, judge);
    if (!outcome.admitted && !is_last_try) return refused.push_back(entry);
    if (outcome.admitted) judge.store(review);
    outcomes.push_back(std::move(outcome));
  };
  for (const Entry* entry : entries) apply(entry, false);
  for (const Entry* entry : std::exchange(refused, {})) apply(entry, true);
}

}  // namespace

bool is_policy(const Object& object) {
  return object.ns.empty() || as<Quota>(&object) != nullptr || as<LimitRange>(&object) != nullptr ||
         as<Autoscaler>(&object) != nullptr || as<DeviceTemplate>(&object) != nullptr;
}

void apply_policy(std::vector<const Entry*> entries, Judge& judge, std::deque<Outcome>& outcomes) {
  std::map<QuotaRef, const Quota*> shares;
  for (const Entry* entry : entries)
    if (is_share(entry)) shares[as<Quota>(entry->object.get())->ref()] = as<Quota>(entry->object.get());
  const auto rank = [&](const Entry* entry) { return rank_of(*entry->object, shares); };
  std::stable_sort(entries.begin(), entries.end(), [&](const Entry* a, const Entry* b) { return rank(a) < rank(b); });
  if (shares.size() > few_shares) {
    const auto rest = std::find_if(entries.begin(), entries.end(), is_share);
    apply_in_order({entries.begin(), rest}, judge, outcomes);
    entries.erase(entries.begin(), rest);
    admit_sound_shares(entries, judge, outcomes);
  }
  apply_in_order(entries, judge, outcomes);
}

}  // namespace allot
