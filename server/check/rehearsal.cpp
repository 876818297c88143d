#include "server/check/rehearsal.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "admission/objects/claim.h"
#include "admission/objects/limit_range.h"
#include "admission/objects/quota.h"
#include "limits/priority.h"
#include "quota/forecast/wording.h"
#include "server/check/completion.h"
#include "server/manifests/objects.h"

namespace allot {
namespace {

// Whatever the order of the files, an object is applied after all that it may depend on.
enum class Stage { cluster, shared_policy, policy, claims, rest };

Stage stage_of(const Object& object) {
  if (as<Quota>(&object) != nullptr) return object.ns.empty() ? Stage::shared_policy : Stage::policy;
  if (as<LimitRange>(&object) != nullptr) return Stage::policy;
  if (object.ns.empty()) return Stage::cluster;
  return as<Claim>(&object) != nullptr ? Stage::claims : Stage::rest;
}

// What would become of one manifest.
struct Outcome {
  Review review;
  bool admitted = true;
  std::vector<std::string> errors;
  std::vector<std::string> warnings;
  std::optional<std::string> remark;
  std::optional<Forecast> forecast;

  bool has_error() const {
    const auto is_error = [](const Forecast::Finding& one) { return one.severity == Severity::error; };
    return !errors.empty() || (forecast && std::any_of(forecast->findings.begin(), forecast->findings.end(), is_error));
  }
};

class Rehearsal {
 public:
  Rehearsal(const Bundle& bundle, const PodClasses& classes, Judge& judge)
      : entries_(bundle.entries()), classes_(classes), judge_(judge), outcomes_(entries_.size()) {
    for (const Entry& entry : entries_)
      if (const auto* workload = as<Workload>(entry.object.get()))
        own_workloads_.insert(Finding::Subject::of(*workload));
  }

  Report run(Rehearse what) {
    if (what == Rehearse::all)
      for (const Stage stage : {Stage::cluster, Stage::shared_policy, Stage::policy}) apply_stage(stage);
    for (const Stage stage : {Stage::claims, Stage::rest}) apply_stage(stage);
    Report report{.objects = entries_.size()};
    for (std::size_t index = 0; index < entries_.size(); ++index) {
      look_ahead(outcomes_[index]);
      add_to_report(entries_[index], outcomes_[index], report);
    }
    return report;
  }

 private:
  // Changes to stored objects go first, since they may free room. One that fails is tried again after the others.
  void apply_stage(Stage stage) {
    std::vector<std::size_t> postponed;
    std::vector<std::size_t> added;
    for (std::size_t index = 0; index < entries_.size(); ++index) {
      const Entry& entry = entries_[index];
      const Object& object = *entry.object;
      if (stage_of(object) != stage || entry.replaced_by != nullptr || entry.made_by_workload) continue;
      if (judge_.state.find(object.resource, object.ns, object.name) == nullptr)
        added.push_back(index);
      else if (Outcome outcome = judge(entry); outcome.has_error())
        postponed.push_back(index);
      else
        apply(index, std::move(outcome));
    }
    for (const auto* indexes : {&postponed, &added})
      for (const std::size_t index : *indexes) apply(index, judge(entries_[index]));
  }

  // Every handler is asked, whatever the others said and whatever the namespace's mode.
  Outcome judge(const Entry& entry) const {
    Submission submission = submit(entry, judge_.state, classes_);
    Outcome outcome{.review = std::move(submission.review), .errors = std::move(submission.faults)};
    const auto* workload = as<Workload>(outcome.review.object);
    const Verdict verdict = judge_.judge(outcome.review, {.rights = {true}, .thorough = true});
    const auto say = [&](const Finding& one) {
      return one.subject == Finding::Subject::of(*entry.object) ? one.message : one.text();
    };
    for (const Finding& one : verdict.denials) outcome.errors.push_back(say(one));
    for (const Finding& one : verdict.warnings)
      if (workload != nullptr || !own_workloads_.contains(one.subject)) outcome.warnings.push_back(say(one));
    outcome.admitted = outcome.errors.empty();
    outcome.remark = describe_priority_change(outcome.review);
    if (workload != nullptr && !workload->controlled) outcome.forecast = judge_.forecaster.forecast(*workload);
    return outcome;
  }

  void apply(std::size_t index, Outcome outcome) {
    if (outcome.admitted && outcome.forecast)
      Forecaster::assume(judge_.state, *as<Workload>(outcome.review.object), *outcome.forecast);
    else if (outcome.admitted)
      judge_.store(outcome.review);
    outcome.review.pod_spec.reset();
    outcomes_[index] = std::move(outcome);
  }

  // A workload's next rollout has only the room that the whole bundle leaves.
  void look_ahead(Outcome& outcome) const {
    if (!outcome.forecast || outcome.has_error() || outcome.forecast->fit < outcome.forecast->replicas) return;
    std::vector<Forecast::Finding>& findings = outcome.forecast->findings;
    std::erase_if(findings, [](const Forecast::Finding& finding) { return finding.rule == Rule::next_rollout; });
    for (const Forecast::Finding& later : judge_.forecaster.forecast(*as<Workload>(outcome.review.object)).findings)
      if (later.rule == Rule::next_rollout) findings.push_back(later);
  }

  static void add_to_report(const Entry& entry, const Outcome& outcome, Report& report) {
    const Report::Subject subject{entry.kind, entry.object->ns, entry.shown_name};
    const auto add_at = [&](std::size_t line, Severity severity, const std::string& message) {
      report.findings.push_back({severity, entry.file, line, subject, message});
    };
    const auto add = [&](Severity severity, const std::string& message) { add_at(entry.line, severity, message); };

    for (const std::string& message : outcome.errors) add(Severity::error, message);
    if (const auto& forecast = outcome.forecast) {
      for (const Forecast::Finding& finding : forecast->findings) add(finding.severity, finding.message);
      const bool stuck = !outcome.admitted && forecast->rollout != Forecast::Rollout::none;
      report.workloads.push_back({.subject = subject,
                                  .replicas = forecast->replicas,
                                  .fit = outcome.admitted ? forecast->fit : 0,
                                  .rollout = rollout_name(stuck ? Forecast::Rollout::stuck : forecast->rollout),
                                  .steady = forecast->steady,
                                  .peak = forecast->peak});
    }
    // The webhook's warnings start with their object, which a finding names already.
    const Object& object = *entry.object;
    const std::string prefix = qualified_name(object.ns, object.name) + ": ";
    for (const std::string& message : outcome.warnings)
      add(Severity::warning, message.starts_with(prefix) ? message.substr(prefix.size()) : message);
    if (const Entry* later = entry.replaced_by)
      add(Severity::warning, fmt::format("is replaced by the same object at {}:{}", later->file, later->line));
    if (entry.group == "extensions")
      add(Severity::warning, "the API group extensions is no longer served, so this object is not judged");
    for (const RepeatedKey& repeated : entry.repeated_keys)
      add_at(repeated.line, Severity::warning, describe(repeated));
    if (outcome.remark && outcome.admitted)
      report.notes.push_back(fmt::format("{}/{}: {}", entry.kind, entry.shown_name, *outcome.remark));
  }

  const std::vector<Entry>& entries_;
  const PodClasses& classes_;
  Judge& judge_;
  std::vector<Outcome> outcomes_;
  std::set<Finding::Subject> own_workloads_;
};

}  // namespace

Report rehearse(const Bundle& bundle, const PodClasses& classes, Judge& judge, Rehearse what) {
  return Rehearsal(bundle, classes, judge).run(what);
}

}  // namespace allot
