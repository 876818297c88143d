#include "admission/chain.h"

#include <iterator>

namespace allot {
namespace {

void append(std::vector<std::string>& to, std::vector<std::string>& from) {
  to.insert(to.end(), std::make_move_iterator(from.begin()), std::make_move_iterator(from.end()));
}

// Adds one handler's answer to the outcome, and says whether the chain goes on.
bool absorb(std::string_view handler, Verdict answer, Mode mode, Verdict& outcome) {
  if (answer.allowed() && answer.warnings.empty()) return true;
  append(outcome.warnings, answer.warnings);
  if (answer.allowed()) {
    if (outcome.handler.empty()) outcome.handler = handler;
    return true;
  }
  if (mode == Mode::enforce || answer.action == Verdict::Action::authorize) {
    answer.warnings = std::move(outcome.warnings);
    answer.handler = handler;
    outcome = std::move(answer);
    return false;
  }
  if (!outcome.softened && outcome.audited.empty()) outcome.handler = handler;
  outcome.softened = mode == Mode::warn;
  append(outcome.softened ? outcome.warnings : outcome.audited, answer.denials);
  return true;
}

}  // namespace

std::optional<Mode> parse_mode(std::string_view text) {
  if (text == "enforce") return Mode::enforce;
  if (text == "warn") return Mode::warn;
  if (text == "audit") return Mode::audit;
  return std::nullopt;
}

Mode mode_of(const State& state, std::string_view ns, Mode otherwise) {
  const auto label = find_label(state.namespace_labels(ns), mode_label);
  return label ? parse_mode(*label).value_or(otherwise) : otherwise;
}

Verdict run_chain(const std::vector<Handler>& handlers, const Review& review, const Context& context) {
  Verdict outcome;
  if (review.fault) {
    if (review.is_write()) absorb("input", Verdict::deny({*review.fault}, 400, "BadRequest"), context.mode, outcome);
    return outcome;
  }
  for (const Handler& handler : handlers)
    if (!absorb(handler.name, handler.judge(review, context), context.mode, outcome)) break;
  return outcome;
}

}  // namespace allot
