#include "server/commands/status/quota_usage.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "admission/kinds/cluster/namespace.h"
#include "admission/kinds/pods/pod.h"
#include "admission/kinds/storage/claim.h"
#include "admission/kinds/workloads/workload.h"
#include "admission/known_kinds.h"
#include "admission/policy/quota.h"
#include "quota/keys/key_advice.h"

namespace allot {
namespace {

using Basis = Overview::Basis;

bool is_whole(const State& state, const LoadedSource& loaded, const Account& account, std::string_view resource) {
  if (!account.quota().is_shared()) return loaded.has_all(resource, account.quota().ns);
  return state.is_complete(Namespace::resource_name) &&
         (loaded.has_all(resource) ||
          std::all_of(account.members().begin(), account.members().end(),
                      [&](const auto& member) { return loaded.has_all(resource, member.first); }));
}

std::string title_of(const Object& object) {
  const Kind* kind = find_kind(object.resource);
  return fmt::format("{}/{}",
                     as<Workload>(&object) != nullptr ? as<Workload>(&object)->kind()
                     : kind != nullptr                ? kind->name
                                                      : object.resource,
                     object.name);
}

// What each workload uses through its pods, and each pod or claim that has none. One Secret is no larger than another.
std::vector<Holder> holders_in_namespace(const State& state, const Account& account) {
  const std::string& ns = account.quota().ns;
  std::unordered_map<Uid, const Object*> workloads;
  state.for_each_workload(ns, [&](const Workload& workload) {
    if (workload.uid) workloads[workload.uid] = &workload;
  });
  const auto owner_of = [&](const Object* object) {
    const auto* owner = find_in(workloads, object->owner);
    return owner != nullptr ? *owner : object;
  };
  std::map<std::string, Amounts> sums;
  for (const std::string_view resource : {Pod::resource_name, Claim::resource_name}) {
    if (!account.metering().looks_at(resource)) continue;
    for (const ObjectPtr& object : state.in(resource, ns)) {
      const Amounts amounts = account.measure(*object);
      Amounts& sum = sums[title_of(*owner_of(owner_of(object.get())))];
      sum.resize(amounts.size());
      for (std::size_t index = 0; index < sum.size(); ++index) sum[index] += amounts[index];
    }
  }
  std::vector<Holder> holders;
  for (auto& [name, sum] : sums) holders.push_back({name, false, std::move(sum)});
  return holders;
}

// Under the keys whose usage comes from the status, a holder has at least what the status says.
void add_reported_holders(const LevelView& reported, LevelView& usage) {
  for (const Holder& theirs : reported.holders) {
    auto ours = std::find_if(usage.holders.begin(), usage.holders.end(), [&](const Holder& one) {
      return one.name == theirs.name && one.is_share == theirs.is_share;
    });
    if (ours == usage.holders.end())
      ours = usage.holders.insert(ours, {theirs.name, theirs.is_share, Amounts(usage.lines.size())});
    for (std::size_t index = 0; index < usage.lines.size(); ++index)
      if (const LineView* line = reported.find(usage.lines[index].key);
          line != nullptr && usage.lines[index].basis == Basis::reported)
        ours->used[index] = std::max(ours->used[index], reported.used_by(theirs, *line));
  }
}

}  // namespace

Overview::QuotaUsage survey_quota(const Judge& judge, const LoadedSource& loaded, const Account& account,
                                  const Level& level, std::size_t most_users) {
  const State& state = judge.state;
  const Quota& quota = *level.quota;
  const bool stands_in = account.quota().is_shared() && loaded.applied_as_of.contains(account.quota().name);
  StoredStatus reported = read_status(quota);
  if (!reported.is_current) reported = {};
  Overview::QuotaUsage usage{judge.viewer.level(account, level),
                             level.parent != nullptr ? level.parent->quota->title() : "", quota.division.raises};
  std::erase_if(usage.raises, [&](const Quota::Raise& raise) { return raise.until <= judge.facts.now; });
  for (LineView& line : usage.lines) {
    const QuotaKey& key = account.metering().meters()[line.meter].key;
    const bool misspelled =
        key.measure == QuotaKey::Measure::objects && line.used.is_zero() && key_mistake(state, key, quota.is_shared());
    if (misspelled || (!line.counting.counted() && state.is_complete(key.resource))) {
      line.basis = Basis::no_effect;
    } else if (stands_in) {
      line.basis = Basis::reported;
    } else if (!is_whole(state, loaded, account, key.resource)) {
      // A status below what was seen is out of date.
      const Quantity* amount = reported.used(line.key);
      line.basis = amount != nullptr && *amount >= line.used ? Basis::reported : Basis::at_least;
      if (line.basis == Basis::reported) line.used = *amount;
      line.available.reset();
    }
    if (line.basis != Basis::no_effect) line.counting = {};
    // Only the leader knows of writes in flight.
    if (const LineView* theirs = reported.level.find(line.key)) line.in_flight = theirs->in_flight;
  }
  if (stands_in) usage.members = reported.level.members;
  if (!quota.is_shared()) usage.holders = holders_in_namespace(state, account);
  if (quota.is_shared() && !stands_in) MemberScan(&level).add_to(usage, level.member_count);
  add_reported_holders(reported.level, usage);
  std::erase_if(usage.holders, [&](const Holder& holder) { return usage.largest_part(holder) == 0; });
  usage.rank_holders(most_users);
  for (Holder& holder : usage.holders)
    if (holder.is_share) holder.name.insert(0, "QuotaShare/");
  return usage;
}

Overview::QuotaUsage reported_share(const std::shared_ptr<const Quota>& share) {
  Overview::QuotaUsage usage{read_status(*share).level};
  usage.quota = share;
  usage.is_divided = true;
  usage.holders.clear();
  std::erase_if(usage.lines, [](const LineView& line) { return !line.is_known(); });
  return usage;
}

}  // namespace allot
