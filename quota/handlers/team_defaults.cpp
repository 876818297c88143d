#include "quota/handlers/team_defaults.h"

#include <algorithm>
#include <set>

#include "admission/chain.h"
#include "quota/view/stored_status.h"

namespace allot {

bool wants_team_defaults(const State& state, const Quota& quota, std::string_view ns, Mode mode) {
  return quota.is_cluster_quota() && !quota.division.limits.empty() && !quota.deleting && ns != "kube-system" &&
         quota.selects(state.namespace_labels(ns)) &&
         std::max(quota.division.mode, mode_of(state, ns, mode)) == Mode::enforce;
}

std::string team_defaults_name(const Quota& quota) { return std::string(LimitRange::team_prefix) + quota.name; }

ObjectPtr make_team_defaults(const Quota& quota, const std::string& ns) {
  const auto range = std::make_shared<LimitRange>();
  range->resource = LimitRange::resource_name;
  range->ns = ns;
  range->name = team_defaults_name(quota);
  range->items = quota.division.limits;
  range->is_made_by_allot = true;
  return range;
}

void assume_team_defaults(State& state, const Totals& totals, const std::string& ns, Mode mode) {
  // The LimitRange of a ClusterQuota that is not known stays, since the state may be only a part of the cluster.
  std::vector<std::string> unwanted;
  state.for_each<LimitRange>(ns, [&](const LimitRange& range) {
    const auto* quota = as<Quota>(state.find(Quota::cluster_resource_name, "", range.team()));
    if (quota != nullptr && !wants_team_defaults(state, *quota, ns, mode)) unwanted.push_back(range.name);
  });
  for (const std::string& name : unwanted) state.erase(LimitRange::resource_name, ns, name);

  for (const Membership& membership : totals.memberships(ns)) {
    const Quota& quota = membership.root();
    if (!wants_team_defaults(state, quota, ns, mode)) continue;
    const auto* stored = state.get<LimitRange>(ns, team_defaults_name(quota));
    if (stored != nullptr && (!stored->is_made_by_allot || stored->items == quota.division.limits)) continue;
    state.put(make_team_defaults(quota, ns));
  }
}

// A status names allot's own namespace.
void assume_team_defaults(State& state, const Totals& totals, Mode mode) {
  const std::vector<std::string> with_objects = state.namespaces();
  std::set<std::string> namespaces(with_objects.begin(), with_objects.end());
  std::set<std::string> left_alone{""};
  for (const auto& [key, account] : totals.all()) {
    if (account->quota().division.limits.empty()) continue;
    left_alone.insert(read_status(account->quota()).writer_namespace);
    for (const auto& [ns, member] : account->members()) namespaces.insert(ns);
  }
  for (const std::string& ns : namespaces)
    if (!left_alone.contains(ns)) assume_team_defaults(state, totals, ns, mode);
}

}  // namespace allot
