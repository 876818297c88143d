#include <fmt/core.h>

#include "admission/base/text.h"
#include "admission/json/writer.h"
#include "server/commands/check/output/report.h"
#include "server/https/url.h"

namespace allot {
namespace {

void write_subject(JsonWriter& out, const Report::Subject& subject) {
  out.member("kind", subject.kind);
  out.member("namespace", subject.ns);
  out.member("name", subject.name);
}

void write_quota(JsonWriter& out, const Report::QuotaUsage& quota) {
  using Line = Report::QuotaLine;
  using Amount = std::optional<Quantity>;
  const auto by_key = [&](auto amount_of) {
    std::vector<ResourceList::Entry> entries;
    for (const Line& line : quota.resources)
      if (const Amount amount = amount_of(line)) entries.push_back({line.key, *amount});
    return ResourceList(std::move(entries));
  };
  write_subject(out, quota.subject);
  out.member_unless_empty("bundle", quota.bundle);
  out.member("hard", by_key([](const Line& line) { return *line.hard; }));
  out.member("used", by_key([](const Line& line) { return line.after(); }));
  out.member("free",
             by_key([](const Line& line) { return line.after() ? Amount(free_of(*line.hard, line.used)) : Amount(); }));
  out.member("needed", by_key([](const Line& line) { return line.needed; }));
  out.member_unless_empty(
      "kept", by_key([](const Line& line) { return line.kept.is_positive() ? Amount(line.kept) : Amount(); }));
}

std::string as_uri(const std::string& path) {
  std::vector<std::string> segments = split(path, '/');
  for (std::string& segment : segments)
    if (segment != "." && segment != "..") segment = url_escape(segment);
  return (path.starts_with('/') ? "file:///" : "") + join(segments, "/");
}

// Brackets would make a link, and braces a placeholder.
void write_message(JsonWriter& out, std::string_view text) {
  std::string plain;
  for (const char letter : printable(text))
    plain.append(letter == '[' || letter == ']' ? "\\" : "").append(letter == '{' || letter == '}' ? 2 : 1, letter);
  out.object("message", [&] { out.member("text", plain); });
}

void write_result(JsonWriter& out, const Report::Finding& finding) {
  out.member("ruleId", text_of(finding.rule).id);
  out.member("ruleIndex", static_cast<int>(finding.rule));
  out.member("level", severity_name(finding.severity));
  write_message(out, with_subject(finding));
  out.objects("locations", std::array{finding.line}, [&](std::size_t line) {
    out.object("physicalLocation", [&] {
      out.object("artifactLocation", [&] { out.member("uri", as_uri(finding.file)); });
      out.object("region", [&] { out.member("startLine", line); });
    });
  });
}

void write_run(JsonWriter& out, const Report& report, std::string_view version) {
  out.object("tool", [&] {
    out.object("driver", [&] {
      out.member("name", "allot");
      out.member("version", version);
      out.objects("rules", rule_texts, [&](const RuleText& rule) {
        out.member("id", rule.id);
        out.object("shortDescription", [&] { out.member("text", rule.summary); });
        out.object("fullDescription", [&] { out.member("text", fmt::format("{}.", rule.summary)); });
        out.object("help", [&] {
          out.member("text",
                     fmt::format("{0}. The finding's message has the numbers and the remedy. To accept such findings, "
                                 "pass --ignore {1}, or annotate the object with allot.dev/ignore: {1}.",
                                 rule.summary, rule.id));
        });
      });
    });
  });
  out.objects("invocations", std::array{true}, [&](bool has_run) {
    out.member("executionSuccessful", has_run);
    out.objects("toolExecutionNotifications", closing_notes(report), [&](const std::string& note) {
      out.member("level", "note");
      write_message(out, note);
    });
  });
  out.objects("results", report.findings, [&](const Report::Finding& finding) { write_result(out, finding); });
}

}  // namespace

std::string report_as_json(const Report& report) {
  return json_object(
             [&](JsonWriter& out) {
               out.objects("findings", report.findings, [&](const Report::Finding& finding) {
                 out.member("severity", severity_name(finding.severity));
                 out.member("rule", text_of(finding.rule).id);
                 out.member("file", finding.file);
                 out.member("line", finding.line);
                 out.member_unless_empty("renderedAt", finding.rendered_at);
                 write_subject(out, {finding.kind, finding.subject.ns, finding.subject.name});
                 out.member("message", finding.message);
               });
               out.objects("workloads", report.workloads, [&](const Report::WorkloadUsage& workload) {
                 write_subject(out, workload.subject);
                 out.member_unless_empty("bundle", workload.bundle);
                 out.member("replicas", workload.replicas);
                 out.member("fit", workload.fit);
                 out.member("rollout", workload.rollout);
                 out.member("steady", workload.steady);
                 out.member("peak", workload.peak);
                 if (workload.is_lower_bound) out.member("atLeast", true);
               });
               out.objects("quotas", report.quotas, [&](const Report::QuotaUsage& quota) { write_quota(out, quota); });
               out.objects("notJudged", report.omissions, [&](const Omission& omission) {
                 out.member("file", omission.file);
                 out.member("line", omission.line);
                 write_subject(out, {omission.kind, omission.ns, omission.name});
                 out.member("cause", omission.why.cause);
                 out.member("remedy", omission.why.remedy);
               });
               out.objects("skipped", report.skipped, [&](const Skipped& skipped) {
                 out.member("file", skipped.path);
                 out.member("cause", skipped.why);
               });
               out.values("notes", report.notes);
               out.member("ignored", report.ignored);
             },
             JsonWriter::Layout::indented) +
         "\n";
}

std::string report_as_sarif(const Report& report, std::string_view version) {
  return json_object(
             [&](JsonWriter& out) {
               out.member("$schema",
                          "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json");
               out.member("version", "2.1.0");
               out.array("runs", [&] { out.object([&] { write_run(out, report, version); }); });
             },
             JsonWriter::Layout::indented) +
         "\n";
}

}  // namespace allot
