#include "server/check/report.h"

#include <fmt/core.h>

#include <algorithm>

#include "admission/base/text.h"
#include "admission/json/parser.h"
#include "admission/json/writer.h"
#include "quota/totals.h"
#include "server/manifests/manifests.h"
#include "server/system/terminal.h"

namespace allot {
namespace {

std::string_view severity_name(Severity severity) { return severity == Severity::error ? "error" : "warning"; }

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string finding_lines(const Report& report, bool colour) {
  std::string out;
  for (const auto& [severity, file, line, subject, message] : report.findings)
    out +=
        fmt::format("{}: {}: {}/{}: {}\n", place(file, line),
                    styled(severity_name(severity), severity == Severity::error ? Style::red : Style::yellow, colour),
                    printable(subject.kind), printable(subject.name), printable(message));
  return out;
}

// The JSON report has every key.
std::string main_amounts(const ResourceList& usage) {
  std::vector<std::string> parts;
  for (const std::string_view key : {"pods", "requests.cpu", "requests.memory", "requests.storage"})
    if (const Quantity* amount = usage.find(key); amount != nullptr && !amount->is_zero())
      parts.push_back(fmt::format("{}={}", key.substr(key.find('.') + 1), amount->to_string()));
  return parts.empty() ? "-" : join(parts, " ");
}

std::string workload_table(const Report& report, bool colour) {
  Table table({"NAMESPACE", "WORKLOAD", "FIT", "ROLLOUT", "STEADY REQUESTS", "PEAK REQUESTS"}, colour);
  for (const auto& [subject, replicas, fit, rollout, steady, peak] : report.workloads)
    table.add({subject.ns, subject.kind + "/" + subject.name, fmt::format("{}/{}", fit, replicas), std::string(rollout),
               main_amounts(steady), main_amounts(peak)},
              fit < replicas || rollout == "stuck" ? Style::red : Style::plain);
  return table.render();
}

std::string quota_table(const Report& report, bool colour) {
  Table table({"NAMESPACE", "QUOTA", "RESOURCE", "HARD", "USED", "FREE"}, colour);
  for (const auto& [subject, resources] : report.quotas) {
    for (const Report::QuotaLine& line : resources) {
      const bool full = line.used && line.used->is_positive() && *line.used >= line.hard;
      table.add({subject.ns.empty() ? "(shared)" : subject.ns, subject.name, line.name, line.hard.to_string(),
                 line.used ? line.used->to_string() : "not counted",
                 line.used ? free_of(line.hard, *line.used).to_string() : ""},
                full ? Style::yellow : Style::plain);
    }
  }
  return table.render();
}

std::string closing_lines(const Report& report) {
  std::string out;
  for (const auto& [subject, resources] : report.quotas) {
    std::vector<std::string> needs;
    for (const Report::QuotaLine& line : resources)
      if (line.needed) needs.push_back(line.name + "=" + line.needed->to_string());
    if (needs.empty()) continue;
    const std::string name = qualified_name(subject.ns, subject.name);
    out += fmt::format("note: For all of this to fit, {} {} needs {}.\n", subject.kind, printable(name),
                       printable(join(needs, ", ")));
  }
  for (const std::string& note : report.notes) out += fmt::format("note: {}\n", printable(note));
  return out + fmt::format("Checked {} against {}: {}, {}.\n", counted(report.objects, "object"),
                           counted(report.quotas.size(), "quota"), counted(report.count(Severity::error), "error"),
                           counted(report.count(Severity::warning), "warning"));
}

std::string subject_members(const Report::Subject& subject) {
  return fmt::format(R"("kind": {}, "namespace": {}, "name": {})", json_string(subject.kind), json_string(subject.ns),
                     json_string(subject.name));
}

std::string amounts_as_json(const ResourceList& amounts) {
  std::vector<std::string> members;
  for (const auto& [name, amount] : amounts)
    members.push_back(json_string(name) + ": " + json_string(amount.to_string()));
  return "{" + join(members, ", ") + "}";
}

std::string as_json(const std::string& note) { return json_string(note); }

std::string as_json(const Report::Finding& finding) {
  return fmt::format(R"({{"severity": "{}", "file": {}, "line": {}, {}, "message": {}}})",
                     severity_name(finding.severity), json_string(finding.file), finding.line,
                     subject_members(finding.subject), json_string(finding.message));
}

std::string as_json(const Report::WorkloadUsage& workload) {
  return fmt::format(R"({{{}, "replicas": {}, "fit": {}, "rollout": "{}", "steady": {}, "peak": {}}})",
                     subject_members(workload.subject), workload.replicas, workload.fit, workload.rollout,
                     amounts_as_json(workload.steady), amounts_as_json(workload.peak));
}

std::string as_json(const Report::QuotaUsage& quota) {
  std::vector<ResourceList::Entry> hard, used, free, needed;
  for (const Report::QuotaLine& line : quota.resources) {
    hard.push_back({line.name, line.hard});
    if (!line.used) continue;
    used.push_back({line.name, *line.used});
    free.push_back({line.name, free_of(line.hard, *line.used)});
    if (line.needed) needed.push_back({line.name, *line.needed});
  }
  return fmt::format(R"({{{}, "hard": {}, "used": {}, "free": {}, "needed": {}}})", subject_members(quota.subject),
                     amounts_as_json(ResourceList(hard)), amounts_as_json(ResourceList(used)),
                     amounts_as_json(ResourceList(free)), amounts_as_json(ResourceList(needed)));
}

// One item a line, for grep and diff.
template <class Item>
std::string list_as_json(const std::vector<Item>& items) {
  std::string out;
  for (const Item& item : items) out.append(out.empty() ? "[\n    " : ",\n    ").append(as_json(item));
  return out.empty() ? "[]" : out + "\n  ]";
}

}  // namespace

std::size_t Report::count(Severity severity) const {
  return static_cast<std::size_t>(std::count_if(findings.begin(), findings.end(),
                                                [&](const Finding& finding) { return finding.severity == severity; }));
}

std::string report_as_text(const Report& report, bool colour) {
  std::vector<std::string> blocks{finding_lines(report, colour), workload_table(report, colour),
                                  quota_table(report, colour), closing_lines(report)};
  std::erase(blocks, "");
  return join(blocks, "\n");
}

std::string report_as_json(const Report& report) {
  return fmt::format("{{\n  \"findings\": {},\n  \"workloads\": {},\n  \"quotas\": {},\n  \"notes\": {}\n}}\n",
                     list_as_json(report.findings), list_as_json(report.workloads), list_as_json(report.quotas),
                     list_as_json(report.notes));
}

}  // namespace allot
