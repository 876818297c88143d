#pragma once

#include <fmt/core.h>

#include <catch2/catch.hpp>

#include "admission/base/text.h"
#include "scratch_folder.h"
#include "server/commands/check/check.h"

namespace allot::checking {

using Lines = std::vector<std::string>;

inline Report check(const std::string& stored, const std::string& manifests, CheckOptions options = {}) {
  const ScratchFolder folder;
  options.source.state = {folder.write("state", stored)};
  options.paths = {folder.write("app", manifests)};
  Report report = check_manifests(options, *parse_timestamp("2030-01-01T00:00:00Z"));
  for (Report::Finding& finding : report.findings) finding.file = "app";
  return report;
}

// "name: rule" for each finding of that severity.
inline Lines rules(const Report& report, Severity severity = Severity::error) {
  Lines lines;
  for (const Report::Finding& finding : report.findings)
    if (finding.severity == severity)
      lines.push_back(fmt::format("{}: {}", finding.subject.name, text_of(finding.rule).id));
  return lines;
}

inline Lines findings(const Report& report, Severity severity = Severity::error) {
  Lines lines;
  for (const Report::Finding& finding : report.findings)
    if (finding.severity == severity) lines.push_back(finding.subject.name + ": " + finding.message);
  return lines;
}

inline std::string used(const Report& report) {
  Lines amounts;
  for (const auto& quota : report.quotas)
    for (const auto& line : quota.resources) amounts.push_back(line.key + "=" + line.after().value().to_string());
  return join(amounts, ",");
}

inline std::string object(std::string_view api_version, std::string_view kind, std::string_view name,
                          std::string_view rest) {
  return fmt::format("---\n{{apiVersion: {}, kind: {}, metadata: {{name: {}}}, {}}}\n", api_version, kind, name, rest);
}

inline std::string quota(const std::string& hard, const std::string& more = "") {
  return object("v1", "ResourceQuota", "q", "spec: {hard: {" + hard + "}, " + more + "}");
}

inline std::string containers(const std::string& cpu) {
  return "containers: [{name: c, image: i, resources: {requests: {cpu: " + cpu + "}}}]";
}

inline std::string pod(const std::string& name, const std::string& cpu, const std::string& more = "") {
  return object("v1", "Pod", name, "spec: {" + containers(cpu) + "}, " + more);
}

inline std::string deployment(const std::string& name, int replicas, const std::string& spec = containers("1")) {
  return object("apps/v1", "Deployment", name,
                fmt::format("spec: {{replicas: {}, template: {{spec: {{{}}}}}}}", replicas, spec));
}

inline std::string claim(const std::string& name, const std::string& size, const std::string& more = "") {
  return object("v1", "PersistentVolumeClaim", name,
                "spec: {resources: {requests: {storage: " + size + "}}, " + more + "}");
}

inline std::string job(const std::string& name, const std::string& cpu) {
  return object("batch/v1", "Job", name, "spec: {template: {spec: {restartPolicy: Never, " + containers(cpu) + "}}}");
}

// Adds `entries` to the metadata of one manifest, under `map`.
inline std::string with(std::string_view map, std::string_view entries, std::string manifest) {
  constexpr std::string_view metadata = "metadata: {";
  return manifest.insert(manifest.find(metadata) + metadata.size(), fmt::format("{}: {{{}}}, ", map, entries));
}

}  // namespace allot::checking
