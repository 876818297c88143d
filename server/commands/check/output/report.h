#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "admission/values/resource_list.h"
#include "quota/view/quota_view.h"
#include "server/commands/check/input/omission.h"
#include "server/commands/check/input/remark.h"
#include "server/manifests/paths.h"

namespace allot {

// All that a check has to say. Its text is as the user wrote it: the printers escape it.
struct Report {
  struct Subject {
    std::string kind;
    std::string ns;
    std::string name;
  };
  // The subject has the manifest's namespace and shown name.
  struct Finding : Remark {
    std::string kind;  // Empty for a finding about a file.
    std::string file;
    std::string rendered_at;  // file:line of the manifest, if `file` is the Helm template that made it.
  };
  struct WorkloadUsage {
    Subject subject;
    std::int64_t replicas = 0;
    std::int64_t fit = 0;
    std::string_view rollout;
    ResourceList steady;
    ResourceList peak;
    std::vector<std::string> limited_keys;  // Those of `peak` that a quota limits.
    std::string bundle;                     // The folder that was rendered. Empty for plain manifests.
    bool is_lower_bound = false;            // An operator may add to the amounts, so fewer may fit.
  };
  // One with a `hard`.
  struct QuotaLine : LineView {
    std::optional<Quantity> before;  // None for a limit that is new, or a key that is not counted.
    std::optional<Quantity> needed;  // What the whole bundle would use, if that is more than `hard` lets it.

    std::optional<Quantity> after() const { return counting.counted() ? std::optional(used) : std::nullopt; }
  };
  struct QuotaUsage {
    Subject subject;
    std::vector<QuotaLine> resources;
    std::string bundle;
  };

  std::size_t objects = 0;
  std::size_t rendered = 0;  // Folders.
  std::vector<Finding> findings;
  std::vector<WorkloadUsage> workloads;
  std::vector<QuotaUsage> quotas;  // Once all that fits is stored.
  std::vector<std::string> notes;
  std::vector<Omission> omissions;
  std::vector<Skipped> skipped;
  std::optional<std::string> bad_input;  // A file that the user named cannot be read.
  std::size_t ignored = 0;               // Findings that were silenced.
  Severity fail_on = Severity::error;

  std::size_t count(Severity severity) const;
  bool fails(const Finding& finding) const {
    return finding.severity == Severity::error || finding.severity == fail_on;
  }
  std::size_t failures() const;
};

std::string_view severity_name(Severity severity);
// "Checked 3 objects against 1 quota: 1 error, 0 warnings."
std::string say_summary(const Report& report);
// The notes, after what each quota would need.
std::vector<std::string> closing_notes(const Report& report);
// For a table: sizes as people read them.
std::string shown_amount(std::string_view key, const Quantity& amount, const Quantity& like);
// The usual requests, and the other keys that a quota limits.
std::string main_amounts(const ResourceList& usage, const std::vector<std::string>& limited_keys);
// "2/3", or "3/3 at best".
std::string fit_cell(const Report::WorkloadUsage& workload);
// "Kind/name: message", or for a file only the message.
std::string with_subject(const Report::Finding& finding);

// Unless it is `wide`, it tells a repeated warning once, and cuts a long table down to the rows that need attention.
std::string report_as_text(const Report& report, bool colour, bool wide = false);
std::string report_as_json(const Report& report);
std::string report_as_markdown(const Report& report);
std::string report_as_github(const Report& report);
std::string report_as_sarif(const Report& report, std::string_view version);
std::string report_as_junit(const Report& report);

}  // namespace allot
