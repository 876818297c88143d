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

}  // namespace allot
