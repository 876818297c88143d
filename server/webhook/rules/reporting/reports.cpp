#include "server/webhook/rules/reporting/reports.h"

namespace allot {

Reports::Reports(Judge& judge, const Options& options) : judge_(judge), events_(options.home) {
  judge_.state.observe([this](const ObjectPtr& before, const ObjectPtr& after) { follow(before, after); });
}

void Reports::follow(const ObjectPtr& before, const ObjectPtr& after) {
  if (term_ == 0) return;
  const Object& subject = after ? *after : *before;
  if (!subject.ns.empty() && !(before && after)) active_.insert(subject.ns);
  if (subject.resource == Namespace::resource_name && after) active_.insert(subject.name);
}

void Reports::on_verdict(const Review& review, const Verdict& verdict, WallTime wall) {
  if (verdict.code == 403 || (verdict.allowed() && !verdict.let_pass.empty()))
    refusals_.note(judge_.state, review, verdict, wall);
}

void Reports::tick(std::uint64_t term, Instant now) {
  const bool is_new_term = std::exchange(term_, term) != term;
  if (term == 0) return;
  if (is_new_term) statuses_.begin_term();
  for (const Refusal& refusal : refusals_.take()) {
    statuses_.add_refusal(refusal);
    events_.add_refusal(refusal, now);
    active_.insert(refusal.key.ns);
  }
  for (const std::string& ns : std::exchange(active_, {})) applied_.on_active(ns, now);
}

}  // namespace allot
