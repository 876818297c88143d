#include "server/commands/usage/usage.h"

#include <algorithm>

#include "admission/base/text.h"
#include "quota/view/member_usage.h"
#include "server/manifests/paths.h"
#include "server/state_source/usage_records.h"
#include "server/system/clock.h"
#include "server/system/log.h"

namespace allot {
namespace {

// The records, and what AppliedQuotas say for whoever has no record.
struct Gathered {
  RecordReader records;
  std::map<std::string, UsageMonth> applied;  // By quota.

  void add_applied(const Field& object) {
    std::optional<UsageMonth> month = read_member_usage(object);
    if (!month) return;
    const auto [known, is_new] = applied.try_emplace(month->quota, *month);
    if (!is_new && known->second.start == month->start) known->second.rows.merge(month->rows);
  }
};

void gather_from_files(const UsageOptions& options, Gathered& gathered) {
  const auto take = [&](const Manifest& manifest) {
    if (manifest.group() == "allot.dev" && manifest.kind == "UsageRecord") gathered.records.add(manifest.object);
    if (manifest.group() == "allot.dev" && manifest.kind == "AppliedQuota") gathered.add_applied(manifest.object);
  };
  for (const Skipped& skipped : read_manifest_paths(options.source.state, take, options.excluded))
    log::warn("--state: skipped {} ({})", skipped.path, skipped.why);
}

void gather_from_cluster(const UsageOptions& options, const Interval& period, Gathered& gathered) {
  ClusterSession session(options.source);
  if (list_usage_records(session, period, [&](const Field& item) { gathered.records.add(item); })) return;
  const std::string ns = options.query.ns.empty() ? session.current_namespace() : options.query.ns;
  if (!session.list(
          "/apis/allot.dev/v1alpha1/namespaces/" + url_escape(ns) + "/appliedquotas", false,
          [&](const Field& item) { gathered.add_applied(item); }, [] {}))
    throw BadInput("you may list neither UsageRecords nor the AppliedQuotas of namespace " + in_quotes(ns));
}

}  // namespace

int run_usage(const UsageOptions& options) {
  UsageQuery query = options.query;
  query.period = read_period(options.since, options.until, wall_now());
  Gathered gathered;
  try {
    if (options.source.state.empty())
      gather_from_cluster(options, query.period, gathered);
    else
      gather_from_files(options, gathered);
  } catch (const ApiError& error) {
    throw BadInput(error.what());
  }

  RecordReader::Result read = std::move(gathered.records).finish();
  const bool is_tenants = read.months.empty() && !gathered.applied.empty();
  if (is_tenants)
    for (auto& [quota, month] : gathered.applied) read.months.push_back(std::move(month));
  if (is_tenants || !query.ns.empty()) query.by = UsageQuery::By::member;
  UsageReport report = make_report(read.months, std::move(query));
  if (is_tenants)
    report.notes.emplace_back(
        "These figures are from AppliedQuotas, which have only the present month. Others need the right to list "
        "UsageRecords.");
  for (const std::string& fault : read.faults) report.notes.push_back(fault + ". It is left out.");

  using Format = UsageOptions::Format;
  if (options.format == Format::text) print_report(report_as_text(report, wants_colour()));
  if (options.format == Format::json) print_report(report_as_json(report));
  if (options.format == Format::html) print_report(report_as_html(report));
  if (options.format == Format::csv) {
    print_report(report_as_csv(report));
    for (const std::vector<std::string>& notes : {report.say_gaps(), report.notes})
      for (const std::string& note : notes) log::warn("{}", note);
  }
  return 0;
}

}  // namespace allot
