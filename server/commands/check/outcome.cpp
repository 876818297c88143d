#include "server/commands/check/outcome.h"

#include "limits/priority.h"
#include "server/commands/check/admission_defaults.h"

namespace allot {

std::pair<Review, Outcome> try_entry(const Entry& entry, Judge& judge) {
  Submission submission = submit(entry, judge.state);
  Outcome outcome{.entry = &entry, .object = submission.review.object, .errors = std::move(submission.faults)};
  Verdict verdict = judge.judge(submission.review, {.rights = {true}, .thorough = true});
  append(outcome.errors, std::move(verdict.denials));
  outcome.warnings = std::move(verdict.warnings);
  outcome.admitted = outcome.errors.empty() && !entry.is_refused();
  outcome.remark = describe_priority_change(submission.review);
  return {std::move(submission.review), std::move(outcome)};
}

}  // namespace allot
