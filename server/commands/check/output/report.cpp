#include "server/commands/check/output/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "admission/base/text.h"
#include "quota/keys/amount_advice.h"

namespace allot {
namespace {

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace

std::size_t Report::count(Severity severity) const {
  return static_cast<std::size_t>(std::count_if(findings.begin(), findings.end(),
                                                [&](const Finding& finding) { return finding.severity == severity; }));
}

std::size_t Report::failures() const {
  return static_cast<std::size_t>(
      std::count_if(findings.begin(), findings.end(), [&](const Finding& one) { return fails(one); }));
}

std::string_view severity_name(Severity severity) { return severity == Severity::error ? "error" : "warning"; }

std::string say_summary(const Report& report) {
  // A quota has a row for each bundle that it binds.
  std::set<std::string> quotas;
  for (const Report::QuotaUsage& one : report.quotas)
    quotas.insert(one.subject.kind + " " + qualified_name(one.subject.ns, one.subject.name));
  std::string text = "Checked " + counted(report.objects, "object");
  if (report.rendered > 0) text += fmt::format(" ({} rendered)", counted(report.rendered, "folder"));
  text +=
      fmt::format(" against {}: {}, {}", counted(quotas.size(), "quota"),
                  counted(report.count(Severity::error), "error"), counted(report.count(Severity::warning), "warning"));
  if (report.ignored > 0) text += fmt::format(", {} ignored", report.ignored);
  if (!report.omissions.empty()) text += fmt::format(", {} not judged", report.omissions.size());
  return text + ".";
}

std::vector<std::string> closing_notes(const Report& report) {
  std::vector<std::string> notes;
  for (const auto& [subject, resources, bundle] : report.quotas) {
    std::vector<std::string> needs;
    for (const Report::QuotaLine& line : resources)
      if (line.needed) needs.push_back(line.key + "=" + line.needed->to_string());
    if (!needs.empty())
      notes.push_back(fmt::format("For all of {} to fit, {} {} needs {}.", bundle.empty() ? "this" : bundle,
                                  subject.kind, qualified_name(subject.ns, subject.name), join(needs, ", ")));
  }
  notes.insert(notes.end(), report.notes.begin(), report.notes.end());
  return notes;
}

std::string shown_amount(std::string_view key, const Quantity& amount, const Quantity& like) {
  return is_in_bytes(QuotaKey(key).summed_resource()) ? readable_bytes(amount, like) : amount.to_string();
}

// The JSON report has every key.
std::string main_amounts(const ResourceList& usage, const std::vector<std::string>& limited_keys) {
  constexpr std::string_view requests = "requests.";
  std::vector<std::string> keys{"pods", "requests.cpu", "requests.memory", "requests.storage"};
  for (const std::string& key : limited_keys)
    if (std::find(keys.begin(), keys.end(), key) == keys.end()) keys.push_back(key);
  std::vector<std::string> parts;
  for (const std::string& key : keys)
    if (const Quantity* amount = usage.find(key); amount != nullptr && !amount->is_zero())
      parts.push_back(fmt::format("{}={}", key.substr(key.starts_with(requests) ? requests.size() : 0),
                                  shown_amount(key, *amount, *amount)));
  return parts.empty() ? "-" : join(parts, " ");
}

std::string fit_cell(const Report::WorkloadUsage& workload) {
  return fmt::format("{}/{}{}", workload.fit, workload.replicas, workload.is_lower_bound ? " at best" : "");
}

std::string with_subject(const Report::Finding& finding) {
  if (finding.kind.empty()) return finding.message;
  return fmt::format("{}/{}: {}", finding.kind, finding.subject.name, finding.message);
}

}  // namespace allot
