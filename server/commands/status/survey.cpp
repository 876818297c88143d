#include "server/commands/status/survey.h"

#include <fmt/core.h>

#include <algorithm>

#include "admission/base/text.h"
#include "admission/kinds/cluster/namespace.h"
#include "admission/kinds/storage/csi_node.h"
#include "admission/kinds/storage/persistent_volume.h"
#include "admission/kinds/storage/storage_class.h"
#include "admission/kinds/storage/volume_attachment.h"
#include "quota/forecast/forecaster.h"
#include "quota/forecast/messages/raises.h"
#include "quota/forecast/model/family.h"
#include "quota/forecast/operators/findings.h"
#include "quota/handlers/policy/shares.h"
#include "quota/keys/key_advice.h"
#include "quota/view/alerts.h"
#include "server/commands/status/enforced.h"
#include "server/commands/status/quota_usage.h"
#include "server/commands/status/ranking.h"
#include "server/commands/status/reserve_holders.h"

namespace allot {
namespace {

bool reports_member(const Quota& quota, const std::string& ns) {
  const StoredStatus status = read_status(quota);
  return status.is_current && std::any_of(status.level.holders.begin(), status.level.holders.end(),
                                          [&](const Holder& member) { return member.name == ns; });
}

class QuotaSurvey {
 public:
  QuotaSurvey(const Judge& judge, const LoadedSource& loaded, const Focus& focus, Overview& overview)
      : judge_(judge), state_(judge.state), loaded_(loaded), focus_(focus), overview_(overview) {}

  // Returns the namespaces under what is shown.
  std::set<std::string> run() && {
    for (const auto& [key, account] : judge_.ledger.totals().all()) visit(*account, account->root(), false);
    if (!state_.is_complete(Quota::cluster_resource_name)) add_reported_shares();
    for (const std::string& name : focus_.names)
      if (!found_.contains(name))
        throw BadInput("found no quota or share named " + in_quotes(name) +
                       (focus_.ns.empty() ? "" : " for namespace " + focus_.ns));
    add_detached_shares();
    if (!focus_.ns.empty() && !is_filtered()) return {focus_.ns};
    const std::vector<std::string> all = state_.namespaces();
    return is_filtered() ? std::move(members_) : std::set(all.begin(), all.end());
  }

 private:
  bool is_filtered() const { return !focus_.names.empty() || !focus_.selector.requirements.empty(); }

  // Whether the namespace that is asked about sits at this level, or below it.
  bool is_on_its_way(const Account& account, const Level& level) const {
    const Quota& quota = account.quota();
    if (!quota.is_shared()) return quota.ns == focus_.ns;
    // Its labels may be hidden, which is not the same as having none.
    if (!state_.is_complete(Namespace::resource_name) && state_.get<Namespace>("", focus_.ns) == nullptr)
      return level.parent == nullptr && quota.namespace_selector &&
             (quota.namespace_selector->requirements.empty() || reports_member(quota, focus_.ns));
    const Member* member = find_in(account.members(), focus_.ns);
    for (const Level* at = member != nullptr ? member->level : nullptr; at != nullptr; at = at->parent)
      if (at == &level) return true;
    return false;
  }

  bool is_asked_for(const Level& level) {
    const Quota& quota = *level.quota;
    const auto is_picked = [&](const auto& member) {
      return focus_.selector.matches(state_.namespace_labels(member.first));
    };
    if (!focus_.selector.requirements.empty() && !focus_.labelled.contains(quota.ref()) &&
        std::none_of(level.outside.begin(), level.outside.end(), is_picked))
      return false;
    if (focus_.names.empty()) return true;
    // A ClusterQuota or a share is found by its name from any namespace.
    const bool is_named = std::count(focus_.names.begin(), focus_.names.end(), quota.name) != 0 &&
                          (quota.is_shared() || focus_.ns.empty() || quota.ns == focus_.ns);
    if (is_named) found_.insert(quota.name);
    return is_named;
  }

  // A level is shown with all above it. One that is named is shown with all below it too.
  // NOLINTNEXTLINE(misc-no-recursion): a tree's depth is bounded.
  bool visit(const Account& account, const Level& level, bool is_below_named) {
    const bool in_focus = focus_.ns.empty() || !focus_.names.empty() || is_on_its_way(account, level);
    if (!in_focus) return false;
    const bool is_wanted = is_asked_for(level) || is_below_named;
    const std::size_t place = overview_.quotas.size();
    overview_.quotas.emplace_back();
    bool is_shown = is_wanted;
    for (const Level* share : level.children)
      is_shown = visit(account, *share, is_wanted && !focus_.names.empty()) || is_shown;
    if (!is_shown) {
      overview_.quotas.pop_back();
      return false;
    }
    overview_.quotas[place] = describe(account, level);
    if (is_wanted && is_filtered())
      for (const auto& [ns, member] : level.outside) members_.emplace(ns);
    return true;
  }

  Overview::QuotaUsage describe(const Account& account, const Level& level) {
    const Quota& quota = *level.quota;
    Overview::QuotaUsage usage = survey_quota(judge_, loaded_, account, level, focus_.most_users);
    if (quota.is_shared()) add_enforcement(quota, account.quota(), loaded_, judge_.facts.now, usage);
    if (!focus_.ns.empty() && focus_.names.empty())
      std::erase_if(usage.would_refuse, [&](auto& one) { return one.ns != focus_.ns; });

    const auto note = [&](std::string_view link, const std::vector<std::string>& parts) {
      for (const std::string& part : parts) overview_.notes.push_back(quota.title() + std::string(link) + part);
    };
    note(" is not enforced in full: ", quota.faults);
    note(" is not enforced in full: ", level.gaps);
    note(" has a floor that is short: ", usage.short_floors());
    if (!quota.division.pools.empty() && !loaded_.applied_as_of.contains(quota.name))
      note(": ", faults_of_pools(quota));
    for (const auto& entry : quota.hard)
      if (const auto mistake = key_mistake(state_, quota.key(entry.name), quota.is_shared()))
        note(": ", {entry.name + " " + *mistake});
    if (!level.lost.empty())
      note(" also picks a namespace that an earlier sibling has: ",
           {join_some({level.lost.begin(), level.lost.end()}, 5)});
    for (const Alert& alert : alerts_of(usage, judge_.facts.now))
      if (alert.reason.starts_with("Raise")) overview_.notes.push_back(alert.message);
    return usage;
  }

  // Many quotas have the same pools, and each look goes through all Nodes.
  const std::vector<std::string>& faults_of_pools(const Quota& quota) {
    const auto is_same = [&](const auto& known) { return known.first->division.pools == quota.division.pools; };
    const auto known = std::find_if(pool_faults_.begin(), pool_faults_.end(), is_same);
    return known != pool_faults_.end() ? known->second
                                       : pool_faults_.emplace_back(&quota, pool_faults(state_, quota)).second;
  }

  void add_reported_shares() {
    const std::vector<std::string>& names = focus_.names;
    for (const std::string& ns : focus_.ns.empty() ? state_.namespaces() : std::vector{focus_.ns})
      for (const ObjectPtr& object : state_.in(Quota::share_resource_name, ns)) {
        const auto* share = as<Quota>(object);
        if (share == nullptr || judge_.ledger.totals().locate(*share).first != nullptr ||
            (!names.empty() && std::count(names.begin(), names.end(), share->name) == 0) ||
            (!focus_.selector.requirements.empty() && !focus_.labelled.contains(share->ref())))
          continue;
        found_.insert(share->name);
        add_enforcement(*share, *share, loaded_, judge_.facts.now,
                        overview_.quotas.emplace_back(reported_share({object, share})));
      }
  }

  void add_detached_shares() {
    for (const std::string& ns : focus_.ns.empty() ? state_.namespaces() : std::vector{focus_.ns})
      for (const ObjectPtr& object : state_.in(Quota::share_resource_name, ns))
        if (const auto* share = as<Quota>(object); share != nullptr && !is_filtered() &&
                                                   state_.is_complete(Quota::cluster_resource_name) &&
                                                   judge_.ledger.totals().locate(*share).first == nullptr)
          overview_.notes.push_back(share->title() + " binds no one: " + find_ancestry(state_, *share).fault);
  }

  const Judge& judge_;
  const State& state_;
  const LoadedSource& loaded_;
  const Focus& focus_;
  Overview& overview_;
  std::vector<std::pair<const Quota*, std::vector<std::string>>> pool_faults_;
  std::set<std::string> found_;
  std::set<std::string> members_;
};

void add_rooms(const Judge& judge, Overview& overview) {
  const auto is_unknown = [](const Overview::QuotaUsage& quota) {
    return std::any_of(quota.lines.begin(), quota.lines.end(), [](auto& line) { return line.hard && !line.available; });
  };
  for (const Membership& membership : judge.ledger.totals().memberships(overview.ns)) {
    const auto is_it = [&](const Overview::QuotaUsage& usage) {
      return usage.quota.get() == &membership.root() && !is_unknown(usage);
    };
    if (membership.root().is_shared() && std::any_of(overview.quotas.begin(), overview.quotas.end(), is_it))
      overview.rooms.push_back({membership.root().name, judge.viewer.path(membership).room().available});
  }
}

void add_not_judged(const State& state, const std::string& ns, Overview& overview) {
  state.for_each_workload(ns, [&](const Workload& workload) {
    if (!workload.custom || workload.controlled) return;
    for (Finding& finding : forecasting::description_failure(forecasting::with_template(state, workload)))
      overview.not_judged.push_back({.kind = std::string(workload.kind()),
                                     .ns = ns,
                                     .name = workload.name,
                                     .reasons = {std::move(finding.message)}});
  });
}

void add_workloads(const Judge& judge, const LoadedSource& loaded, const std::set<std::string>& namespaces,
                   Overview& overview) {
  const Forecaster forecaster(judge.facts);
  overview.in_reserve = find_reserve_holders(judge, loaded, forecaster, overview);
  Raises raises;
  raises.add(forecaster.stored_demands());
  for (const std::string& ns : namespaces) {
    if (!ns.empty()) add_not_judged(judge.state, ns, overview);
    // A workload whose pods are hidden would seem to be short of them.
    if (ns.empty() || !loaded.has_all(Pod::resource_name, ns)) continue;
    for (StoredForecast& stored : forecaster.survey(ns)) {
      Forecast& forecast = stored.forecast;
      if (forecast.findings.empty()) continue;
      raises.widen(forecast);
      Overview::Blocked entry{std::string(stored.workload->kind()), ns, stored.workload->name, forecast.replicas,
                              forecast.fit};
      for (Finding& finding : forecast.findings) entry.reasons.push_back(std::move(finding.message));
      (stored.is_blocked() ? overview.blocked : overview.at_risk).push_back(std::move(entry));
    }
  }
}

// A node's volumes belong to pods of every namespace.
void add_nodes(const Judge& judge, const LoadedSource& loaded, Overview& overview) {
  const State& state = judge.state;
  std::set<std::string> nodes;
  state.for_each<CsiNode>("", [&](const CsiNode& node) {
    if (!node.limits.empty()) nodes.insert(node.name);
  });
  state.for_each<Node>("", [&](const Node& node) {
    if (!node.volume_limits.empty()) nodes.insert(node.name);
  });
  for (const std::string& node : nodes) {
    for (const auto& [driver, used, limit] : judge.volumes.usage(node))
      if (used > 0 && (used + 1 >= limit || part_used(Quantity(used), Quantity(limit)) >= near_limit))
        overview.nodes.push_back({node, driver, used, limit});
  }
  std::stable_sort(overview.nodes.begin(), overview.nodes.end(),
                   [](const auto& a, const auto& b) { return a.limit - a.used < b.limit - b.used; });
  const auto needed = {Pod::resource_name, Claim::resource_name, PersistentVolume::resource_name,
                       StorageClass::resource_name, VolumeAttachment::resource_name};
  const auto is_whole = [&](std::string_view resource) {
    return state.is_complete(resource) && loaded.has_all(resource);
  };
  if (nodes.empty() || std::all_of(needed.begin(), needed.end(), is_whole)) return;
  overview.nodes_basis = Overview::Basis::at_least;
  overview.notes.push_back(fmt::format("Nodes may hold more volumes than were counted: {}.",
                                       overview.ns.empty() ? "not all could be read" : "-A reads every namespace"));
}

// A quota that is hidden may cover any namespace, so nothing is said unless all can be seen.
void add_uncovered(const Judge& judge, const LoadedSource& loaded, Overview& overview) {
  const State& state = judge.state;
  if (!state.is_complete(Quota::cluster_resource_name) || !state.is_complete(Namespace::resource_name)) return;
  const std::vector<std::string> with_objects = state.namespaces();
  std::set<std::string> all(with_objects.begin(), with_objects.end());
  for (const ObjectPtr& ns : state.in(Namespace::resource_name, "")) all.insert(ns->name);
  for (const std::string& ns : all) {
    const Object* object = state.find(Namespace::resource_name, "", ns);
    if (!ns.empty() && (object == nullptr || !object->deleting) && loaded.has_all(Quota::resource_name, ns) &&
        judge.ledger.totals().memberships(ns).empty())
      overview.uncovered.push_back(ns);
  }
}

void add_rankings(const Judge& judge, const Focus& focus, Overview& overview) {
  overview.rankings = rank_holders_of(judge, overview, focus.key, focus.most_users);
  if (overview.rankings->empty() && !overview.quotas.empty())
    overview.notes.push_back("None of these quotas has the key " + focus.key + ".");
}

// An empty answer must not pass for "no limits" when the name was mistyped or the quotas are hidden.
void explain_emptiness(const Judge& judge, const LoadedSource& loaded, Overview& overview) {
  const State& state = judge.state;
  const std::string& ns = overview.ns;
  const bool is_absent = !ns.empty() && state.is_complete(Namespace::resource_name) && !state.knows_namespace(ns);
  if (is_absent && !overview.quotas.empty())
    overview.notes.insert(overview.notes.begin(), "Namespace " + ns + " was not found.");
  if (!overview.quotas.empty()) return;
  const bool all_seen = loaded.has_all(Quota::resource_name, ns) && state.is_complete(Quota::cluster_resource_name) &&
                        state.is_complete(Namespace::resource_name);
  std::string note = fmt::format("No quota {}{}.", all_seen ? "applies" : "that you may see applies",
                                 ns.empty() ? "" : " to namespace " + ns);
  if (is_absent) note += " That namespace was not found.";
  if (!ns.empty()) note += " Use -n for another namespace, or -A for all.";
  overview.notes.insert(overview.notes.begin(), std::move(note));
}

}  // namespace

Overview survey(const Judge& judge, const LoadedSource& loaded, const Focus& focus) {
  const bool is_filtered = !focus.names.empty() || !focus.selector.requirements.empty();
  Overview overview{.ns = focus.ns, .is_whole_cluster = focus.ns.empty() && !is_filtered};
  add_workloads(judge, loaded, QuotaSurvey(judge, loaded, focus, overview).run(), overview);
  add_rooms(judge, overview);
  if (!is_filtered) add_nodes(judge, loaded, overview);
  if (overview.is_whole_cluster) add_uncovered(judge, loaded, overview);
  if (!focus.key.empty()) add_rankings(judge, focus, overview);
  for (std::string& gap : say_gaps(judge.state, loaded, judge.facts.now)) overview.notes.push_back(std::move(gap));
  if (focus.names.empty() || focus.ns_was_typed) explain_emptiness(judge, loaded, overview);
  return overview;
}

}  // namespace allot
