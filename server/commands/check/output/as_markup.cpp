#include <fmt/core.h>

#include <boost/algorithm/string/replace.hpp>

#include "admission/base/text.h"
#include "server/commands/check/output/report.h"
#include "server/manifests/manifests.h"

namespace allot {
namespace {

std::string with_subject(const Report::Finding& finding) {
  return fmt::format("{}/{}: {}", finding.kind, finding.subject.name, finding.message);
}

// Each of `special` is replaced as `pattern` says, which gets its code.
std::string escaped(std::string_view text, std::string_view special, fmt::format_string<int> pattern) {
  std::string out;
  for (const char letter : printable(text))
    out += special.find(letter) == special.npos ? std::string(1, letter) : fmt::format(pattern, int{letter});
  return out;
}

// XML has no U+FFFE or U+FFFF.
std::string in_xml(std::string_view text) {
  std::string out = escaped(text, "&<>\"'", "&#{};");
  for (const char* illegal : {"\xef\xbf\xbe", "\xef\xbf\xbf"}) boost::algorithm::replace_all(out, illegal, "\uFFFD");
  return out;
}

// Within a code span nothing is markup, a mention or a link. In a table, a bar would still end the cell.
std::string in_code(std::string_view text) {
  std::string out = printable(text);
  boost::algorithm::replace_all(out, "`", "'");
  boost::algorithm::replace_all(out, "|", "\u00A6");
  return out.empty() ? "" : "`" + out + "`";
}

std::string markdown_table(const std::vector<std::string>& heading, const std::vector<std::vector<std::string>>& rows) {
  if (rows.empty()) return "";
  std::string out =
      fmt::format("\n| {} |\n|{}|\n", join(heading, " | "), join(std::vector<std::string>(heading.size(), "---"), "|"));
  for (const std::vector<std::string>& row : rows) out += fmt::format("| {} |\n", join(row, " | "));
  return out;
}

}  // namespace

std::string report_as_github(const Report& report) {
  const auto data = [](std::string_view text) { return escaped(text, "%", "%{:02X}"); };
  std::string out;
  for (const Report::Finding& one : report.findings)
    out += fmt::format("::{} file={},line={},title=allot {}::{}\n", severity_name(one.severity),
                       escaped(one.file, "%:,", "%{:02X}"), one.line, text_of(one.rule).id, data(with_subject(one)));
  for (const std::string& note : closing_notes(report)) out += fmt::format("::notice title=allot::{}\n", data(note));
  return out + say_summary(report) + "\n";
}

// A warning that does not fail the check is a skipped case. The last case passes, and has the notes.
std::string report_as_junit(const Report& report) {
  std::string out = fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
      "  <testsuite name=\"allot\" tests=\"{}\" failures=\"{}\" errors=\"0\" skipped=\"{}\" time=\"0\">\n",
      report.findings.size() + 1, report.failures(), report.findings.size() - report.failures());
  for (const Report::Finding& one : report.findings) {
    const std::string_view id = text_of(one.rule).id;
    const std::string verdict = report.fails(one)
                                    ? fmt::format(R"(<failure type="{0}" message="{1}">{2}: {1}</failure>)", id,
                                                  in_xml(one.message), in_xml(place(one.file, one.line)))
                                    : fmt::format(R"(<skipped message="{}"/>)", in_xml(one.message));
    out += fmt::format("    <testcase classname=\"{}\" name=\"{} {}: {}\" time=\"0\">{}</testcase>\n", in_xml(one.file),
                       in_xml(one.kind), in_xml(qualified_name(one.subject.ns, one.subject.name)), id, verdict);
  }
  out += "    <testcase classname=\"allot\" name=\"summary\" time=\"0\"><system-out>";
  for (const std::string& note : closing_notes(report)) out += in_xml(note) + "\n";
  return out + say_summary(report) + "</system-out></testcase>\n  </testsuite>\n</testsuites>\n";
}

std::string report_as_markdown(const Report& report) {
  std::vector<std::vector<std::string>> findings, workloads, quotas;
  for (const Report::Finding& one : report.findings)
    findings.push_back({std::string(severity_name(one.severity)), in_code(place(one.file, one.line)),
                        in_code(with_subject(one)), std::string(text_of(one.rule).id)});
  for (const auto& [subject, replicas, fit, rollout, steady, peak] : report.workloads)
    workloads.push_back({in_code(subject.kind + " " + qualified_name(subject.ns, subject.name)),
                         fmt::format("{}/{}", fit, replicas), std::string(rollout), main_amounts(steady),
                         main_amounts(peak)});
  for (const auto& [subject, resources] : report.quotas)
    for (const Report::QuotaLine& line : resources) {
      const auto show = [&](const std::optional<Quantity>& amount) {
        return amount ? shown_amount(line.key, *amount, *line.hard) : "-";
      };
      quotas.push_back({in_code(subject.kind + " " + qualified_name(subject.ns, subject.name)), in_code(line.key),
                        show(*line.hard), show(line.before),
                        line.after() == line.before ? show(line.after()) : "**" + show(line.after()) + "**",
                        line.after() ? show(free_of(*line.hard, line.used + line.kept)) : "not counted"});
    }
  std::string notes;
  for (const std::string& note : closing_notes(report)) notes += (notes.empty() ? "\n- " : "- ") + in_code(note) + "\n";
  return "### allot check\n\n" + say_summary(report) + "\n" +
         markdown_table({"Severity", "Where", "Finding", "Rule"}, findings) +
         markdown_table({"Quota", "Resource", "Hard", "Before", "After", "Free"}, quotas) +
         markdown_table({"Workload", "Fit", "Rollout", "Steady requests", "Peak requests"}, workloads) + notes;
}

}  // namespace allot
