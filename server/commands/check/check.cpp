#include "server/commands/check/check.h"

#include <fmt/core.h>

#include <algorithm>

#include "admission/base/text.h"
#include "admission/kinds/cluster/limit_range.h"
#include "admission/kinds/cluster/namespace.h"
#include "admission/kinds/cluster/priority_level.h"
#include "server/commands/check/reporter.h"
#include "server/commands/check/unseen.h"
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
    if (as<Namespace>(object) != nullptr || as<Quota>(object) != nullptr || as<WorkloadKind>(object) != nullptr)
      scope.planned.push_back(entry.object);
    // A node's volume slots are taken by pods of every namespace.
    const auto* pod = as<Pod>(object);
    if (pod != nullptr && !pod->node_name->empty() && !pod->volumes.empty()) scope.all_namespaces = true;
  }
  return scope;
}

// A check that could not see the policy would pass everything.
void require_policy(const State& state) {
  for (const std::string_view resource : {Quota::resource_name, LimitRange::resource_name})
    if (const Coverage& coverage = state.coverage(resource); coverage.level == Coverage::Level::unavailable)
      throw BadInput(fmt::format("cannot check against this cluster: {}", coverage.reason));
}

std::set<std::string> namespaces_of(const Bundle& bundle) {
  std::set<std::string> namespaces;
  for (const Entry& entry : bundle.entries())
    namespaces.insert(as<Namespace>(entry.object.get()) != nullptr ? entry.object->name : entry.object->ns);
  namespaces.erase("");
  return namespaces;
}

std::string in_format(const Report& report, CheckOptions::Format format, std::string_view version) {
  using Format = CheckOptions::Format;
  if (format == Format::json) return report_as_json(report);
  if (format == Format::github) return report_as_github(report);
  if (format == Format::sarif) return report_as_sarif(report, version);
  if (format == Format::junit) return report_as_junit(report);
  return format == Format::markdown ? report_as_markdown(report) : report_as_text(report, wants_colour());
}

}  // namespace

Report check_manifests(const CheckOptions& options, WallTime now) {
  const auto reads_stdin = [](const auto& paths) { return std::find(paths.begin(), paths.end(), "-") != paths.end(); };
  if (reads_stdin(options.paths) && reads_stdin(options.source.state))
    throw BadInput("standard input can hold the manifests or --state, but not both");

  Judge judge(with_shipped_kinds({.held_back_slots = options.held_back_slots,
                                  .quota = {.limited = load_quota_configuration(options.quota_config)}}));
  Bundle bundle({options.paths, options.excluded, options.ns, options.selector, options.ignored}, now);
  if (bundle.entries().empty()) {
    std::vector<std::string> sentences = say_skipped(bundle.skipped());
    sentences.insert(sentences.begin(),
                     "no objects to check in " + join(options.paths, ", ") + (sentences.empty() ? "" : "."));
    throw BadInput(printable(join(sentences, " ")));
  }

  Release release(options.release);
  StoredJson stored;
  std::set<std::pair<std::string_view, std::string_view>> changed;
  for (const Entry& entry : bundle.entries())
    if (!entry.json.empty()) changed.emplace(entry.kind, entry.object->name);
  SourceScope scope = scope_of(bundle);
  if (release) scope.namespaces.insert(options.ns);
  scope.on_object = [&](const StoredManifest& one) {
    release.notice(one);
    if (changed.contains({one.kind, one.object.name}) || one.kind == "StorageClass")
      stored[Finding::Subject::of(one.object)] = to_json(one.json);
  };
  LoadedSource loaded = load_source(options.source, scope, judge, now);
  // Every cluster has priority levels of its own, so a bundle alone says nothing about shares of the seats.
  if (!options.source.is_given())
    judge.state.set_coverage(PriorityLevel::resource_name, {Coverage::Level::unavailable});
  require_policy(judge.state);
  bundle.resolve(scope, judge, loaded, stored, static_cast<bool>(release));
  release.resolve(options.ns.empty() ? loaded.current_namespace : options.ns, judge.state, bundle);

  add_standard_objects(judge.state, loaded, namespaces_of(bundle));
  const std::vector<std::string> unseen = count_unseen(judge, loaded);
  std::vector<std::string> gaps = say_gaps(judge.state, loaded, now);
  gaps.insert(gaps.end(), unseen.begin(), unseen.end());
  Reporter reporter(options, bundle, judge, loaded);
  return std::move(reporter).report(rehearse(bundle, release, judge), std::move(gaps));
}

int run_check(const CheckOptions& options, std::string_view version) {
  const Report report = check_manifests(options, wall_now());
  print_report(in_format(report, options.format, version));
  return report.failures() > 0 ? 1 : 0;
}

}  // namespace allot
