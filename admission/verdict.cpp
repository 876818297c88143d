#include "admission/verdict.h"

#include <iterator>

namespace allot {

Findings findings(Rule rule, std::vector<std::string> messages, const Finding::Subject& subject) {
  Findings all;
  for (std::string& message : messages) all.push_back({rule, std::move(message), subject});
  return all;
}

std::vector<std::string> texts(const Findings& all) {
  std::vector<std::string> lines;
  for (const Finding& finding : all) lines.push_back(finding.text());
  return lines;
}

void append(Findings& to, Findings from) {
  to.insert(to.end(), std::make_move_iterator(from.begin()), std::make_move_iterator(from.end()));
}

std::vector<std::string> Verdict::told() const {
  std::vector<std::string> lines;
  for (const Finding& finding : let_pass)
    if (finding.mode == Mode::warn) lines.push_back(finding.text() + " (warn mode: nothing was refused)");
  for (const Finding& finding : warnings) lines.push_back(finding.text());
  return lines;
}

std::vector<std::string> Verdict::audited() const {
  std::vector<std::string> lines;
  for (const Finding& finding : let_pass)
    if (finding.mode == Mode::audit) lines.push_back(finding.text());
  return lines;
}

}  // namespace allot
