#include "server/commands/status/quota_usage.h"

#include <algorithm>

#include "admission/kinds/cluster/namespace.h"
#include "admission/policy/quota.h"
#include "quota/keys/key_advice.h"
#include "quota/view/level_json.h"
#include "server/commands/status/ranking.h"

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

CapView count_cap(const CapByLabel& cap, Basis basis) {
  std::vector<ResourceList::Entry> hard;
  for (const CapByLabel::Line& line : *cap.lines)
    if (line.hard) hard.push_back({line.key, *line.hard});
  return {cap.spec->is_of_pods, cap.spec->label, ResourceList(std::move(hard)), fullest_values(cap, most_values_shown),
          basis};
}

// Only the leader knows of writes in flight, and the groups of hidden namespaces cannot be counted.
void add_reported_holds(const LineView& reported, LineView& line) {
  line.in_flight = reported.in_flight;
  if (line.basis != Basis::reported) return;
  line.awaited = std::max(line.awaited, reported.awaited);
  line.kept = std::min(line.kept, reported.kept);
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
    if (const LineView* theirs = reported.level.find(line.key)) add_reported_holds(*theirs, line);
  }
  const auto sees_all = [&](const CapByLabel& cap) {
    return std::all_of(cap.lines->begin(), cap.lines->end(), [&](const CapByLabel::Line& line) {
      return is_whole(state, loaded, account, account.metering().meters()[line.meter].key.resource);
    });
  };
  const bool are_caps_whole = !stands_in && std::all_of(usage.caps.begin(), usage.caps.end(), sees_all);
  if (!are_caps_whole && !reported.caps.empty())
    usage.label_caps = reported.caps;
  else
    for (const CapByLabel& cap : usage.caps)
      usage.label_caps.push_back(count_cap(cap, are_caps_whole ? Basis::counted : Basis::at_least));
  if (stands_in) usage.members = reported.level.members;
  if (!quota.is_shared()) usage.holders = workloads_as_holders(state, account, quota.ns);
  if (quota.is_shared() && !stands_in) MemberScan(&level).add_to(usage, level.member_count);
  add_reported_holders(reported.level, usage);
  std::erase_if(usage.holders, [&](const Holder& holder) { return usage.largest_part(holder) == 0; });
  usage.rank_holders(most_users);
  for (Holder& holder : usage.holders)
    if (holder.is_share) holder.name.insert(0, "QuotaShare/");
  return usage;
}

Overview::QuotaUsage reported_share(const std::shared_ptr<const Quota>& share) {
  const StoredStatus status = read_status(*share);
  Overview::QuotaUsage usage{status.level};
  usage.label_caps = status.caps;
  usage.quota = share;
  usage.is_divided = true;
  usage.holders.clear();
  std::erase_if(usage.lines, [](const LineView& line) { return !line.is_known(); });
  return usage;
}

}  // namespace allot
