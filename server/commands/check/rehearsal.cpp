#include "server/commands/check/rehearsal.h"

#include <algorithm>
#include <utility>

#include "admission/kinds/pods/scheduling_group.h"
#include "quota/forecast/operators/operator_plan.h"
#include "server/commands/check/hook_step.h"
#include "server/commands/check/policy_step.h"

namespace allot {
namespace {

using Entries = std::vector<const Entry*>;

constexpr int max_rounds = 8;

// The manifests that are applied together. Only Argo CD has more than one wave, and it waits for each to be healthy.
struct Wave {
  Entries policy, claims, rest, borrowing_templates, hooks, jobs;
};

class Rehearsal {
 public:
  Rehearsal(const Bundle& bundle, const Release& release, Leavers leavers, Judge& judge)
      : release_(release),
        leavers_(std::move(leavers)),
        judge_(judge),
        is_upgrade_(release.is_upgrade(bundle, judge.state)) {
    const std::vector<Entry>& entries = bundle.entries();
    by_argo_cd_ = std::any_of(entries.begin(), entries.end(),
                              [](const Entry& one) { return one.wave || one.hook.is_of_argo_cd; });
    leavers_.spare(bundle);
    for (const Entry& entry : entries) {
      if (entry.replaced_by != nullptr || entry.made_by_workload || (entry.changes_nothing && !entry.hook)) continue;
      const auto* workload = as<Workload>(entry.object.get());
      if (workload != nullptr) own_workloads_.insert(Finding::Subject::of(*workload));
      list_for(entry).push_back(&entry);
      if (runs(entry, Hook::Phase::during)) waves_[entry.wave.value_or(0)].hooks.push_back(&entry);
    }
  }

  Rehearsed run() && {
    find_stuck_before();
    apply_policy(first_policy_, judge_, outcomes_);
    forecaster_.emplace(judge_.facts);
    if (release_) store_revision();
    run_hooks_of(Hook::Phase::before);
    if (waves_.empty()) waves_.try_emplace(0);
    for (const auto& [number, wave] : waves_) apply_wave(number, wave, number == waves_.rbegin()->first);
    if (leavers_.stop(Leavers::last_wave, judge_.state, judge_.owners)) forecaster_.emplace(judge_.facts);
    leavers_.remove(judge_.state);
    run_hooks_of(Hook::Phase::after);
    apply_last_jobs();
    run_hooks_of(Hook::Phase::test);
    drop_stale_warnings();
    add_up_needs();
    return std::move(result_);
  }

 private:
  // Helm and Argo CD run the first hooks before they apply their own quotas and LimitRanges. Where no quota is stored
  // yet, the manifests' own is what the user asks about, so for Argo CD it binds from the start.
  bool applies_first(const Entry& policy) const {
    const Object& object = *policy.object;
    if (release_) return policy.helm_template.empty() || object.ns.empty();
    if (!by_argo_cd_) return true;
    if (object.ns.empty()) return as<Quota>(policy.stored_in(judge_.state)) == nullptr;
    return judge_.ledger.totals().memberships(object.ns).empty();
  }

  Entries& list_for(const Entry& entry) {
    if (entry.hook) return hooks_;
    if (is_policy(*entry.object) && applies_first(entry)) return first_policy_;
    Wave& wave = waves_[entry.wave.value_or(0)];
    if (is_policy(*entry.object)) return wave.policy;
    const auto* workload = as<Workload>(entry.object.get());
    if (workload != nullptr && forecasting::ends_by_itself(forecasting::with_template(judge_.state, *workload)))
      return wave.jobs;
    if (workload != nullptr && !workload->template_from.empty()) return wave.borrowing_templates;
    const Object* object = entry.object.get();
    const bool is_used_by_pods = as<Claim>(object) != nullptr || as<SchedulingGroup>(object) != nullptr;
    return is_used_by_pods ? wave.claims : wave.rest;
  }

  bool runs(const Entry& entry, Hook::Phase phase) const {
    return entry.hook.runs(phase, is_upgrade_, static_cast<bool>(release_));
  }

  void store_revision() {
    result_.release_secret = std::make_unique<Entry>(release_.next_secret());
    apply(*result_.release_secret);
    if (!release_.has_full_history()) return;
    for (Finding& error : outcomes_.back().errors)
      error.message +=
          ". Helm deletes its oldest revision just before, but the quota frees that place too late, so a full history "
          "needs room for one more Secret.";
    release_.remove_oldest_secrets(judge_.state);
  }

  // Jobs give their room back, so nothing else goes short for them. The histories of CronJobs add up.
  void apply_last_jobs() {
    const std::size_t first = outcomes_.size();
    for (const Entry* job : last_jobs_) apply(*job);
    for (std::size_t index = first; index < outcomes_.size(); ++index)
      if (Outcome& outcome = outcomes_[index];
          outcome.forecast && as<Workload>(outcome.object)->type == Workload::Type::cron_job)
        forecaster_->reassess(*outcome.forecast);
  }

  // Returns whether it changed the state.
  bool remove_recreated(const Wave& wave) {
    bool has_removed_any = false;
    for (const Entries* entries : {&wave.policy, &wave.claims, &wave.rest, &wave.jobs})
      for (const Entry* entry : *entries) {
        if (!entry->is_recreated || entry->is_refused()) continue;
        remove_with_dependents(judge_.state, judge_.owners, Finding::Subject::of(*entry->object));
        has_removed_any = true;
      }
    return has_removed_any;
  }

  void apply_wave(std::int64_t number, const Wave& wave, bool is_last) {
    const bool has_removed = remove_recreated(wave);
    apply_policy(wave.policy, judge_, outcomes_);
    // A forecast can be reassessed only under the policy that it was made under.
    if (!wave.policy.empty()) open_forecasts_.clear();
    if (leavers_.stop(number, judge_.state, judge_.owners) || has_removed || !hooks_.empty() || !wave.policy.empty())
      forecaster_.emplace(judge_.facts);

    const std::size_t first_of_wave = outcomes_.size();
    apply_the_rest(wave, is_last);
    for (std::size_t index = first_of_wave; index < outcomes_.size(); ++index)
      if (outcomes_[index].forecast) open_forecasts_.push_back(&*outcomes_[index].forecast);
    for (Forecast* forecast : open_forecasts_) forecaster_->reassess(*forecast);
    // Room that a later wave would free comes too late, since that wave never starts.
    std::erase_if(open_forecasts_, [](const Forecast* forecast) { return forecast->has_error(); });

    Entries awaited = wave.hooks;
    for (const Entry* job : wave.jobs) {
      Entries& list = !is_last && as<Workload>(job->object.get())->type == Workload::Type::job ? awaited : last_jobs_;
      list.push_back(job);
    }
    run_hooks(std::move(awaited), Hook::Phase::during, judge_, *forecaster_, outcomes_);
  }

  void find_stuck_before() {
    std::optional<Forecaster> before;
    for (const auto& [resource, ns, name] : own_workloads_)
      if (const auto* stored = as<Workload>(judge_.state.find(resource, ns, name))) {
        if (!before) before.emplace(judge_.facts);
        findings_before_[{resource, ns, name}] = before->forecast(*stored).findings;
      }
  }

  // Tighter policy warns of stored workloads, and one that the bundle replaces is judged as it will be instead.
  void drop_stale_warnings() {
    for (Outcome& outcome : outcomes_) {
      const Finding::Subject own = Finding::Subject::of(*outcome.object);
      std::erase_if(outcome.warnings,
                    [&](const Finding& one) { return one.subject != own && own_workloads_.contains(one.subject); });
      if (outcome.forecast) leave_out_findings(outcome.forecast->findings, Audience::check, findings_before_[own]);
    }
  }

  void run_hooks_of(Hook::Phase phase) {
    Entries hooks = hooks_;
    std::erase_if(hooks, [&](const Entry* one) { return !runs(*one, phase); });
    run_hooks(std::move(hooks), phase, judge_, *forecaster_, outcomes_);
  }

  std::pair<Review, Outcome> attempt(const Entry& entry) {
    auto tried = try_entry(entry, judge_);
    const auto* workload = as<Workload>(tried.second.object);
    if (workload != nullptr && !workload->controlled) tried.second.forecast = forecaster_->forecast(*workload);
    return tried;
  }

  Outcome& commit(const Review& review, Outcome outcome) {
    if (outcome.admitted && outcome.forecast)
      forecaster_->assume(judge_.state, *as<Workload>(outcome.object), *outcome.forecast);
    if (outcome.admitted && !outcome.forecast) {
      judge_.store(review);
      outcome.forecast = forecaster_->assume_companions(judge_.state, review);
    }
    if (const auto pod = outcome.admitted ? as_workload(review) : std::nullopt)
      forecaster_->assume(judge_.state, *pod, outcome.forecast.emplace(forecaster_->forecast(*pod)));
    return outcomes_.emplace_back(std::move(outcome));
  }

  void apply(const Entry& entry) {
    auto [review, outcome] = attempt(entry);
    commit(review, std::move(outcome));
  }

  void forecast_again(Outcome& outcome) {
    const Workload& workload = *as<Workload>(outcome.object);
    forecaster_->assume(judge_.state, workload, outcome.forecast.emplace(forecaster_->forecast(workload)));
  }

  // A rollout waits, and a workload that is short takes what fits. Returns those that were refused.
  Entries first_pass(const Entries& entries) {
    Entries refused;
    for (const Entry* entry : entries) {
      auto [review, outcome] = attempt(*entry);
      if (!outcome.admitted) {
        first_errors_.emplace(entry, outcome.errors);
        refused.push_back(entry);
      } else if (outcome.forecast && outcome.forecast->plan && outcome.forecast->plan->rolls) {
        rollouts_.push_back(entry);
      } else {
        Outcome& kept = commit(review, std::move(outcome));
        if (kept.has_error() && as<Workload>(kept.object) != nullptr) short_.push_back(&kept);
      }
    }
    return refused;
  }

  void finish_rollouts() {
    for (int round = 0; round < max_rounds; ++round) {
      const auto done = std::erase_if(rollouts_, [&](const Entry* entry) {
        auto [review, outcome] = attempt(*entry);
        if (outcome.has_error()) return false;
        commit(review, std::move(outcome));
        return true;
      });
      if (done == 0) break;
    }
    for (const Entry* stuck : std::exchange(rollouts_, {})) apply(*stuck);
  }

  // Stored workloads that an autoscaler or a Deployment of the bundle changes.
  void apply_dependents() {
    for (std::size_t index = 0, count = outcomes_.size(); index < count; ++index) {
      if (!outcomes_[index].admitted) continue;
      for (const Workload* stored : forecasting::dependents_of(judge_.facts, *outcomes_[index].object))
        if (own_workloads_.insert(Finding::Subject::of(*stored)).second)
          forecast_again(outcomes_.emplace_back(
              Outcome{outcomes_[index].entry, judge_.state.share(stored->resource, stored->ns, stored->name)}));
    }
  }

  // Controllers make new pods at once, and rollouts take a while: so a rollout has only the room that the former leave.
  void apply_the_rest(const Wave& wave, bool is_last) {
    Entries refused;
    for (const Entries* step : {&wave.claims, &wave.rest}) {
      // Changes to stored objects go first, since they may free room.
      Entries changes, additions;
      for (const Entry* entry : *step) {
        Entries& list = entry->stored_in(judge_.state) != nullptr ? changes : additions;
        list.push_back(entry);
      }
      for (const Entries& entries : {first_pass(changes), additions})
        for (const Entry* entry : first_pass(entries)) refused.push_back(entry);
    }
    finish_rollouts();
    for (const Entry* entry : wave.borrowing_templates) apply(*entry);
    if (is_last) apply_dependents();
    for (Outcome* outcome : std::exchange(short_, {})) forecast_again(*outcome);
    for (const Entry* entry : refused) {
      auto [review, outcome] = attempt(*entry);
      // The room that later manifests took is not why it was refused.
      if (!outcome.errors.empty() && !first_errors_[entry].empty()) outcome.errors = first_errors_[entry];
      commit(review, std::move(outcome));
    }
  }

  void add_up_needs() {
    Raises raises;
    raises.add(forecaster_->stored_demands());
    std::vector<Demand> unmet;
    for (const Outcome& outcome : outcomes_) {
      std::vector<Demand> demands = outcome.forecast ? outcome.forecast->demands : std::vector<Demand>();
      if (!outcome.errors.empty())
        for (Demand& demand : forecaster_->demands_of(*outcome.object)) demands.push_back(std::move(demand));
      raises.add(demands);
      if (outcome.forecast)
        for (const Finding& finding : outcome.forecast->findings)
          if (finding.severity == Severity::error)
            unmet.insert(unmet.end(), finding.raise.begin(), finding.raise.end());
      if (outcome.has_error()) unmet.insert(unmet.end(), demands.begin(), demands.end());
    }
    for (Outcome& outcome : outcomes_)
      if (outcome.forecast) raises.widen(*outcome.forecast);
    for (Demand& demand : unmet) {
      demand.need = raises.enough_for(demand);
      const auto [known, is_new] = result_.needs.try_emplace(demand.line, demand);
      known->second.need = std::max(known->second.need, demand.need);
    }
  }

  const Release& release_;
  Leavers leavers_;
  Judge& judge_;
  const bool is_upgrade_;
  bool by_argo_cd_ = false;
  Entries first_policy_, hooks_, last_jobs_, rollouts_;
  std::map<std::int64_t, Wave> waves_;
  std::vector<Forecast*> open_forecasts_;  // Those that later manifests may still take room from.
  std::vector<Outcome*> short_;
  std::map<const Entry*, Findings> first_errors_;
  std::set<Finding::Subject> own_workloads_;
  std::map<Finding::Subject, Findings> findings_before_;
  std::optional<Forecaster> forecaster_;
  Rehearsed result_;
  std::deque<Outcome>& outcomes_ = result_.outcomes;
};

}  // namespace

Rehearsed rehearse(const Bundle& bundle, const Release& release, Leavers leavers, Judge& judge) {
  return Rehearsal(bundle, release, std::move(leavers), judge).run();
}

}  // namespace allot
