#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "admission/base/text.h"
#include "server/commands/check/output/report.h"
#include "server/manifests/manifests.h"
#include "server/system/terminal.h"

namespace allot {
namespace {

constexpr std::size_t most_names = 10;
constexpr std::size_t most_rows = 100;

std::string finding_lines(const Report& report, bool colour, bool wide) {
  struct Told {
    const Report::Finding* first;
    std::vector<std::string> others;  // The further objects that have the same warning.
  };
  std::vector<Told> told;
  std::map<std::pair<Rule, std::string_view>, std::size_t> warnings;
  for (const Report::Finding& one : report.findings) {
    if (!wide && one.severity == Severity::warning) {
      const auto [earlier, is_new] = warnings.try_emplace({one.rule, one.message}, told.size());
      if (!is_new) {
        Told& same = told[earlier->second];
        const bool is_namesake = one.kind == same.first->kind && one.subject.name == same.first->subject.name;
        same.others.push_back(is_namesake ? place(one.file, one.line) : one.kind + "/" + one.subject.name);
        continue;
      }
    }
    told.push_back({&one});
  }
  std::string out;
  for (const auto& [one, others] : told) {
    const std::string more = others.empty() ? "" : fmt::format(" (Likewise {}.)", join_some(others, most_names));
    out += fmt::format(
        "{}: {}: {} [{}]\n", place(one->file, one->line),
        styled(severity_name(one->severity), one->severity == Severity::error ? Style::red : Style::yellow, colour),
        printable(with_subject(*one) + more), text_of(one->rule).id);
  }
  return out;
}

struct TableRow {
  std::string bundle;
  std::vector<std::string> cells;
  Style style;  // Plain unless it needs attention.
};

std::string table_of(std::vector<std::string> heading, std::vector<TableRow> rows, bool colour, bool wide) {
  const std::size_t all = rows.size();
  if (!wide && all > most_rows) std::erase_if(rows, [](const TableRow& row) { return row.style == Style::plain; });
  if (!wide && rows.size() > most_rows) rows.resize(most_rows);
  const bool has_bundles =
      std::any_of(rows.begin(), rows.end(), [](const TableRow& row) { return !row.bundle.empty(); });
  const std::string what = lower_case(heading.at(1));
  if (has_bundles) heading.insert(heading.begin(), "FOLDER");
  Table table(std::move(heading), colour);
  for (TableRow& row : rows) {
    if (has_bundles) row.cells.insert(row.cells.begin(), row.bundle.empty() ? "-" : row.bundle);
    table.add(std::move(row.cells), row.style);
  }
  if (rows.size() == all) return table.render();
  if (rows.empty())
    return fmt::format("None of the {} rows of the {} table needs attention. -o wide shows them.\n", all, what);
  return table.render() +
         fmt::format("{} of {} rows of the {} table are left out. -o wide shows all.\n", all - rows.size(), all, what);
}

std::string workload_table(const Report& report, bool colour, bool wide) {
  std::vector<TableRow> rows;
  bool has_limits = false;
  for (const Report::WorkloadUsage& one : report.workloads) {
    rows.push_back({one.bundle,
                    {one.subject.ns, one.subject.kind + "/" + one.subject.name, fit_cell(one), std::string(one.rollout),
                     main_amounts(one.steady, one.limited_keys), main_amounts(one.peak, one.limited_keys)},
                    one.fit < one.replicas || one.rollout == "stuck" ? Style::red : Style::plain});
    for (const std::string& key : one.limited_keys) has_limits = has_limits || key.starts_with("limits.");
  }
  return table_of({"NAMESPACE", "WORKLOAD", "FIT", "ROLLOUT", has_limits ? "STEADY" : "STEADY REQUESTS",
                   has_limits ? "PEAK" : "PEAK REQUESTS"},
                  std::move(rows), colour, wide);
}

std::string quota_table(const Report& report, bool colour, bool wide) {
  std::vector<TableRow> rows;
  for (const auto& [subject, resources, bundle] : report.quotas) {
    for (const Report::QuotaLine& line : resources) {
      const auto show = [&](const Quantity& amount) { return shown_amount(line.key, amount, *line.hard); };
      const bool full = line.after() && line.used.is_positive() && line.held() + line.reserve >= *line.hard;
      std::string kept;
      for (const auto& [amount, purpose] : {std::pair(line.kept, "floors"), std::pair(line.awaited, "groups"),
                                            std::pair(line.reserve - line.reserve_in_use(), "replacements")})
        if (amount.is_positive()) kept += fmt::format(" ({} kept for {})", show(amount), purpose);
      rows.push_back({bundle,
                      {subject.ns.empty() ? "(shared)" : subject.ns, subject.name, line.key, show(*line.hard),
                       line.after() ? show(line.used) : "not counted",
                       line.after() ? show(free_of(*line.hard, line.used)) + kept : ""},
                      full || line.needed ? Style::yellow : Style::plain});
    }
  }
  return table_of({"NAMESPACE", "QUOTA", "RESOURCE", "HARD", "USED", "FREE"}, std::move(rows), colour, wide);
}

}  // namespace

std::string report_as_text(const Report& report, bool colour, bool wide) {
  std::string closing;
  for (const std::string& note : closing_notes(report)) closing += fmt::format("note: {}\n", printable(note));
  std::vector<std::string> blocks{finding_lines(report, colour, wide), workload_table(report, colour, wide),
                                  quota_table(report, colour, wide), closing + say_summary(report) + "\n"};
  std::erase(blocks, "");
  return join(blocks, "\n");
}

}  // namespace allot
