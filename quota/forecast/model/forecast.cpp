#include "quota/forecast/model/forecast.h"

#include <algorithm>

namespace allot {

bool Forecast::has(Rule rule) const {
  return std::any_of(findings.begin(), findings.end(), [&](const Finding& one) { return one.rule == rule; });
}

bool Forecast::has_error() const {
  return std::any_of(findings.begin(), findings.end(),
                     [](const Finding& one) { return one.severity == Severity::error; });
}

void leave_out_findings(Findings& findings, Audience audience, const Findings& before) {
  std::erase_if(findings, [&](const Finding& finding) {
    // A slow rollout ends by itself within seconds, and only `check` has notes in which to state an assumption.
    if (finding.rule == Rule::assumption || finding.rule == Rule::rollout_slow) return audience != Audience::check;
    return std::any_of(before.begin(), before.end(), [&](const Finding& earlier) {
      return (finding.rule == Rule::next_rollout && earlier.rule == Rule::next_rollout) ||
             (audience == Audience::writer && earlier.message == finding.message);
    });
  });
}

}  // namespace allot
