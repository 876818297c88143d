#include "server/commands/check/summary.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "admission/base/text.h"

namespace allot {
namespace {

constexpr std::size_t most_named = 10;

// A few are named. Many objects are counted by kind, the most frequent first.
std::string name_omissions(const std::vector<const Omission*>& omissions) {
  constexpr std::size_t few = 5;
  std::vector<std::string> names;
  if (omissions.size() <= few || omissions.front()->kind.empty()) {
    for (const Omission* one : omissions) names.push_back(one->kind.empty() ? one->file : one->kind + "/" + one->name);
    return join_some(std::move(names), few);
  }
  std::map<std::string_view, std::size_t> counts;
  for (const Omission* one : omissions) ++counts[one->kind];
  std::vector<std::pair<std::string_view, std::size_t>> kinds(counts.begin(), counts.end());
  std::stable_sort(kinds.begin(), kinds.end(), [](const auto& a, const auto& b) { return a.second > b.second; });
  for (const auto& [kind, count] : kinds) names.push_back(fmt::format("{} ({})", kind, count));
  return join_some(std::move(names), 2 * most_named);
}

}  // namespace

void Summary::add_finding(Report::Finding finding, const std::set<Rule>& ignored) {
  if (options_.ignored.contains(finding.rule) || ignored.contains(finding.rule))
    ++report.ignored;
  else
    report.findings.push_back(std::move(finding));
}

void Summary::add_omission(Omission omission, const std::set<Rule>& ignored) {
  if (options_.strict) {
    const auto& [cause, remedy] = omission.why;
    const Finding finding{Rule::not_judged,
                          fmt::format("not judged, since {}.{}{}", cause, remedy.empty() ? "" : " ", remedy),
                          {.ns = omission.ns, .name = omission.name}};
    add_finding({{finding, omission.line}, omission.kind, omission.file}, ignored);
  }
  report.omissions.push_back(std::move(omission));
}

void Summary::add_to_note(std::string before, const std::string& name, std::string after) {
  auto note = std::find_if(list_notes_.begin(), list_notes_.end(),
                           [&](const ListNote& one) { return one.before == before && one.after == after; });
  if (note == list_notes_.end()) note = list_notes_.insert(note, {std::move(before), std::move(after)});
  note->names.insert(name);
}

Report Summary::finish(const Inputs& inputs) && {
  for (const auto& [file, line, cause] : inputs.unreadable) add_finding({{{Rule::unreadable, cause}, line}, "", file});
  // Silencing the error does not make the file judged.
  if (options_.ignored.contains(Rule::unreadable))
    for (const auto& [file, line, cause] : inputs.unreadable) add_omission({{"the file cannot be read"}, file, line});
  for (const Omission& omission : inputs.omissions) add_omission(omission);
  report.skipped = inputs.skipped;
  report.bad_input = inputs.named_fault;

  std::vector<std::string>& notes = report.notes;
  for (const auto& [before, after, names] : list_notes_)
    notes.push_back(before + join_some({names.begin(), names.end()}, most_named).append(after));
  if (!options_.source.is_given() && report.quotas.empty() && !list_notes_.empty())
    notes.emplace_back(
        "Add --live to check against the cluster of your current context, or --state to check against files.");
  for (std::string& sentence : say_omissions(report.omissions)) notes.push_back(std::move(sentence));
  for (std::string& sentence : say_skipped(report.skipped)) notes.push_back(std::move(sentence));
  return std::move(report);
}

std::vector<std::string> say_skipped(const std::vector<Skipped>& skipped) {
  std::map<std::string, std::vector<std::string>> by_cause;
  for (const Skipped& one : skipped) by_cause[one.why].push_back(one.path);
  std::vector<std::string> sentences;
  sentences.reserve(by_cause.size());
  for (const auto& [why, paths] : by_cause)
    sentences.push_back(fmt::format("Skipped {} ({}).", join_some(paths, most_named), why));
  return sentences;
}

std::vector<std::string> say_omissions(const std::vector<Omission>& omissions) {
  std::map<std::string_view, std::vector<const Omission*>> by_cause;
  for (const Omission& one : omissions) by_cause[one.why.cause].push_back(&one);
  std::vector<std::string> sentences;
  for (const auto& [cause, all] : by_cause) {
    const Omission& first = *all.front();
    const bool remedies_differ =
        std::any_of(all.begin(), all.end(), [&](const Omission* one) { return one->why.remedy != first.why.remedy; });
    std::string sentence = fmt::format("Not judged, since {}: {}.", cause, name_omissions(all));
    const std::string& remedy = first.why.remedy;
    if (remedies_differ && !remedy.empty())
      sentence += fmt::format(" For {}, {}{}", first.kind.empty() ? "the first" : first.kind + "/" + first.name,
                              lower_case(remedy.substr(0, 1)), remedy.substr(1));
    else if (!remedy.empty())
      sentence += " " + remedy;
    sentences.push_back(std::move(sentence));
  }
  return sentences;
}

}  // namespace allot
