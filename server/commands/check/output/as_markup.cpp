#include <fmt/core.h>

#include <boost/algorithm/string/replace.hpp>
#include <map>

#include "admission/base/text.h"
#include "server/commands/check/output/report.h"
#include "server/manifests/manifests.h"

namespace allot {
namespace {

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
  std::map<std::string, int> times_named;
  for (const Report::Finding& one : report.findings) {
    const std::string_view id = text_of(one.rule).id;
    const std::string verdict = report.fails(one)
                                    ? fmt::format(R"(<failure type="{0}" message="{1}">{2}: {1}</failure>)", id,
                                                  in_xml(one.message), in_xml(place(one.file, one.line)))
                                    : fmt::format(R"(<skipped message="{}"/>)", in_xml(one.message));
    std::string name = one.kind.empty() ? one.file : one.kind + " " + qualified_name(one.subject.ns, one.subject.name);
    name = in_xml(fmt::format("{}: {}", name, id));
    // GitLab keeps only one case of each name.
    if (const int seen = ++times_named[name]; seen > 1) name += fmt::format(" ({})", seen);
    out += fmt::format("    <testcase classname=\"{}\" name=\"{}\" time=\"0\">{}</testcase>\n", in_xml(one.file), name,
                       verdict);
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
  const auto title = [](const Report::Subject& subject, const std::string& bundle) {
    return in_code(subject.kind + " " + qualified_name(subject.ns, subject.name)) +
           (bundle.empty() ? "" : " in " + in_code(bundle));
  };
  for (const Report::WorkloadUsage& one : report.workloads)
    workloads.push_back({title(one.subject, one.bundle), fit_cell(one), std::string(one.rollout),
                         in_code(main_amounts(one.steady, one.limited_keys)),
                         in_code(main_amounts(one.peak, one.limited_keys))});
  for (const auto& [subject, resources, bundle] : report.quotas)
    for (const Report::QuotaLine& line : resources) {
      const auto show = [&](const std::optional<Quantity>& amount) {
        return amount ? shown_amount(line.key, *amount, *line.hard) : "-";
      };
      quotas.push_back({title(subject, bundle), in_code(line.key), show(*line.hard), show(line.before),
                        line.after() == line.before ? show(line.after()) : "**" + show(line.after()) + "**",
                        line.after() ? show(free_of(*line.hard, line.held() + line.reserve - line.reserve_in_use()))
                                     : "not counted"});
    }
  std::string notes;
  for (const std::string& note : closing_notes(report)) notes += (notes.empty() ? "\n- " : "- ") + in_code(note) + "\n";
  return "### allot check\n\n" + say_summary(report) + "\n" +
         markdown_table({"Severity", "Where", "Finding", "Rule"}, findings) +
         markdown_table({"Quota", "Resource", "Hard", "Before", "After", "Free"}, quotas) +
         markdown_table({"Workload", "Fit", "Rollout", "Steady", "Peak"}, workloads) + notes;
}

}  // namespace allot
