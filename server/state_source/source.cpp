#include "server/state_source/source.h"

#include <fmt/core.h>

#include <algorithm>

#include "admission/base/text.h"
#include "admission/kinds/pods/device_claim.h"
#include "admission/kinds/pods/pod_classes.h"
#include "admission/kinds/pods/scheduling_group.h"
#include "admission/kinds/workloads/autoscaler.h"
#include "admission/known_kinds.h"
#include "admission/policy/injector.h"
#include "quota/handlers/team_defaults.h"
#include "quota/keys/counted_keys.h"
#include "server/state_source/cluster_reader.h"
#include "server/state_source/load.h"
#include "server/state_source/other_tools/stand_ins.h"
#include "server/state_source/shipped.h"
#include "server/state_source/tenant_view.h"
#include "server/state_source/usage_records.h"

namespace allot {
namespace {

using From = LoadedSource::From;

// Their absence from files says nothing about the cluster.
void doubt_classes(State& state) {
  for (const std::string_view resource : {PriorityClass::resource_name, RuntimeClass::resource_name})
    if (state.in(resource, "").empty()) state.set_coverage(resource, {Coverage::Level::unavailable});
}

LoadedSource load_without_cluster(const Source& source, const SourceScope& scope, Judge& judge, WallTime now) {
  Converter converter;
  SourceScope converting = scope;
  converting.on_object = [&](const StoredManifest& stored) {
    converter.take(group_of_version(stored.api_version), stored.kind, stored.json, stored.object.ns);
    if (scope.on_object) scope.on_object(stored);
  };
  LoadedSource loaded = source.state.empty() ? LoadedSource() : load_files(source.state, converting, judge, now);
  add_stand_ins(converter, scope, judge.state, loaded);
  return loaded;
}

std::string say_age(std::chrono::seconds age) {
  using namespace std::chrono_literals;
  const auto [count, unit] = age >= 48h  ? std::pair(age / 24h, "day")
                             : age >= 2h ? std::pair(age / 1h, "hour")
                                         : std::pair(age / 1min, "minute");
  return fmt::format("{} {}{}", std::max<std::int64_t>(count, 0), unit, count == 1 ? "" : "s");
}

}  // namespace

bool is_only_for_forecasts(std::string_view resource) {
  const std::string_view group = group_of(resource);
  return resource == Workload::resource_of(Workload::Type::replication_controller) ||
         resource == Autoscaler::resource_name || resource == DeviceTemplate::resource_name ||
         resource == StoredTemplate::resource_name || resource == SchedulingGroup::resource_name ||
         (is_always_watched(resource) && !is_built_in(resource) && group != "allot.dev");
}

JudgeSettings with_shipped_kinds(JudgeSettings settings) {
  settings.workload_kinds = shipped_workload_kinds();
  return settings;
}

LoadedSource load_source(const Source& source, const SourceScope& wanted, Judge& judge, WallTime now) {
  SpentHours spent_hours(wanted);
  const SourceScope& scope = spent_hours.scope();
  LoadedSource loaded;
  judge.load(now, [&] {
    for (const ObjectPtr& injector : shipped_injectors())
      if (std::count(source.injectors.begin(), source.injectors.end(), injector->name) != 0) judge.state.put(injector);
    if (source.minor_version) judge.ledger.set_minor_version(*source.minor_version);
    const bool is_cluster = source.state.empty() && source.is_given();
    loaded = is_cluster ? read_cluster(source, scope, judge, now) : load_without_cluster(source, scope, judge, now);
    if (loaded.from == From::nothing || loaded.from == From::files) doubt_classes(judge.state);
    stand_in_for_hidden_quotas(judge.state, loaded);
  });
  std::move(spent_hours).give_to(judge, loaded);
  // A cluster has the LimitRanges that allot has written, and files seldom do.
  if (loaded.from == From::files) assume_team_defaults(judge.state, judge.ledger.totals(), judge.settings.mode);
  if (const KubeVersion version = judge.state.kube_version();
      source.minor_version.value_or(version.minor) != version.minor)
    loaded.gaps.push_back(fmt::format("--kube-version is not used, since the {} Kubernetes {}.",
                                      loaded.from == From::snapshot ? "snapshot is of" : "cluster runs",
                                      version.text()));
  return loaded;
}

std::vector<std::string> say_gaps(const State& state, const LoadedSource& loaded, WallTime now) {
  std::vector<std::string> gaps;
  if (loaded.from == From::snapshot)
    gaps.push_back(fmt::format("The snapshot is {} old: it was taken at {}.", say_age(now - loaded.taken),
                               format_timestamp(loaded.taken)));
  const KubeVersion version = state.kube_version();
  if (const int nearest = std::clamp(version.minor, oldest_minor_version, newest_minor_version);
      nearest != version.minor)
    gaps.push_back(fmt::format("Kubernetes {} is {} than allot knows, so the rules of 1.{} are used.", version.text(),
                               version.minor > nearest ? "newer" : "older", nearest));
  gaps.insert(gaps.end(), loaded.gaps.begin(), loaded.gaps.end());
  gaps.insert(gaps.end(), loaded.not_judged.begin(), loaded.not_judged.end());

  // Quotas count these, and forecasts only read those.
  std::map<std::pair<bool, std::string>, std::vector<std::string>> refused;
  for (const auto& [resource, namespaces] : loaded.refused_in)
    if (!state.is_complete(resource))
      refused[{is_only_for_forecasts(resource), join_some({namespaces.begin(), namespaces.end()}, 5)}].push_back(
          resource);
  for (const auto& [key, resources] : refused)
    gaps.push_back(fmt::format("You may not list {} in {}, so they are not {}.", join(resources, ", "), key.second,
                               key.first ? "forecast" : "counted"));
  if (loaded.shared_usage_partial)
    gaps.emplace_back(
        "You may not read every namespace of a ClusterQuota, so more of it may be used than is counted here.");
  for (const auto& [name, time] : loaded.applied_as_of)
    gaps.push_back(fmt::format("What other namespaces use of ClusterQuota {} is from its AppliedQuota, as of {}.", name,
                               format_timestamp(time)));
  return gaps;
}

}  // namespace allot
