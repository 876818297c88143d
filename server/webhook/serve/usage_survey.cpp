#include "server/webhook/serve/usage_survey.h"

#include <algorithm>

#include "admission/kinds/cluster/node.h"

namespace allot {
namespace {

constexpr std::size_t keys_per_slice = 500;
constexpr int nodes_per_slice = 20;

void add_level(const LevelView& level, WallTime now, Gauges& gauges) {
  const Quota& quota = *level.quota;
  for (const LineView& line : level.lines) {
    const NamedValues labels{
        {"kind", std::string(quota.kind())}, {"name", quota.name}, {"namespace", quota.ns}, {"resource", line.key}};
    if (line.hard)
      gauges.set("allot_quota_hard", "The limit of one key of a quota, in cores, bytes or objects.",
                 line.hard->to_double(), labels);
    if (line.floor.is_positive())
      gauges.set("allot_quota_floor", "What is kept for a share.", line.floor.to_double(), labels);
    WallTime first_end = WallTime::max();
    for (const Quota::Raise& raise : quota.division.raises)
      if (raise.until > now && raise.by.find(line.key) != nullptr) first_end = std::min(first_end, raise.until);
    if (!line.counting.counted()) continue;
    gauges.set("allot_quota_used", "What stored objects use of one key of a quota.", line.used.to_double(), labels);
    if (level.is_divided)
      gauges.set("allot_quota_held", "What is used, and what is kept for the floors of its shares.",
                 line.held().to_double(), labels);
    const ResourceList afterwards = first_end != WallTime::max() ? quota.raised(first_end) : ResourceList();
    if (const Quantity* hard = afterwards.find(line.key); hard != nullptr && line.used > *hard)
      gauges.set("allot_quota_raise_in_use_end_timestamp_seconds", "When a raise ends whose room is in use.",
                 first_end.time_since_epoch().count(), labels);
  }
}

}  // namespace

bool UsageSurvey::look_on(const Judge& judge) {
  now_ = judge.ledger.totals().now();
  if (has_quotas_) return look_at_nodes(judge);
  has_quotas_ = !look_at_quotas(judge);
  return true;
}

bool UsageSurvey::look_at_quotas(const Judge& judge) {
  const Totals::Accounts& accounts = judge.ledger.totals().all();
  std::size_t work = 0;
  for (auto at = accounts.upper_bound(last_quota_); at != accounts.end(); ++at) {
    if (work >= keys_per_slice) return true;
    last_quota_ = at->first;
    const Account& account = *at->second;
    Copy& copy = quotas_.emplace_back();
    for (const auto& level : account.levels()) {
      ++work;
      if (quota_keys_ + level->lines.size() > max_quota_keys) {
        ++left_out_;
        continue;
      }
      quota_keys_ += level->lines.size();
      work += level->lines.size();
      copy.levels.push_back(judge.viewer.level(account, *level));
    }
    if (!account.quota().is_shared() || copy.levels.empty() || copy.levels.front().quota->is_share()) continue;
    const std::size_t keys = std::max<std::size_t>(account.root().lines.size(), 1);
    for (auto member = account.members().begin();
         member != account.members().end() && member_keys_ + keys <= max_member_keys; ++member) {
      const Quota& own = *member->second.level->quota;
      copy.shares.push_back(own.is_share() ? qualified_name(own.ns, own.name) : "");
      copy.levels.front().add_member(member->first, member->second);
      member_keys_ += keys;
      work += keys;
    }
  }
  return false;
}

bool UsageSurvey::look_at_nodes(const Judge& judge) {
  const ObjectStore& nodes = judge.state.in(Node::resource_name, "");
  int left = nodes_per_slice;
  for (auto at = nodes.upper_bound(last_node_); at != nodes.end(); ++at) {
    if (left-- == 0) return true;
    last_node_ = (*at)->name;
    for (VolumeSlots::Usage& usage : judge.volumes.usage(last_node_)) nodes_.emplace_back(last_node_, std::move(usage));
  }
  return false;
}

void UsageSurvey::add_to(Gauges& gauges) {
  for (const Copy& copy : quotas_) {
    for (const LevelView& level : copy.levels) add_level(level, now_, gauges);
    for (std::size_t index = 0; index < copy.shares.size(); ++index) {
      const LevelView& root = copy.levels.front();
      const Holder& member = root.holders[index];
      for (const LineView& line : root.lines)
        if (line.counting.counted())
          gauges.set("allot_namespace_used", "What one member namespace uses of one key of a ClusterQuota.",
                     root.used_by(member, line).to_double(),
                     {{"name", root.quota->name},
                      {"namespace", member.name},
                      {"resource", line.key},
                      {"share", copy.shares[index]}});
    }
  }
  gauges.set("allot_quotas_not_reported", "Quotas left out of this scrape, to bound its size.", left_out_);
  add_nodes(gauges);
}

void UsageSurvey::add_nodes(Gauges& gauges) {
  constexpr std::size_t max_drivers = 64;
  std::map<std::string, std::pair<std::int64_t, std::int64_t>> drivers;
  for (const auto& [node, usage] : nodes_) {
    if (drivers.size() == max_drivers && !drivers.contains(usage.driver)) continue;
    drivers[usage.driver].first += usage.used;
    drivers[usage.driver].second += usage.limit;
  }
  for (const auto& [driver, sums] : drivers) {
    gauges.set("allot_volume_slots_used", "Volumes of one driver on all nodes.", sums.first, {{"driver", driver}});
    gauges.set("allot_volume_slots_limit", "Slots of one driver on all nodes, less those held back.", sums.second,
               {{"driver", driver}});
  }
  const auto free = [](const auto& one) { return one.second.limit - one.second.used; };
  std::stable_sort(nodes_.begin(), nodes_.end(), [&](const auto& a, const auto& b) { return free(a) < free(b); });
  nodes_.resize(std::min(nodes_.size(), max_node_drivers));
  for (const auto& [node, usage] : nodes_) {
    const NamedValues labels{{"driver", usage.driver}, {"node", node}};
    gauges.set("allot_node_volume_slots_used", "Volumes of one driver on one of the fullest nodes.", usage.used,
               labels);
    gauges.set("allot_node_volume_slots_limit", "Slots of one driver on one of the fullest nodes.", usage.limit,
               labels);
  }
}

}  // namespace allot
