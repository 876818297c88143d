#include "server/commands/check/rehearsal.h"

#include <algorithm>

#include "server/commands/check/hook_step.h"
#include "server/commands/check/policy_step.h"

namespace allot {
namespace {

using Entries = std::vector<const Entry*>;

constexpr int max_rounds = 8;

class Rehearsal {
 public:
  Rehearsal(const Bundle& bundle, const Release& release, Judge& judge) : release_(release), judge_(judge) {
    for (const Entry& entry : bundle.entries()) {
      if (entry.replaced_by != nullptr || entry.made_by_workload) continue;
      const auto* workload = as<Workload>(entry.object.get());
      if (workload != nullptr) own_workloads_.insert(Finding::Subject::of(*workload));
      list_for(entry).push_back(&entry);
    }
  }

  Rehearsed run() && {
    find_stuck_before();
    // Helm makes its Secret and runs the first hooks before it applies the chart's own quotas and LimitRanges.
    const auto of_chart = std::stable_partition(policy_.begin(), policy_.end(), [&](const Entry* one) {
      return !release_ || one->helm_template.empty() || one->object->ns.empty();
    });
    apply_policy({policy_.begin(), of_chart}, judge_, outcomes_);
    forecaster_.emplace(judge_.facts);
    if (release_) {
      result_.release_secret = std::make_unique<Entry>(release_.next_secret(judge_.state));
      apply(*result_.release_secret);
    }
    run_hooks_of(Hook::Phase::before);
    apply_policy({of_chart, policy_.end()}, judge_, outcomes_);
    if (release_.stop_leavers(judge_.state, judge_.owners) || !hooks_.empty() || of_chart != policy_.end())
      forecaster_.emplace(judge_.facts);
    apply_the_rest();
    for (Outcome& outcome : outcomes_)
      if (outcome.forecast && !outcome.entry->hook) forecaster_->reassess(*outcome.forecast);
    release_.remove_leavers(judge_.state);
    run_hooks_of(Hook::Phase::after);
    // Jobs give their room back, so nothing else goes short for them.
    for (const Entry* job : jobs_) apply(*job);
    run_hooks_of(Hook::Phase::test);
    drop_stale_warnings();
    add_up_needs();
    return std::move(result_);
  }

 private:
  Entries& list_for(const Entry& entry) {
    if (entry.hook) return hooks_;
    if (is_policy(*entry.object)) return policy_;
    const auto* workload = as<Workload>(entry.object.get());
    if (workload != nullptr && workload->is_batch()) return jobs_;
    if (workload != nullptr && !workload->template_from.empty()) return borrowing_templates_;
    return as<Claim>(entry.object.get()) != nullptr ? claims_ : rest_;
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
    std::erase_if(hooks, [&](const Entry* one) {
      return !one->hook.runs(phase, release_.is_upgrade(), static_cast<bool>(release_));
    });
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
    if (outcome.admitted && !outcome.forecast) judge_.store(review);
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
    for (const Entry* stuck : rollouts_) apply(*stuck);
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
  void apply_the_rest() {
    Entries refused;
    for (const Entries* step : {&claims_, &rest_}) {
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
    for (const Entry* entry : borrowing_templates_) apply(*entry);
    apply_dependents();
    for (Outcome* outcome : short_) forecast_again(*outcome);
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
  Judge& judge_;
  Entries policy_, hooks_, jobs_, claims_, rest_, borrowing_templates_, rollouts_;
  std::vector<Outcome*> short_;
  std::map<const Entry*, Findings> first_errors_;
  std::set<Finding::Subject> own_workloads_;
  std::map<Finding::Subject, Findings> findings_before_;
  std::optional<Forecaster> forecaster_;
  Rehearsed result_;
  std::deque<Outcome>& outcomes_ = result_.outcomes;
};

}  // namespace

Rehearsed rehearse(const Bundle& bundle, const Release& release, Judge& judge) {
  return Rehearsal(bundle, release, judge).run();
}

}  // namespace allot
