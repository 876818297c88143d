#include "server/commands/check/reporter.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <span>

#include "admission/base/text.h"
#include "admission/kinds/cluster/limit_range.h"
#include "admission/kinds/cluster/namespace.h"
#include "limits/limit_range.h"
#include "quota/forecast/messages/raises.h"
#include "quota/forecast/operators/findings.h"
#include "quota/forecast/rollout/plan.h"
#include "quota/handlers/policy/loopholes.h"
#include "server/commands/check/asked_injection.h"

namespace allot {
namespace {

Report::Subject subject_of(const Entry& entry) { return {entry.kind, entry.object->ns, entry.shown_name}; }

// Such a finding says that the answer is partial.
bool breaks_strict_promise(Rule rule) {
  return rule == Rule::not_judged || rule == Rule::size_unknown || rule == Rule::assumption ||
         rule == Rule::unknown_kind || rule == Rule::unknown_value;
}

// A finding names its own object already.
Remark remark_on(const Outcome& outcome, Severity severity, const Finding& finding) {
  const bool is_own = finding.subject == Finding::Subject::of(*outcome.object);
  return as_remark(severity, {finding.rule, is_own ? finding.message : finding.text()});
}

}  // namespace

Reporter::Reporter(const CheckOptions& options, const Bundle& bundle, const Judge& judge, const LoadedSource& loaded,
                   Summary& summary)
    : options_(options),
      bundle_(bundle),
      judge_(judge),
      loaded_(loaded),
      summary_(summary),
      report_(summary.report),
      first_finding_(report_.findings.size()) {
  for (const auto& [key, account] : judge.ledger.totals().all())
    for (const auto& level : account->levels())
      for (const Level::Line& line : level->lines)
        before_[{level->quota->ref(), std::string(line.key)}] = line.used.stored;
}

// A Helm template's path starts with the chart's name, which need not be that of its folder.
std::string Reporter::file_of(const Entry& entry) const {
  const std::string& path = entry.helm_template;
  const std::string& chart = bundle_.origin().is_chart ? bundle_.origin().folder : options_.chart;
  if (path.empty()) return entry.file;
  if (chart.empty()) return path;
  return (std::filesystem::path(chart) / path.substr(path.find('/') + 1)).lexically_normal();
}

std::vector<std::string> Reporter::limited_keys(const std::string& ns, const ResourceList& usage) const {
  std::set<std::string> keys;
  for (const Membership& membership : judge_.ledger.totals().memberships(ns))
    for (const Level::Line& line : membership.level->lines)
      if (usage.find(line.key) != nullptr) keys.emplace(line.key);
  return {keys.begin(), keys.end()};
}

void Reporter::add(const Entry& entry, const Report::Subject& subject, Remark remark) {
  if (options_.strict && breaks_strict_promise(remark.rule)) remark.severity = Severity::error;
  if (entry.hook.is_optional() && remark.rule != Rule::no_quota) remark.severity = Severity::warning;
  if (remark.line == 0) remark.line = entry.line;
  remark.subject = {.ns = subject.ns, .name = subject.name};
  Report::Finding finding{std::move(remark), subject.kind, file_of(entry)};
  if (!entry.helm_template.empty())
    finding.rendered_at = fmt::format("{}:{}", entry.file, std::exchange(finding.line, 1));
  summary_.add_finding(std::move(finding), entry.ignored);
}

void Reporter::add_omission(const Entry& entry, WhyNotJudged why) {
  if (entry.hook.is_optional()) return;
  summary_.add_omission({std::move(why), file_of(entry), entry.helm_template.empty() ? entry.line : 1, entry.kind,
                         entry.object->ns, entry.shown_name},
                        entry.ignored);
}

void Reporter::add_forecast(const Outcome& outcome, const Report::Subject& subject) {
  const Entry& entry = *outcome.entry;
  const Forecast& forecast = *outcome.forecast;
  for (const Finding& finding : forecast.findings) {
    if (finding.rule == Rule::assumption && forecast.nodes_unknown && !options_.strict)
      summary_.add_to_note("DaemonSet ", qualified_name(subject.ns, subject.name),
                           ": no Nodes are known, so one pod is assumed. Each node that it runs on adds another.");
    else if (!entry.is_refused())
      add(entry, subject, remark_on(outcome, finding.severity, finding));
  }
  const auto* workload = as<Workload>(outcome.object);
  if (workload == nullptr || (!forecast.plan && forecast.has(Rule::not_judged))) return;
  if (!forecast.plan && workload->custom)
    return add_omission(entry, {"its WorkloadKind does not tell what pods it makes"});
  const std::vector<std::string> uncounted = forecasting::what_may_be_added(forecast);
  for (const std::string& phrase : uncounted)
    summary_.add_to_note("The amounts of ", subject.kind + "/" + subject.name,
                         " are at least those shown. Not counted: " + phrase + ".");
  const bool is_stuck = !outcome.admitted && forecast.rollout != Forecast::Rollout::none;
  report_.workloads.push_back({.subject = subject,
                               .replicas = forecast.replicas,
                               .fit = outcome.admitted ? forecast.fit : 0,
                               .rollout = rollout_name(is_stuck ? Forecast::Rollout::stuck : forecast.rollout),
                               .steady = forecast.steady,
                               .peak = forecast.peak,
                               .limited_keys = limited_keys(subject.ns, forecast.peak),
                               .bundle = bundle_.origin().folder,
                               .is_lower_bound = !uncounted.empty() || forecast.has(Rule::size_unknown)});
  if (forecast.plan) return;
  const std::string cause =
      forecasting::why_not_forecast(judge_.state, forecasting::with_template(judge_.state, *workload))
          .value_or("the stored objects that bear on it cannot be read");
  add(entry, subject, as_remark(Severity::warning, {Rule::not_judged, "it is not forecast, since " + cause}));
}

void Reporter::add_outcome(const Outcome& outcome) {
  const Entry& entry = *outcome.entry;
  const Finding::Subject own = Finding::Subject::of(*outcome.object);
  const Report::Subject subject =
      own == Finding::Subject::of(*entry.object)
          ? subject_of(entry)
          : Report::Subject{std::string(as<Workload>(outcome.object)->kind()), own.ns, own.name};
  for (const Finding& error : outcome.errors) add(entry, subject, remark_on(outcome, Severity::error, error));
  if (outcome.forecast) add_forecast(outcome, subject);
  for (const Finding& warning : outcome.warnings) add(entry, subject, remark_on(outcome, Severity::warning, warning));
  if (outcome.remark && outcome.admitted)
    report_.notes.push_back(fmt::format("{}/{}: {}", entry.kind, entry.shown_name, *outcome.remark));
}

void Reporter::add_entry(const Entry& entry, const std::vector<const Outcome*>& outcomes) {
  for (const Outcome* outcome : outcomes) add_outcome(*outcome);
  const Report::Subject subject = subject_of(entry);
  if (const Entry* later = entry.replaced_by)
    add(entry, subject,
        as_remark(Severity::warning,
                  {Rule::repeated, fmt::format("is replaced by the same object at {}:{}", later->file, later->line)}));
  const bool is_idle_hook = entry.hook && outcomes.empty();
  for (const Remark& remark : entry.remarks)
    if (!is_idle_hook || remark.rule != Rule::immutable) add(entry, subject, remark);
  if (is_idle_hook)
    summary_.add_to_note(fmt::format("Left out, since {} does not run these hooks now: ", entry.hook.runner()),
                         entry.kind + "/" + entry.shown_name);
  if (outcomes.empty()) return;
  if (entry.not_judged) return add_omission(entry, *entry.not_judged);

  const Object& object = *entry.object;
  if (object.ns.empty() || judge_.ledger.totals().memberships(object.ns).empty()) return;
  const Outcome& outcome = *outcomes.front();
  const auto* workload = as<Workload>(outcome.object);
  const bool is_forecast = outcome.forecast && outcome.forecast->plan;
  const PodTemplate* pod =
      is_forecast && workload != nullptr ? outcome.forecast->plan->workload.pod_template.get() : entry.pod.get();
  const std::vector<std::string> injected =
      is_forecast ? outcome.forecast->plan->model.injected : std::vector<std::string>();
  if (pod != nullptr)
    if (auto why = find_unmodelled_injection(judge_.state, object.ns, *pod, injected))
      add_omission(entry, std::move(*why));
  if (workload == nullptr && judge_.state.coverage(object.resource).level == Coverage::Level::unavailable)
    add_omission(entry, {"the stored objects of its kind are not known"});
}

// A LimitRange of the bundle has its own warning. Stored ones matter to the first manifest that gets a default.
void Reporter::add_stored_conflicts() {
  std::set<std::string> told;
  for (const Report::Finding& finding : std::span(report_.findings).subspan(first_finding_))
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
      needed[{demand.quota->ref(), demand.key}] = hard_to_advise(demand);

  for (const auto& [name, account] : totals.all())
    for (const auto& level : account->levels()) {
      if (!touched.contains(level.get())) continue;
      const Quota& quota = *level->quota;
      Report::QuotaUsage& usage = report_.quotas.emplace_back(Report::QuotaUsage{
          .subject = {std::string(quota.kind()), quota.ns, quota.name}, .bundle = bundle_.origin().folder});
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
    if (is_left_out) summary_.add_to_note("The snapshot was not taken of namespace ", ns);
    if (is_listed && judge_.state.is_complete(Namespace::resource_name) &&
        judge_.state.get<Namespace>("", ns) == nullptr)
      summary_.add_to_note("Namespace ", ns, " does not exist in the cluster.");
    if (!judge_.ledger.totals().memberships(ns).empty() && !is_left_out) continue;
    const bool has_ranges = !judge_.state.in(LimitRange::resource_name, ns).empty();
    if (!is_left_out)
      summary_.add_to_note(fmt::format("No quota {}is known for namespace ", has_ranges ? "" : "or LimitRange "), ns);
    if (options_.strict) add(*entry, subject_of(*entry), {{Rule::no_quota, "no quota is known for namespace " + ns}});
  }
}

void Reporter::report(const Rehearsed& rehearsed) {
  std::map<const Entry*, std::vector<const Outcome*>> by_entry;
  for (const Outcome& outcome : rehearsed.outcomes) by_entry[outcome.entry].push_back(&outcome);
  for (const Outcome* outcome : by_entry[rehearsed.release_secret.get()]) add_outcome(*outcome);
  for (const Entry& entry : bundle_.entries()) add_entry(entry, by_entry[&entry]);
  add_stored_conflicts();
  add_quotas(rehearsed.needs);
  add_unchecked_namespaces();
}

}  // namespace allot
