#include "server/webhook/serve/usage_survey.h"

#include <algorithm>
#include <tuple>

#include "admission/kinds/cluster/node.h"

namespace allot {
namespace {

constexpr std::size_t keys_per_slice = 500;
constexpr std::size_t keys_per_turn = 16;
constexpr int nodes_per_slice = 20;

NamedValues labels_of(const Quota& quota, const std::string& key) {
  return {{"kind", std::string(quota.kind())}, {"name", quota.name}, {"namespace", quota.ns}, {"resource", key}};
}

// How many keys of a scrape a level takes.
std::size_t key_count(const Level& level) {
  std::size_t keys = level.lines.size() + level.budgets.size();
  for (const CapByLabel& cap : level.caps) keys += cap.lines->size();
  return keys;
}

// Room that is free, but not for any new pod.
void add_set_aside(const LineView& line, const NamedValues& labels, Gauges& gauges) {
  if (line.reserve.is_positive()) {
    gauges.set("allot_quota_reserve", "The part of the limit that only replacements and named users may take.",
               line.reserve.to_double(), labels);
    gauges.set("allot_quota_reserve_used", "What stored objects use of the reserve.", line.reserve_in_use().to_double(),
               labels);
  }
  if (line.awaited.is_positive())
    gauges.set("allot_quota_kept_for_groups", "What is kept for the pods that groups still lack.",
               line.awaited.to_double(), labels);
  if (line.in_flight.is_positive())
    gauges.set("allot_quota_in_flight", "What is held by writes that were allowed and are not stored yet.",
               line.in_flight.to_double(), labels);
}

// Tenants choose the values of a label, so no series names one.
void add_label_caps(const LevelView& level, Gauges& gauges) {
  struct Fullness {
    double largest_part = 0;
    std::size_t full_values = 0;
  };
  // By kind of label, label and key. Two caps may have all three in common.
  std::map<std::tuple<bool, std::string, std::string>, Fullness> all;
  for (const CapByLabel& cap : level.caps)
    for (std::size_t index = 0; index < cap.lines->size(); ++index) {
      const CapByLabel::Line& line = (*cap.lines)[index];
      Fullness own;
      cap.taken.for_each([&](const std::string& value, const Usage& usage) {
        const Quantity* limit = line.limit_for(value);
        const double part = limit != nullptr ? part_used(usage[index].used.stored, *limit) : 0;
        own.largest_part = std::max(own.largest_part, part);
        if (part >= 1) ++own.full_values;
      });
      Fullness& fullest = all[{cap.spec->is_of_pods, cap.spec->label, line.key}];
      fullest = {std::max(fullest.largest_part, own.largest_part), std::max(fullest.full_values, own.full_values)};
    }
  for (const auto& [which, fullness] : all) {
    const auto& [is_of_pods, label, key] = which;
    NamedValues labels = labels_of(*level.quota, key);
    labels.emplace_back("of", is_of_pods ? "pod" : "namespace");
    labels.emplace_back("label", label);
    gauges.set("allot_quota_label_fullest_ratio", "The largest part of its cap that any value of a label uses.",
               fullness.largest_part, labels);
    gauges.set("allot_quota_label_values_full", "How many values of a label have reached their cap.",
               fullness.full_values, labels);
  }
}

void add_hours(const HoursView& budget, const NamedValues& labels, Gauges& gauges) {
  const auto set = [&](std::string_view name, std::string_view help, Milli seconds) {
    gauges.set(name, help, seconds / milli_seconds_per_hour, labels);
  };
  set("allot_quota_hours_hard", "The resource-hours that one key may use in a period.", budget.hard);
  set("allot_quota_hours_spent", "The resource-hours that pods have run in this period.", budget.spent);
  set("allot_quota_hours_committed", "The resource-hours that pods may yet run until their deadlines.",
      budget.committed);
  set("allot_quota_hours_left", "The resource-hours that are neither spent nor committed.", budget.left());
  if (const std::optional<WallTime> time = budget.runs_out())
    gauges.set("allot_quota_hours_run_out_timestamp_seconds",
               "When the hours are spent at the present rate, if that is within the period.",
               time->time_since_epoch().count(), labels);
}

void add_level(const LevelView& level, WallTime now, Gauges& gauges) {
  const Quota& quota = *level.quota;
  for (const LineView& line : level.lines) {
    const NamedValues labels = labels_of(quota, line.key);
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
    add_set_aside(line, labels, gauges);
    if (level.is_divided)
      gauges.set("allot_quota_held", "What is used, and what is kept for the floors of its shares.",
                 line.held().to_double(), labels);
    const ResourceList afterwards = first_end != WallTime::max() ? quota.raised(first_end) : ResourceList();
    if (const Quantity* hard = afterwards.find(line.key); hard != nullptr && line.used > *hard)
      gauges.set("allot_quota_raise_in_use_end_timestamp_seconds", "When a raise ends whose room is in use.",
                 first_end.time_since_epoch().count(), labels);
  }
  add_label_caps(level, gauges);
  for (const HoursView& budget : level.hours) add_hours(budget, labels_of(quota, budget.key), gauges);
}

}  // namespace

bool UsageSurvey::look_on(const Judge& judge) {
  now_ = judge.ledger.totals().now();
  if (!has_listed_)
    has_listed_ = !list_quotas(judge);
  else if (!turns_.empty())
    take_turns(judge);
  else
    return look_at_nodes(judge);
  return true;
}

// Copies each ClusterQuota itself, and lines up all else. Returns whether there are more.
bool UsageSurvey::list_quotas(const Judge& judge) {
  const Totals& totals = judge.ledger.totals();
  std::size_t work = 0;
  for (auto at = totals.all().upper_bound(last_quota_); at != totals.all().end(); ++at) {
    if (work >= keys_per_slice) return true;
    last_quota_ = at->first;
    const Account& account = *at->second;
    const Quota& root = account.quota();
    Progress& progress = progress_[at->first];
    progress.serial = account.serial;
    work += 1 + key_count(account.root());
    if (root.is_shared()) {
      progress.party = {root.name};
      const std::size_t index = quotas_.size();
      copy_level(judge, account, progress);
      progress.has_members = quotas_.size() > index;
      progress.root_copy = index;
    } else {
      // The ResourceQuotas of one namespace come one after another.
      const bool is_first = at == totals.all().begin() || std::prev(at)->first.first != root.ns;
      const Progress* previous = is_first ? nullptr : find_in(progress_, std::prev(at)->first);
      progress.party = previous != nullptr ? previous->party : Party::of_namespace(totals, root.ns);
    }
    turns_.add(at->first, progress.party);
  }
  return false;
}

void UsageSurvey::take_turns(const Judge& judge) {
  const Instant any_time;  // These turns have no rate.
  for (std::size_t work = 0; work < keys_per_slice; ++work) {
    const std::optional<Totals::Key> key = turns_.take(any_time);
    if (!key) return;
    turns_.finish(*key, WriteResult::Is::not_needed, any_time);
    const Account* account = judge.ledger.totals().find(*key);
    if (account == nullptr) continue;
    Progress& progress = progress_.at(*key);
    // A tree that was built anew may have other levels and keys. The next scrape has the rest of it.
    if (account->serial != progress.serial && progress.next_level > 0) {
      left_out_ += account->levels().size() - std::min(account->levels().size(), progress.next_level);
      continue;
    }
    work += copy_levels(judge, *account, progress) + copy_members(*account, progress);
    if (progress.next_level < account->levels().size() || progress.has_members) turns_.add(*key, progress.party);
  }
}

void UsageSurvey::copy_level(const Judge& judge, const Account& account, Progress& progress) {
  const Level& level = *account.levels()[progress.next_level++];
  if (quota_keys_ + key_count(level) > max_quota_keys) {
    ++left_out_;
    return;
  }
  quota_keys_ += key_count(level);
  quotas_.push_back({judge.viewer.level(account, level)});
}

// Each of these two returns how many keys it has copied. A quota with many keys needs many turns.
std::size_t UsageSurvey::copy_levels(const Judge& judge, const Account& account, Progress& progress) {
  const std::size_t before = quota_keys_;
  progress.level_credit += keys_per_turn;
  while (progress.next_level < account.levels().size()) {
    const std::size_t keys = key_count(*account.levels()[progress.next_level]);
    const std::size_t cost = keys == 0 || quota_keys_ + keys > max_quota_keys ? 1 : keys;
    if (cost > progress.level_credit) break;
    progress.level_credit -= cost;
    copy_level(judge, account, progress);
  }
  return quota_keys_ - before;
}

std::size_t UsageSurvey::copy_members(const Account& account, Progress& progress) {
  if (!progress.has_members) return 0;
  const std::size_t before = member_keys_;
  const std::size_t keys = std::max<std::size_t>(account.root().lines.size(), 1);
  Copy& copy = quotas_[*progress.root_copy];
  progress.member_credit += keys_per_turn;
  for (auto member = account.members().upper_bound(progress.last_member);; ++member) {
    progress.has_members = member != account.members().end() && member_keys_ + keys <= max_member_keys;
    if (!progress.has_members || keys > progress.member_credit) return member_keys_ - before;
    const Quota& own = *member->second.level->quota;
    copy.shares.push_back(own.is_share() ? qualified_name(own.ns, own.name) : "");
    copy.level.add_member(member->first, member->second);
    progress.last_member = member->first;
    progress.member_credit -= keys;
    member_keys_ += keys;
  }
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
    add_level(copy.level, now_, gauges);
    for (std::size_t index = 0; index < copy.shares.size(); ++index) {
      const LevelView& root = copy.level;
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

void add_reports(Reports& reports, Gauges& gauges) {
  if (!reports.is_waking()) return;
  for (const auto& [kind, count] : reports.wakes().woken())
    gauges.set("allot_wakes_total", "Times that this replica made a refused workload's controller try again.", count,
               {{"kind", kind}});
}

}  // namespace allot
