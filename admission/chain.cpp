#include "admission/chain.h"

#include <algorithm>

namespace allot {
namespace {

// A quota's own mode can soften its denials, never harden them.
void soften(Verdict& answer, Mode mode) {
  if (answer.action == Verdict::Action::authorize) return;
  const auto soft = std::stable_partition(answer.denials.begin(), answer.denials.end(), [&](const Finding& denial) {
    return std::max(mode, denial.mode) == Mode::enforce;
  });
  answer.let_pass.insert(answer.let_pass.end(), soft, answer.denials.end());
  answer.denials.erase(soft, answer.denials.end());
  for (Finding& passed : answer.let_pass) passed.mode = std::max(mode, passed.mode);
  if (answer.denials.empty()) answer.action = Verdict::Action::allow;
}

// Audit mode is silent to tenants. Whoever writes policy is none.
void silence(Verdict& answer, const Review& review, Mode mode) {
  if (review.is_policy()) return;
  std::erase_if(answer.warnings, [&](const Finding& warning) { return std::max(mode, warning.mode) == Mode::audit; });
}

}  // namespace

Mode mode_of(const State& state, std::string_view ns, Mode otherwise) {
  const auto label = find_label(state.namespace_labels(ns), mode_label);
  return label ? parse_mode(*label).value_or(otherwise) : otherwise;
}

void run_chain(std::span<const Handler> handlers, const Review& review, Context& context, Verdict& outcome) {
  for (const Handler& handler : handlers) {
    if (!outcome.allowed() && !context.thorough) return;
    Verdict answer = handler.judge(review, context);
    context.must_reserve = context.must_reserve || answer.must_reserve;
    if (answer.allowed() && answer.warnings.empty() && answer.let_pass.empty()) continue;
    if (!context.thorough) {
      soften(answer, context.mode);
      silence(answer, review, context.mode);
    }

    const bool objects = !answer.allowed() || (!answer.let_pass.empty() && outcome.let_pass.empty());
    if (objects || (outcome.handler.empty() && !answer.warnings.empty())) outcome.handler = handler.name;
    if (outcome.allowed() && !answer.allowed()) {
      outcome.action = answer.action;
      outcome.code = answer.code;
      outcome.reason = answer.reason;
      outcome.question = std::move(answer.question);
    }
    append(outcome.denials, std::move(answer.denials));
    append(outcome.warnings, std::move(answer.warnings));
    append(outcome.let_pass, std::move(answer.let_pass));
  }
}

}  // namespace allot
