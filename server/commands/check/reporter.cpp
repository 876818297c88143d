#include "server/commands/check/reporter.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "admission/base/text.h"
#include "admission/kinds/cluster/limit_range.h"
#include "admission/kinds/cluster/namespace.h"
#include "limits/limit_range.h"
#include "quota/handlers/loopholes.h"

namespace allot {
namespace {

Report::Subject subject_of(const Entry& entry) { return {entry.kind, entry.object->ns, entry.shown_name}; }

}  // namespace

Reporter::Reporter(const CheckOptions& options, const Bundle& bundle, const Judge& judge, const LoadedSource& loaded)
    : options_(options),
      bundle_(bundle),
      judge_(judge),
      loaded_(loaded),
      report_{.objects = bundle.entries().size(), .fail_on = options.fail_on} {
  for (const auto& [key, account] : judge.ledger.totals().all())
    for (const auto& level : account->levels())
      for (const Level::Line& line : level->lines)
        before_[{level->quota->ref(), std::string(line.key)}] = line.used.stored;
}

void Reporter::add(const Entry& entry, const Report::Subject& subject, Remark remark) {
  if (options_.ignored.contains(remark.rule) || entry.ignored.contains(remark.rule)) {
    ++report_.ignored;
    return;
  }
  if (entry.hook.is_optional() && remark.rule != Rule::no_quota) remark.severity = Severity::warning;
  if (remark.line == 0) remark.line = entry.line;
  remark.subject = {.ns = subject.ns, .name = subject.name};
  Report::Finding& finding = report_.findings.emplace_back(Report::Finding{remark, subject.kind, entry.file});
  if (entry.helm_template.empty()) return;
  finding.rendered_at = fmt::format("{}:{}", finding.file, std::exchange(finding.line, 1));
  const std::string& path = entry.helm_template;
  finding.file =
      options_.chart.empty()
          ? path
          : (std::filesystem::path(options_.chart) / path.substr(path.find('/') + 1)).lexically_normal().native();
}

void Reporter::add_outcome(const Outcome& outcome) {
  const Entry& entry = *outcome.entry;
  const Finding::Subject own = Finding::Subject::of(*outcome.object);
  const auto* workload = as<Workload>(outcome.object);
  const Report::Subject subject = own == Finding::Subject::of(*entry.object)
                                      ? subject_of(entry)
                                      : Report::Subject{std::string(workload->kind()), own.ns, own.name};
  // A finding names its own object already.
  const auto add_one = [&](Severity severity, const Finding& one) {
    add(entry, subject, as_remark(severity, {one.rule, one.subject == own ? one.message : one.text()}));
  };
  for (const Finding& error : outcome.errors) add_one(Severity::error, error);
  if (const auto& forecast = outcome.forecast) {
    for (const Finding& finding : forecast->findings) {
      if (finding.rule == Rule::assumption && !options_.strict)
        unsized_daemons_.push_back(qualified_name(own.ns, own.name));
      else if (!entry.is_refused())
        add_one(finding.severity, finding);
    }
    const bool stuck = !outcome.admitted && forecast->rollout != Forecast::Rollout::none;
    if (workload != nullptr && (forecast->plan || !entry.may_make_pods))
      report_.workloads.push_back({subject, forecast->replicas, outcome.admitted ? forecast->fit : 0,
                                   rollout_name(stuck ? Forecast::Rollout::stuck : forecast->rollout), forecast->steady,
                                   forecast->peak});
    if (workload != nullptr && !forecast->plan && !entry.may_make_pods)
      add_one(options_.strict ? Severity::error : Severity::warning,
              {Rule::not_judged,
               workload->pod_template
                   ? "it is not forecast, since the stored objects that bear on it cannot be read"
                   : "it is not forecast, since Deployment " + workload->template_from + " is not known"});
  }
  for (const Finding& warning : outcome.warnings) add_one(Severity::warning, warning);
  if (outcome.remark && outcome.admitted)
    report_.notes.push_back(fmt::format("{}/{}: {}", entry.kind, entry.shown_name, *outcome.remark));
}

void Reporter::add_entry(const Entry& entry) {
  const Report::Subject subject = subject_of(entry);
  if (const Entry* later = entry.replaced_by)
    add(entry, subject,
        as_remark(Severity::warning,
                  {Rule::repeated, fmt::format("is replaced by the same object at {}:{}", later->file, later->line)}));
  for (const Remark& remark : entry.remarks) add(entry, subject, remark);
  if (!entry.may_make_pods) return;
  unforecast_kinds_.insert(qualified_resource(entry.kind, entry.group));
  if (options_.strict)
    add(entry, subject,
        {{Rule::not_judged, "it may make pods, and is not forecast. Describe its kind with a WorkloadKind."}});
}

// A LimitRange of the bundle has its own warning. Stored ones matter to the first manifest that gets a default.
void Reporter::add_stored_conflicts() {
  std::set<std::string> told;
  for (const Report::Finding& finding : report_.findings)
    if (finding.rule == Rule::limit_ranges_conflict) told.insert(finding.subject.ns);
  for (const Entry& entry : bundle_.entries()) {
    const std::string& ns = entry.object->ns;
    const auto* workload = as<Workload>(entry.object.get());
    const PodTemplate* pod = workload != nullptr ? workload->pod_template.get() : entry.pod.get();
    if (pod == nullptr || told.contains(ns) || judge_.state.in(LimitRange::resource_name, ns).size() < 2) continue;
    PodSpec written = pod->spec;
    apply_api_defaults(written);
    PodSpec completed = written;
    apply_limit_defaults(judge_.state, ns, completed);
    if (completed.containers == written.containers && completed.init_containers == written.init_containers) continue;
    told.insert(ns);
    for (const ObjectPtr& range : judge_.state.in(LimitRange::resource_name, ns)) {
      const Findings conflicts = find_loopholes(judge_.facts, {.object = range});
      for (const Finding& conflict : conflicts) add(entry, subject_of(entry), as_remark(Severity::warning, conflict));
      if (!conflicts.empty()) break;
    }
  }
}

void Reporter::add_quotas(const std::map<std::uint64_t, Demand>& needs) {
  const Totals& totals = judge_.ledger.totals();
  std::set<std::string_view> namespaces;
  std::set<const Level*> touched;
  const auto touch = [&](const Level* level) {
    while (level != nullptr && touched.insert(level).second) level = level->parent;
  };
  for (const Entry& entry : bundle_.entries()) {
    const Object& object = *entry.object;
    namespaces.insert(as<Namespace>(&object) != nullptr ? object.name : object.ns);
    if (const auto* quota = as<Quota>(&object)) touch(totals.locate(*quota).second);
  }
  for (const std::string_view ns : namespaces)
    for (const Membership& membership : totals.memberships(ns)) touch(membership.level);
  std::map<std::pair<QuotaRef, std::string>, Quantity> needed;
  for (const auto& [line, demand] : needs)
    if (!demand.per_namespace && demand.need > demand.hard)
      needed[{demand.quota->ref(), demand.key}] =
          demand.hard.is_zero() ? demand.need : demand.need.in_format(demand.hard.format());

  for (const auto& [name, account] : totals.all())
    for (const auto& level : account->levels()) {
      if (!touched.contains(level.get())) continue;
      const Quota& quota = *level->quota;
      Report::QuotaUsage& usage =
          report_.quotas.emplace_back(Report::QuotaUsage{{std::string(quota.kind()), quota.ns, quota.name}});
      for (LineView& line : judge_.viewer.level(*account, *level).lines) {
        if (!line.hard) continue;
        Report::QuotaLine& shown = usage.resources.emplace_back(Report::QuotaLine{std::move(line)});
        if (!shown.counting.counted()) continue;
        if (const Quantity* was = find_in(before_, std::pair(quota.ref(), shown.key))) shown.before = *was;
        if (const Quantity* need = find_in(needed, std::pair(quota.ref(), shown.key))) shown.needed = *need;
      }
    }
}

// Most often a forgotten -n.
void Reporter::add_unchecked_namespaces() {
  std::map<std::string, const Entry*> first;
  for (const Entry& entry : bundle_.entries())
    if (!entry.object->ns.empty() && entry.object->resource != Quota::share_resource_name)
      first.try_emplace(entry.object->ns, &entry);
  for (const auto& [ns, entry] : first) {
    const bool is_listed =
        loaded_.from == LoadedSource::From::cluster ||
        (loaded_.from == LoadedSource::From::snapshot && (loaded_.wanted.empty() || loaded_.wanted.contains(ns)));
    const bool is_left_out = loaded_.from == LoadedSource::From::snapshot && !is_listed;
    if (is_left_out) report_.notes.push_back(fmt::format("The snapshot was not taken of namespace {}.", ns));
    if (is_listed && judge_.state.is_complete(Namespace::resource_name) &&
        judge_.state.get<Namespace>("", ns) == nullptr)
      report_.notes.push_back(fmt::format("Namespace {} does not exist in the cluster.", ns));
    if (!judge_.ledger.totals().memberships(ns).empty() && !is_left_out) continue;
    const bool has_ranges = !judge_.state.in(LimitRange::resource_name, ns).empty();
    if (!is_left_out)
      report_.notes.push_back(
          fmt::format("No quota {}is known for namespace {}.", has_ranges ? "" : "or LimitRange ", ns));
    if (options_.strict) add(*entry, subject_of(*entry), {{Rule::no_quota, "no quota is known for namespace " + ns}});
  }
  if (!options_.source.is_given() && report_.quotas.empty() && !first.empty())
    report_.notes.emplace_back(
        "Add --live to check against the cluster of your current context, or --state to check against files.");
}

void Reporter::add_what_was_not_judged() {
  if (!unsized_daemons_.empty())
    report_.notes.push_back(
        fmt::format("DaemonSet {}: no Nodes are known, so one pod is assumed. Each node that it runs on adds another.",
                    join_some(unsized_daemons_, 10)));
  if (!unforecast_kinds_.empty())
    report_.notes.push_back(
        fmt::format("Not forecast, though they may make pods: {}. A WorkloadKind can describe them.",
                    join_some({unforecast_kinds_.begin(), unforecast_kinds_.end()}, 20)));
  for (std::string& sentence : say_skipped(bundle_.skipped())) report_.notes.push_back(std::move(sentence));
}

Report Reporter::report(Rehearsed rehearsed, std::vector<std::string> gaps) && {
  report_.notes = std::move(gaps);
  std::map<const Entry*, std::vector<const Outcome*>> by_entry;
  for (const Outcome& outcome : rehearsed.outcomes) by_entry[outcome.entry].push_back(&outcome);
  for (const Outcome* outcome : by_entry[rehearsed.release_secret.get()]) add_outcome(*outcome);
  std::vector<std::string> idle_hooks;
  for (const Entry& entry : bundle_.entries()) {
    for (const Outcome* outcome : by_entry[&entry]) add_outcome(*outcome);
    if (entry.hook && by_entry[&entry].empty()) idle_hooks.push_back(entry.kind + "/" + entry.shown_name);
    add_entry(entry);
  }
  add_stored_conflicts();
  add_quotas(rehearsed.needs);
  add_unchecked_namespaces();
  if (!idle_hooks.empty())
    report_.notes.push_back("Not judged, since Helm does not run these hooks now: " + join_some(idle_hooks, 10) + ".");
  add_what_was_not_judged();
  return std::move(report_);
}

std::vector<std::string> say_skipped(const std::vector<Skipped>& skipped) {
  std::map<std::string, std::vector<std::string>> by_cause;
  for (const auto& [path, why] : skipped) by_cause[why].push_back(path);
  std::vector<std::string> sentences;
  sentences.reserve(by_cause.size());
  for (const auto& [why, paths] : by_cause)
    sentences.push_back(fmt::format("Skipped {} ({}).", join_some(paths, 50), why));
  return sentences;
}

}  // namespace allot
