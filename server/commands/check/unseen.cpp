#include "server/commands/check/unseen.h"

#include <fmt/core.h>

#include <algorithm>

#include "admission/base/text.h"
#include "admission/kinds/cluster/namespace.h"
#include "admission/known_kinds.h"
#include "quota/forecast/forecaster.h"
#include "quota/forecast/model/companions.h"
#include "quota/view/stored_status.h"

namespace allot {
namespace {

using From = LoadedSource::From;

// A cluster's statuses can lag, so its objects count wherever all were read.
bool may_lack(const LoadedSource& loaded, const Quota& quota, const Meter& meter) {
  if (loaded.from == From::files) return true;
  if (!quota.is_shared()) return !loaded.has_all(meter.key.resource, quota.ns);
  const auto is_listed = [&](const std::string& ns) { return loaded.has_all(meter.key.resource, ns); };
  return loaded.shared_usage_partial || !std::all_of(loaded.wanted.begin(), loaded.wanted.end(), is_listed);
}

// A status counts the pods of stored workloads, whether or not the files hold them.
void assume_pods_run(Judge& judge) {
  std::vector<Workload> workloads;
  for (const std::string& ns : judge.state.namespaces()) {
    const Totals::Memberships memberships = judge.ledger.totals().memberships(ns);
    const auto reports = [](const Membership& membership) {
      const std::vector<LineView> lines = read_status(membership.root()).level.lines;
      return std::any_of(lines.begin(), lines.end(), std::mem_fn(&LineView::is_known));
    };
    if (judge.state.in(Pod::resource_name, ns).empty())
      judge.state.for_each_workload(ns, [&](const Workload& one) {
        if (!one.controlled && !one.is_batch() && std::any_of(memberships.begin(), memberships.end(), reports))
          workloads.push_back(one);
      });
  }
  if (workloads.empty()) return;
  Forecaster forecaster(judge.facts);
  for (const Workload& workload : workloads) {
    Forecast forecast = forecaster.forecast(workload);
    forecaster.assume(judge.state, workload, forecast);
  }
}

// Files seldom hold the Endpoints and EndpointSlices of their Services.
void add_endpoints(State& state) {
  for (const std::string& ns : state.namespaces()) {
    if (!state.in("endpointslices.discovery.k8s.io", ns).empty()) continue;
    std::vector<ObjectPtr> services;
    for (const ObjectPtr& service : state.in("services", ns)) services.push_back(service);
    for (const ObjectPtr& service : services)
      for (ObjectPtr& made : forecasting::companions_of(
               state, {.resource = service->resource, .ns = ns, .name = service->name, .object = service}))
        state.put(std::move(made));
  }
}

}  // namespace

void add_standard_objects(State& state, const LoadedSource& loaded, const std::set<std::string>& namespaces) {
  if (loaded.from == From::files) add_endpoints(state);
  std::set<std::string> all = namespaces;
  const bool is_listed = loaded.from == From::cluster || loaded.from == From::snapshot;
  if (!is_listed)
    for (const ObjectPtr& ns : state.in(Namespace::resource_name, "")) all.insert(ns->name);
  for (const std::string& ns : all) {
    if (is_listed && (state.knows_namespace(ns) || !state.is_complete(Namespace::resource_name))) continue;
    for (const auto& [resource, name] :
         {std::pair("configmaps", "kube-root-ca.crt"), std::pair("serviceaccounts", "default")}) {
      auto object = std::make_shared<Object>();
      object->resource = resource;
      object->ns = ns;
      object->name = name;
      if (state.find(resource, ns, name) == nullptr) state.put(std::move(object));
    }
  }
}

std::vector<std::string> count_unseen(Judge& judge, const LoadedSource& loaded) {
  if (loaded.from == From::files) assume_pods_run(judge);
  std::vector<std::string> notes;
  std::vector<ObjectPtr> amended;
  std::map<std::string, bool> is_known;  // By resource: whether every quota that counts it has a figure.
  for (const auto& [key, account] : judge.ledger.totals().all()) {
    if (loaded.applied_as_of.contains(key.second) && key.first.empty()) continue;
    for (const auto& level : account->levels()) {
      const Quota& quota = *level->quota;
      // The usage under an older spec is a better guess than none.
      const StoredStatus reported = read_status(quota);
      std::vector<ResourceList::Entry> unseen;
      std::vector<std::string> parts;
      for (const Level::Line& line : level->lines) {
        const Meter& meter = account->metering().meters()[line.meter];
        const Quantity* amount = reported.used(line.key);
        if (!may_lack(loaded, quota, meter)) continue;
        bool& known = is_known.try_emplace(meter.key.resource, true).first->second;
        known = known && (amount != nullptr || (!quota.is_shared() && !loaded.wanted.contains(quota.ns)));
        if (amount == nullptr || *amount <= line.used.stored) continue;
        unseen.push_back({std::string(line.key), *amount - line.used.stored});
        parts.push_back(unseen.back().name + "=" + unseen.back().amount.to_string());
      }
      if (unseen.empty()) continue;
      notes.push_back(
          fmt::format("The status of {} shows more than the objects at hand use, so {} is counted as others' usage.",
                      quota.title(), join(parts, ", ")));
      auto with_unseen = std::make_shared<Quota>(quota);
      with_unseen->unseen_used = ResourceList(std::move(unseen));
      amended.push_back(std::move(with_unseen));
    }
  }
  judge.load(judge.ledger.totals().now(), [&] {
    for (const ObjectPtr& quota : amended) judge.state.put(quota);
  });
  // Objects of a kind that is only counted are all alike, so a figure is as good as a list.
  for (const auto& [resource, known] : is_known) {
    if (known && find_kind(resource) == nullptr) judge.state.set_coverage(resource, {});
    if (!known && loaded.from == From::snapshot && !resource.empty() && !loaded.asked_for.contains(resource)) {
      judge.state.set_coverage(resource, {Coverage::Level::unavailable, "the snapshot does not hold them"});
      notes.push_back(
          fmt::format("The snapshot holds no {}, since no quota counted them when it was taken.", resource));
    }
  }
  return notes;
}

}  // namespace allot
