#include <fmt/core.h>

#include "admission/base/text.h"
#include "server/commands/check/output/report.h"
#include "server/manifests/manifests.h"
#include "server/system/terminal.h"

namespace allot {
namespace {

std::string finding_lines(const Report& report, bool colour) {
  std::string out;
  for (const Report::Finding& one : report.findings)
    out += fmt::format(
        "{}: {}: {}/{}: {} [{}]\n", place(one.file, one.line),
        styled(severity_name(one.severity), one.severity == Severity::error ? Style::red : Style::yellow, colour),
        printable(one.kind), printable(one.subject.name), printable(one.message), text_of(one.rule).id);
  return out;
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
      const auto show = [&](const Quantity& amount) { return shown_amount(line.key, amount, *line.hard); };
      const bool full = line.after() && line.used.is_positive() && line.used + line.kept >= *line.hard;
      const std::string kept = line.kept.is_positive() ? " (" + show(line.kept) + " kept for floors)" : "";
      table.add({subject.ns.empty() ? "(shared)" : subject.ns, subject.name, line.key, show(*line.hard),
                 line.after() ? show(line.used) : "not counted",
                 line.after() ? show(free_of(*line.hard, line.used)) + kept : ""},
                full ? Style::yellow : Style::plain);
    }
  }
  return table.render();
}

}  // namespace

std::string report_as_text(const Report& report, bool colour) {
  std::string closing;
  for (const std::string& note : closing_notes(report)) closing += fmt::format("note: {}\n", printable(note));
  std::vector<std::string> blocks{finding_lines(report, colour), workload_table(report, colour),
                                  quota_table(report, colour), closing + say_summary(report) + "\n"};
  std::erase(blocks, "");
  return join(blocks, "\n");
}

}  // namespace allot
