// The report for programs: CSV and JSON, with the same rows.

#include <fmt/core.h>

#include "admission/base/text.h"
#include "admission/json/writer.h"
#include "quota/usage/record.h"
#include "server/commands/usage/report.h"

namespace allot {
namespace {

// To a millionth, which is a few milliseconds.
std::string plain_hours(Milli seconds) {
  std::string text = fmt::format("{:.6f}", seconds / milli_seconds_per_hour);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

// A spreadsheet runs a cell that starts like a formula, and shows it as text after an apostrophe.
std::string csv_cell(std::string_view raw) {
  std::string text = printable(raw);
  const std::size_t first = text.find_first_not_of(' ');
  if (first != std::string::npos && std::string_view("=+-@").find(text[first]) != std::string_view::npos)
    text.insert(0, "'");
  if (text.find_first_of(",;\"") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

}  // namespace

std::string report_as_csv(const UsageReport& report) {
  std::string text = "from,to,quota,share,namespace,resource,hours,peak,hard\n";
  for (const UsageReport::Row& row : report.rows)
    text += join({format_timestamp(row.counted.from), format_timestamp(row.counted.until), csv_cell(row.quota),
                  csv_cell(row.share), csv_cell(row.ns), csv_cell(row.resource), plain_hours(row.total.seconds),
                  milli_text(row.total.peak), row.hard ? milli_text(*row.hard) : ""},
                 ",") +
            "\n";
  return text;
}

std::string report_as_json(const UsageReport& report) {
  const auto write = [&](JsonWriter& out) {
    out.objects("rows", report.rows, [&](const UsageReport::Row& row) {
      out.member("from", format_timestamp(row.counted.from));
      out.member("to", format_timestamp(row.counted.until));
      out.member("quota", row.quota);
      out.member("share", row.share);
      out.member("namespace", row.ns);
      out.member("resource", row.resource);
      out.key("hours").raw(plain_hours(row.total.seconds));
      out.key("peak").raw(milli_text(row.total.peak));
      out.key("hard").raw(row.hard ? milli_text(*row.hard) : "null");
    });
    out.objects("gaps", report.gaps, [&](const UsageReport::Gap& gap) {
      out.member("quota", gap.quota);
      out.member("from", format_timestamp(gap.time.from));
      out.member("to", format_timestamp(gap.time.until));
    });
    out.values("notes", report.notes);
  };
  return json_object(write, JsonWriter::Layout::indented) + "\n";
}

}  // namespace allot
