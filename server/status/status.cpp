#include "server/status/status.h"

#include <fmt/core.h>

#include <algorithm>

#include "admission/base/text.h"
#include "admission/objects/claim.h"
#include "admission/objects/csi_node.h"
#include "admission/objects/namespace.h"
#include "admission/objects/node.h"
#include "admission/objects/persistent_volume.h"
#include "admission/objects/quota.h"
#include "admission/objects/storage_class.h"
#include "admission/objects/volume_attachment.h"
#include "quota/advice/keys.h"
#include "server/judge/judge.h"
#include "server/status/quota_usage.h"
#include "server/system/clock.h"
#include "server/system/terminal.h"

namespace allot {
namespace {

bool binds(const State& state, const Account& account, const std::string& ns) {
  const Quota& quota = account.quota();
  if (!quota.is_shared()) return quota.ns == ns;
  if (!quota.namespace_selector) return false;
  if (state.is_complete(Namespace::resource_name) || state.get<Namespace>("", ns) != nullptr)
    return account.members().contains(ns);
  // Its labels are hidden, which is not the same as having none.
  return quota.namespace_selector->requirements.empty() || reports_member(quota, ns);
}

void add_quotas(const Judge& judge, const LoadedSource& loaded, Overview& overview) {
  for (const auto& [key, held] : judge.ledger.totals().all()) {
    const Account& account = *held;
    if (!overview.ns.empty() && !binds(judge.state, account, overview.ns)) continue;
    const Quota& quota = account.quota();
    overview.quotas.push_back(survey_quota(judge.state, loaded, account));
    const std::string title = fmt::format("{} {}", quota.kind(), qualified_name(quota.ns, quota.name));
    for (const std::string& fault : quota.faults)
      overview.notes.push_back(fmt::format("{} is not enforced in full: {}", title, fault));
    for (const auto& entry : quota.hard)
      if (const auto mistake = key_mistake(judge.state, entry.name))
        overview.notes.push_back(fmt::format("{}: {} {}", title, entry.name, *mistake));
  }
}

void add_blocked(const Judge& judge, const LoadedSource& loaded, const std::string& ns, Overview& overview) {
  // A workload whose pods are hidden would seem to be short of them.
  if (!loaded.has_all(Pod::resource_name, ns)) return;
  for (auto& [workload, forecast] : judge.forecaster.blocked(ns)) {
    Overview::Blocked blocked{workload->kind(), ns, workload->name, forecast.replicas, forecast.fit};
    for (Forecast::Finding& finding : forecast.findings) blocked.reasons.push_back(std::move(finding.message));
    overview.blocked.push_back(std::move(blocked));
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

// An empty answer must not pass for "no limits" when the name was mistyped or the quotas are hidden.
void explain_emptiness(const Judge& judge, const LoadedSource& loaded, Overview& overview) {
  const State& state = judge.state;
  const std::string& ns = overview.ns;
  if (!overview.quotas.empty()) return;
  const bool all_seen = loaded.has_all(Quota::resource_name, ns) && state.is_complete(Quota::cluster_resource_name) &&
                        state.is_complete(Namespace::resource_name);
  std::string note = fmt::format("No quota {}{}.", all_seen ? "applies" : "that you may see applies",
                                 ns.empty() ? "" : " to namespace " + ns);
  if (!ns.empty() && all_seen && !state.knows_namespace(ns)) note += " That namespace was not found.";
  if (!ns.empty()) note += " Use -n for another namespace, or -A for all.";
  overview.notes.insert(overview.notes.begin(), std::move(note));
}

}  // namespace

Overview survey(const Judge& judge, const LoadedSource& loaded, const std::string& ns) {
  Overview overview{.ns = ns};
  add_quotas(judge, loaded, overview);
  std::vector<std::string> namespaces = ns.empty() ? judge.state.namespaces() : std::vector{ns};
  std::sort(namespaces.begin(), namespaces.end());
  for (const std::string& each : namespaces) add_blocked(judge, loaded, each, overview);
  add_nodes(judge, loaded, overview);
  overview.notes.insert(overview.notes.end(), loaded.gaps.begin(), loaded.gaps.end());
  explain_emptiness(judge, loaded, overview);
  return overview;
}

int run_status(const StatusOptions& options) {
  Judge judge;
  const LoadedSource loaded = load_source(
      options.source, {.all_namespaces = options.all_namespaces, .namespaces = {options.ns}}, judge, wall_now());
  const std::string& ns = options.ns.empty() ? loaded.current_namespace : options.ns;
  const Overview overview = survey(judge, loaded, options.all_namespaces ? "" : ns);
  print_report(options.json ? overview_as_json(overview) : overview_as_text(overview, wants_colour()));
  return 0;
}

}  // namespace allot
