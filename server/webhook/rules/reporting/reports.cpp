#include "server/webhook/rules/reporting/reports.h"

namespace allot {

Reports::Reports(Judge& judge, const Options& options) : judge_(judge), events_(options.home) {
  if (options.wakes) wakes_.emplace(judge_);
  judge_.state.observe([this](const ObjectPtr& before, const ObjectPtr& after) { follow(before, after); });
}

void Reports::follow(const ObjectPtr& before, const ObjectPtr& after) {
  const Object& subject = after ? *after : *before;
  const bool is_namespace = subject.resource == Namespace::resource_name;
  if (is_namespace && !after) {
    applied_.on_namespace_gone(subject.name);
    team_defaults_.on_namespace_gone(subject.name);
  }
  if (term_ == 0) return;
  if (!subject.ns.empty() && !(before && after)) active_.insert(subject.ns);
  if (subject.resource == LimitRange::resource_name) team_defaults_.on_changed(subject.ns);
  if (is_namespace && after) {
    active_.insert(subject.name);
    team_defaults_.on_changed(subject.name);
  }
}

void Reports::on_verdict(const Review& review, const Verdict& verdict, WallTime wall) {
  if (verdict.code == 403 || (verdict.allowed() && !verdict.let_pass.empty()))
    refusals_.note(judge_.state, review, verdict, wall);
  const bool is_new_pod = review.pod_spec && review.operation == Operation::create && !review.dry_run;
  if (wakes_ && verdict.code == 403 && is_new_pod && verdict.denials.front().rule == Rule::exceeded_quota)
    wakes_->on_refused(review);
}

void Reports::tick(std::uint64_t term, Instant now) {
  const bool is_new_term = std::exchange(term_, term) != term;
  if (wakes_) wakes_->tick(term, now);
  if (term == 0) return;
  if (is_new_term) statuses_.begin_term();
  for (const Refusal& refusal : refusals_.take()) {
    statuses_.add_refusal(refusal);
    events_.add_refusal(refusal, Party::of_namespace(judge_.ledger.totals(), refusal.key.ns).team, now);
    if (wakes_) wakes_->add_refusal(refusal);
    active_.insert(refusal.key.ns);
  }
  for (std::string& ns : held_.look_on(judge_.ledger, now)) active_.insert(std::move(ns));
  for (const std::string& ns : std::exchange(active_, {})) {
    statuses_.on_active(ns);
    applied_.on_active(ns, now);
  }
}

}  // namespace allot
