#include "server/state_source/usage_records.h"

#include <algorithm>

#include "admission/base/text.h"
#include "admission/known_kinds.h"
#include "quota/view/hours_json.h"

namespace allot {
namespace {

// Without its records, a budget has spent at least what the pods that exist have used, and what its status says.
void estimate_hours(UsageCounter& counter, UsageCounter::Entry& entry, bool sees_all_pods) {
  counter.count_from(entry, add_months(counter.now(), -1));
  for (const auto& level : entry.account->levels())
    for (const HoursView& counted : hours_of(*entry.account, *level)) {
      const UsageBook::Unseen reported = reported_hours(*level->quota, counted);
      entry.book.unseen[counted.row] = {std::max(Milli(), reported.spent - counted.spent),
                                        sees_all_pods ? 0 : std::max(Milli(), reported.committed - counted.committed)};
    }
}

}  // namespace

bool list_usage_records(ClusterSession& session, const Interval& period,
                        const std::function<void(const Field&)>& on_item) {
  constexpr std::size_t most_to_name = 24;
  std::vector<std::string> months;
  for (WallTime month = start_of_month(period.from); month < period.until && months.size() <= most_to_name;
       month = add_months(month, 1))
    months.push_back(format_month(month));
  std::string path(usage_records_path);
  if (months.size() <= most_to_name)
    path += "?labelSelector=" + url_escape(std::string(month_label) + " in (" + join(months, ",") + ")");
  // A record that is listed twice replaces itself.
  return session.list(path, false, on_item, [] {});
}

void read_usage_records(ClusterSession& session, const SourceScope& scope, const std::vector<const Quota*>& levels,
                        WallTime now, LoadedSource& loaded) {
  const bool has_budgets =
      std::any_of(levels.begin(), levels.end(), [](const Quota* level) { return !level->division.hours.hard.empty(); });
  const int months_back = std::max(scope.usage_months, has_budgets ? 1 : 0);
  if (months_back == 0 || !scope.on_object || (levels.empty() && !scope.all_namespaces) ||
      !session.serves_group("allot.dev"))
    return;
  std::set<std::string, std::less<>> quotas;
  for (const Quota* level : levels)
    if (level->is_cluster_quota()) quotas.insert(level->name);
  const auto take = [&](const Field& item) {
    if (!scope.all_namespaces && !quotas.contains(item["spec"]["quota"].text())) return;
    scope.on_object({read_bare_object(usage_record_resource, item, {}), item, "allot.dev/v1alpha1", "UsageRecord"});
  };
  if (!list_usage_records(session, {add_months(now, -months_back), add_months(now, 1)}, take) && has_budgets)
    loaded.gaps.emplace_back(
        "You may not list UsageRecords, so the hours that are spent are as a status reports them.");
}

SpentHours::SpentHours(SourceScope wanted) : scope_(std::move(wanted)) {
  scope_.on_object = [this, inner = scope_.on_object](const StoredManifest& stored) {
    if (stored.object.resource == usage_record_resource) records_.add(stored.json);
    if (inner) inner(stored);
  };
}

void SpentHours::give_to(Judge& judge, LoadedSource& loaded) && {
  RecordReader::Result read = std::move(records_).finish();
  for (const std::string& fault : read.faults) loaded.gaps.push_back(fault + ".");
  std::map<std::string, std::vector<UsageMonth>> by_quota;
  for (UsageMonth& month : read.months) by_quota[month.quota].push_back(std::move(month));

  UsageCounter& counter = judge.ledger.usage();
  for (auto& [quota, entry] : counter.entries()) {
    if (entry.account == nullptr) continue;
    // A quota that has no budget may be about to get one.
    if (std::vector<UsageMonth>* months = find_in(by_quota, quota))
      counter.adopt(entry, std::move(*months));
    else if (!entry.account->budget_meters().empty())
      estimate_hours(counter, entry, !loaded.shared_usage_partial && !loaded.applied_as_of.contains(quota));
  }
}

}  // namespace allot
