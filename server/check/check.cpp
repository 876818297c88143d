#include "server/check/check.h"

#include <fmt/core.h>

#include <algorithm>

#include "admission/base/text.h"
#include "admission/objects/limit_range.h"
#include "admission/objects/namespace.h"
#include "admission/objects/pod.h"
#include "admission/objects/priority_level.h"
#include "admission/objects/quota.h"
#include "server/check/bundle.h"
#include "server/check/rehearsal.h"
#include "server/state_source/load.h"
#include "server/system/clock.h"
#include "server/system/terminal.h"

namespace allot {
namespace {

SourceScope scope_of(const Bundle& bundle) {
  SourceScope scope;
  for (const Entry& entry : bundle.entries()) {
    const Object* object = entry.object.get();
    if (!object->ns.empty()) scope.namespaces.insert(entry.in_current_namespace ? "" : object->ns);
    if (as<Namespace>(object) != nullptr) scope.namespaces.insert(object->name);
    if (as<Namespace>(object) != nullptr || as<Quota>(object) != nullptr) scope.planned.push_back(entry.object);
    // A node's volume slots are taken by pods of every namespace.
    const auto* pod = as<Pod>(object);
    if (pod != nullptr && !pod->node_name.empty() && !pod->volumes.empty()) scope.all_namespaces = true;
  }
  return scope;
}

// A check that could not see the policy would pass everything.
void require_policy(const State& state) {
  for (const std::string_view resource : {Quota::resource_name, LimitRange::resource_name})
    if (const Coverage& coverage = state.coverage(resource); coverage.level == Coverage::Level::unavailable)
      throw BadInput(fmt::format("cannot check against this cluster: {}", coverage.reason));
}

void report_quotas(const Judge& judge, const Bundle& bundle, Report& report) {
  std::set<std::string_view> namespaces;
  std::set<const Account*> touched;
  const Totals& totals = judge.ledger.totals();
  for (const Entry& entry : bundle.entries()) {
    const Object& object = *entry.object;
    namespaces.insert(as<Namespace>(&object) != nullptr ? object.name : object.ns);
    if (as<Quota>(&object) == nullptr) continue;
    touched.insert(totals.locate(*as<Quota>(&object)).first);
  }
  namespaces.erase("");
  for (const std::string_view ns : namespaces)
    for (const Seat& seat : totals.seats(ns)) touched.insert(seat.account);

  for (const auto& [key, held] : totals.all()) {
    const Account& account = *held;
    if (!touched.contains(&account)) continue;
    const Quota& quota = account.quota();
    Report::QuotaUsage usage{.subject = {std::string(quota.kind()), quota.ns, quota.name}};
    for (std::size_t index = 0; index < quota.hard.size(); ++index) {
      const Meter& meter = account.metering().meters()[account.root().lines[index].meter];
      const bool counted = counting_of(judge.state, judge.settings.quota, meter).counted();
      usage.resources.push_back({.name = quota.hard[index].name,
                                 .hard = account.hard(index),
                                 .used = counted ? std::optional(account.used(index).stored) : std::nullopt});
    }
    report.quotas.push_back(std::move(usage));
  }
}

// Most often a forgotten -n.
void note_unchecked_namespaces(const Judge& judge, const Bundle& bundle, Report& report) {
  std::set<std::string_view> namespaces;
  for (const Entry& entry : bundle.entries()) namespaces.insert(entry.object->ns);
  for (const std::string_view ns : namespaces)
    if (!ns.empty() && judge.ledger.totals().seats(ns).empty() && judge.state.in(LimitRange::resource_name, ns).empty())
      report.notes.push_back(fmt::format("No quota or LimitRange is known for namespace {}.", ns));
}

// Each finding knows only what came before it. The amounts that would do for all come from one more rehearsal, with
// the quotas out of the way.
void report_needs(Judge& judge, const Bundle& bundle, const PodClasses& classes, Report& report) {
  const auto account_of = [&](const Report::QuotaUsage& usage) -> const Account& {
    return *judge.ledger.totals().all().at({usage.subject.ns, usage.subject.name});
  };
  const Quantity boundless = *Quantity::parse("1e26");
  for (const Report::QuotaUsage& usage : report.quotas) {
    std::vector<ResourceList::Entry> hard;
    for (const Report::QuotaLine& line : usage.resources) hard.push_back({line.name, boundless});
    auto lifted = std::make_shared<Quota>(account_of(usage).quota());
    lifted->hard = ResourceList(std::move(hard));
    judge.state.put(std::move(lifted));
  }
  rehearse(bundle, classes, judge, Rehearse::all_but_policy);
  for (Report::QuotaUsage& usage : report.quotas) {
    Amounts wanted;
    for (std::size_t index = 0; index < usage.resources.size(); ++index)
      wanted.push_back(account_of(usage).used(index).stored);
    for (std::size_t index = 0; index < wanted.size(); ++index)
      if (Report::QuotaLine& line = usage.resources[index]; line.used && wanted[index] > line.hard)
        line.needed = wanted[index];
  }
}

}  // namespace

Report check_manifests(const CheckOptions& options, WallTime now) {
  const auto reads_stdin = [](const std::vector<std::string>& paths) {
    return std::find(paths.begin(), paths.end(), "-") != paths.end();
  };
  if (reads_stdin(options.paths) && reads_stdin(options.source.state))
    throw BadInput("standard input can hold the manifests or --state, but not both");

  JudgeSettings settings{.quota = {.limited = load_quota_configuration(options.quota_config)}};
  Bundle bundle(options.paths, options.ns, now);
  if (bundle.entries().empty()) throw BadInput("no objects to check in " + printable(join(options.paths, ", ")));

  Judge judge(std::move(settings));
  LoadedSource loaded;
  if (options.source.is_given()) loaded = load_source(options.source, scope_of(bundle), judge, now);
  // Every cluster has priority levels of its own, so a bundle alone says nothing about shares of the seats.
  if (!options.source.is_given())
    judge.state.set_coverage(PriorityLevel::resource_name, {Coverage::Level::unavailable});
  require_policy(judge.state);
  bundle.settle(loaded.current_namespace, loaded.catalog);

  Report report = rehearse(bundle, loaded.catalog.classes, judge);
  report.notes.insert(report.notes.begin(), loaded.gaps.begin(), loaded.gaps.end());
  note_unchecked_namespaces(judge, bundle, report);
  report_quotas(judge, bundle, report);
  if (report.count(Report::Severity::error) > 0) report_needs(judge, bundle, loaded.catalog.classes, report);
  return report;
}

int run_check(const CheckOptions& options) {
  const Report report = check_manifests(options, wall_now());
  print_report(options.json ? report_as_json(report) : report_as_text(report, wants_colour()));
  return report.count(Report::Severity::error) > 0 ? 1 : 0;
}

}  // namespace allot
