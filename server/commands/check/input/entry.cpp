#include "server/commands/check/input/entry.h"

#include <algorithm>

#include "server/commands/check/input/templates.h"

namespace allot {

bool Entry::is_refused() const {
  return std::any_of(remarks.begin(), remarks.end(), [](const Remark& one) { return one.severity == Severity::error; });
}

void Entry::refuse(Rule rule, std::vector<std::string> faults) {
  for (std::string& fault : faults)
    if (text == Text::final || !has_placeholder(fault)) remarks.push_back({{rule, std::move(fault)}});
}

void Entry::warn(Rule rule, std::string message, std::size_t at_line) {
  remarks.push_back(as_remark(Severity::warning, {rule, std::move(message)}, at_line));
}

}  // namespace allot
