#include "server/commands/check/check.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "admission/base/text.h"
#include "admission/kinds/cluster/limit_range.h"
#include "admission/kinds/cluster/namespace.h"
#include "admission/kinds/cluster/priority_level.h"
#include "server/commands/check/policy_step.h"
#include "server/commands/check/reporter.h"
#include "server/commands/check/unseen.h"
#include "server/state_source/load.h"
#include "server/system/clock.h"
#include "server/system/terminal.h"

namespace allot {
namespace {

void widen_scope(const Bundle& bundle, SourceScope& scope) {
  for (const Entry& entry : bundle.entries()) {
    const Object* object = entry.object.get();
    if (!object->ns.empty()) scope.namespaces.insert(entry.in_current_namespace ? "" : object->ns);
    if (as<Namespace>(object) != nullptr) scope.namespaces.insert(object->name);
    if (as<Namespace>(object) != nullptr || as<Quota>(object) != nullptr || as<WorkloadKind>(object) != nullptr)
      scope.planned.push_back(entry.object);
    if (const auto* workload = as<Workload>(object); workload != nullptr && workload->template_kind == "PodTemplate")
      scope.further_resources.emplace(StoredTemplate::resource_name);
    // A node's volume slots are taken by pods of every namespace.
    const auto* pod = as<Pod>(object);
    if (pod != nullptr && !pod->node_name->empty() && !pod->volumes.empty()) scope.all_namespaces = true;
  }
}

// A check that could not see the policy would pass everything.
void require_policy(const State& state) {
  for (const std::string_view resource : {Quota::resource_name, LimitRange::resource_name})
    if (const Coverage& coverage = state.coverage(resource); coverage.level == Coverage::Level::unavailable)
      throw BadInput(fmt::format("cannot check against this cluster: {}", coverage.reason));
}

std::set<std::string> namespaces_of(const Inputs& inputs) {
  std::set<std::string> namespaces;
  for (const Bundle& bundle : inputs.bundles)
    for (const Entry& entry : bundle.entries())
      namespaces.insert(as<Namespace>(entry.object.get()) != nullptr ? entry.object->name : entry.object->ns);
  namespaces.erase("");
  return namespaces;
}

// A check of nothing must not pass, since most often the command before it in a pipe has failed.
void require_manifests(const Inputs& inputs, const CheckOptions& options) {
  const bool has_objects = std::any_of(inputs.bundles.begin(), inputs.bundles.end(), [](const Bundle& bundle) {
    return !bundle.entries().empty() || !bundle.omissions().empty();
  });
  const bool has_unrendered = !inputs.omissions.empty() && (options.strict || inputs.has_kustomizations);
  if (has_objects || has_unrendered || !inputs.unreadable.empty()) return;
  std::vector<std::string> sentences = say_omissions(inputs.omissions);
  for (std::string& sentence : say_skipped(inputs.skipped)) sentences.push_back(std::move(sentence));
  sentences.insert(sentences.begin(),
                   "no objects to check in " + join(options.paths, ", ") + (sentences.empty() ? "" : "."));
  throw BadInput(printable(join(sentences, " ")));
}

// The notes tell these in any case.
void add_gaps_of_source(const Source& source, const LoadedSource& loaded, Summary& summary) {
  const std::string flag = source.is_given() && source.state.empty() ? "--live" : "--state";
  if (loaded.shared_usage_partial) summary.add_omission({{"part of the usage of a ClusterQuota cannot be read"}, flag});
  for (const std::string& sentence : loaded.not_judged)
    summary.add_omission({{"a limit of another tool is left out", sentence}, flag});
}

// Records the changes to a state, so that each bundle starts from the same one.
class Checkpoint {
 public:
  explicit Checkpoint(State& state) : state_(state) {
    state.observe(
        [changes = changes_](const ObjectPtr& old, const ObjectPtr& current) { changes->emplace_back(old, current); });
  }

  void move_here() { changes_->clear(); }

  void restore() {
    const auto changes = std::exchange(*changes_, {});
    for (auto change = changes.rbegin(); change != changes.rend(); ++change) {
      if (const auto& [old, current] = *change; old)
        state_.put(old);
      else
        state_.erase(current->resource, current->ns, current->name);
    }
    move_here();
  }

 private:
  using Changes = std::vector<std::pair<ObjectPtr, ObjectPtr>>;

  State& state_;
  const std::shared_ptr<Changes> changes_ = std::make_shared<Changes>();
};

// Rendered folders are alternatives, so none takes room from another. The policy among the plain manifests binds all.
void judge_bundles(const CheckOptions& options, const Inputs& inputs, const Release& release, const Leavers& leavers,
                   Judge& judge, const LoadedSource& loaded, Summary& summary) {
  std::optional<Checkpoint> checkpoint;
  if (inputs.bundles.size() > 1) checkpoint.emplace(judge.state);
  for (const Bundle& bundle : inputs.bundles) {
    const bool is_plain = bundle.origin().folder.empty();
    summary.report.objects += bundle.entries().size();
    summary.report.rendered += is_plain ? 0 : 1;
    for (const Omission& omission : bundle.omissions()) summary.add_omission(omission);
    if (bundle.entries().empty()) continue;
    Reporter reporter(options, bundle, judge, loaded, summary);
    const Rehearsed rehearsed = rehearse(bundle, release, leavers, judge);
    reporter.report(rehearsed);
    if (!checkpoint) continue;
    checkpoint->restore();
    for (const Outcome& outcome : rehearsed.outcomes)
      if (is_plain && outcome.admitted && !outcome.entry->hook && is_policy(*outcome.object) &&
          as<Autoscaler>(outcome.object) == nullptr)
        judge.state.put(outcome.object);
    checkpoint->move_here();
  }
}

std::string in_format(const Report& report, CheckOptions::Format format, std::string_view version) {
  using Format = CheckOptions::Format;
  if (format == Format::json) return report_as_json(report);
  if (format == Format::github) return report_as_github(report);
  if (format == Format::sarif) return report_as_sarif(report, version);
  if (format == Format::junit) return report_as_junit(report);
  return format == Format::markdown ? report_as_markdown(report)
                                    : report_as_text(report, wants_colour(), format == Format::wide);
}

}  // namespace

Report check_manifests(const CheckOptions& options, WallTime now) {
  const auto reads_stdin = [](const auto& paths) { return std::find(paths.begin(), paths.end(), "-") != paths.end(); };
  if (reads_stdin(options.paths) && reads_stdin(options.source.state))
    throw BadInput("standard input can hold the manifests or --state, but not both");

  Judge judge(with_shipped_kinds({.held_back_slots = options.held_back_slots,
                                  .quota = {.limited = load_quota_configuration(options.quota_config)}}));
  const InputOptions input_options{options.paths,
                                   options.excluded,
                                   options.render,
                                   {options.ns, options.selector, options.ignored, options.release,
                                    options.accepted_kinds, options.source.is_given(), options.counted_resources}};
  Inputs inputs = read_inputs(input_options, now);
  require_manifests(inputs, options);

  Release release(options.release);
  Leavers leavers;
  StoredDetails stored;
  SourceScope scope;
  std::set<std::pair<std::string_view, std::string_view>> changed;
  for (const Bundle& bundle : inputs.bundles) {
    widen_scope(bundle, scope);
    for (const Entry& entry : bundle.entries())
      if (!entry.json.empty()) changed.emplace(entry.kind, entry.object->name);
  }
  const auto has_entries = [](const Bundle& bundle) { return !bundle.entries().empty(); };
  const bool has_one_bundle = std::count_if(inputs.bundles.begin(), inputs.bundles.end(), has_entries) == 1;
  for (Bundle& bundle : inputs.bundles)
    bundle.plan_other_tools(has_one_bundle || bundle.origin().folder.empty(), scope);
  if (release) scope.namespaces.insert(options.ns);
  scope.on_object = [&](const StoredManifest& one) {
    release.notice(one);
    if (!options.prune.requirements.empty()) leavers.add_if_pruned(one, options.prune);
    learn_plural(one.object, one.kind, one.json, stored.plurals);
    if (changed.contains({one.kind, one.object.name}) || one.kind == "StorageClass")
      stored.json[Finding::Subject::of(one.object)] = to_json(one.json);
  };
  LoadedSource loaded = load_source(options.source, scope, judge, now);
  // Every cluster has priority levels of its own, so a bundle alone says nothing about shares of the seats.
  if (!options.source.is_given())
    judge.state.set_coverage(PriorityLevel::resource_name, {Coverage::Level::unavailable});
  require_policy(judge.state);
  for (const Bundle& bundle : inputs.bundles) loaded.kinds.replace_with(bundle.own_kinds());
  for (Bundle& bundle : inputs.bundles) bundle.resolve(scope, judge, loaded, stored);
  release.resolve(options.ns.empty() ? loaded.current_namespace : options.ns, judge.state, leavers);

  add_standard_objects(judge.state, loaded, namespaces_of(inputs));
  const std::vector<std::string> unseen = count_unseen(judge, loaded);
  Summary summary(options);
  summary.report.notes = say_gaps(judge.state, loaded, now);
  summary.report.notes.insert(summary.report.notes.end(), unseen.begin(), unseen.end());
  judge_bundles(options, inputs, release, leavers, judge, loaded, summary);
  if (options.strict) add_gaps_of_source(options.source, loaded, summary);
  return std::move(summary).finish(inputs);
}

int run_check(const CheckOptions& options, std::string_view version) {
  const Report report = check_manifests(options, wall_now());
  print_report(in_format(report, options.format, version));
  if (report.bad_input) throw BadInput(*report.bad_input);
  return report.failures() > 0 ? 1 : 0;
}

}  // namespace allot
