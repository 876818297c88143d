#include "server/commands/check/input/applying.h"

#include "admission/json/parser.h"
#include "admission/kinds/workloads/autoscaler.h"
#include "admission/known_kinds.h"
#include "limits/pod_rules.h"
#include "server/commands/check/input/api_rules.h"
#include "server/commands/check/input/change_rules.h"
#include "server/manifests/apply_merge.h"
#include "server/manifests/kind_names.h"

namespace allot {
namespace {

// The ClusterQuota is stored all the same.
void warn_of_invalid_defaults(Entry& entry, const Quota& quota) {
  LimitRange range;
  range.items = quota.division.limits;
  for (const std::string& fault : limit_range_faults(range))
    entry.warn(Rule::no_effect, "spec.limits has no effect, since the API server refuses such a LimitRange: " + fault);
}

void check_validity(Entry& entry, const Field& manifest, const Field& applied) {
  const Object* object = entry.object.get();
  if (object->resource == Quota::resource_name) entry.refuse(Rule::invalid, resource_quota_faults(manifest["spec"]));
  if (const auto* range = as<LimitRange>(object)) entry.refuse(Rule::invalid, limit_range_faults(*range));
  if (const auto* quota = as<Quota>(object)) warn_of_invalid_defaults(entry, *quota);
  if (const auto* claim = as<Claim>(object); claim != nullptr && !claim->requests.find("storage")->is_positive())
    entry.refuse(Rule::invalid, {"its request for storage must be greater than zero"});
  if (object->resource == Autoscaler::resource_name) entry.refuse(Rule::invalid, autoscaler_faults(applied["spec"]));
  // Only Kubernetes' own kinds have their templates validated when they are written.
  if (const auto* workload = as<Workload>(object); workload != nullptr && workload->pod_template && !workload->custom) {
    entry.refuse(Rule::invalid, resource_faults(workload->pod_template->spec));
    if (built_in_kind(entry.group, entry.kind) && entry.group.find('.') == std::string::npos)
      entry.refuse(Rule::invalid, workload_faults(*workload, manifest, applied));
  }
}

}  // namespace

void check_new_object(Entry& entry, const Field& manifest, KubeVersion version) {
  const std::string& name = entry.shown_name;
  if (entry.object->resource == "services" && name.find_first_of("0123456789") == 0 &&
      !version.has(Behaviour::service_name_may_start_with_digit))
    entry.refuse(Rule::invalid,
                 {"in Kubernetes " + version.text() + " the name of a Service must start with a letter"});
  check_validity(entry, manifest, manifest);
}

void apply_over_stored(Entry& entry, const Field& manifest, const StoredVersion& stored, const ReadOptions& options) {
  const bool is_custom = !built_in_kind(entry.group, entry.kind) || entry.group.find('.') != std::string::npos;
  const std::optional<std::string> merged = merge_applied(manifest, stored.json, is_custom, stored.by_helm);
  JsonParser parser;
  const std::string whole = carry_over(merged ? parser.parse(*merged) : manifest, stored.json);
  const Field applied = parser.parse(whole);
  const Change change{stored.object.resource, manifest,       applied,       stored.json,
                      merged.has_value(),     stored.by_helm, stored.version};
  std::vector<std::string> faults = immutable_field_faults(change);
  if (!faults.empty() && !stored.by_helm && is_recreated_on_change(manifest["metadata"])) {
    entry.is_recreated = true;
    return check_new_object(entry, manifest, stored.version);
  }
  if (entry.pod) {
    entry.changes_nothing = faults.empty() && !manifest["spec"]["activeDeadlineSeconds"];
    return entry.refuse(Rule::immutable, std::move(faults));
  }

  entry.object = read_rest(Object(*entry.object), applied, options);
  entry.refuse(Rule::immutable, std::move(faults));
  entry.refuse(Rule::invalid, leftover_strategy_faults(change));
  if (auto* workload = dynamic_cast<Workload*>(entry.object.get()); workload != nullptr && merged)
    workload->replicas = workload->replicas.value_or(1);
  const auto* old_claim = as<Claim>(&stored.object);
  if (auto* claim = dynamic_cast<Claim*>(entry.object.get()); claim != nullptr && old_claim != nullptr) {
    if (!claim->storage_class) claim->storage_class = old_claim->storage_class;
    const bool can_expand = !stored.fixed_classes.contains(claim->storage_class.value_or(""));
    entry.refuse(Rule::immutable, claim_change_faults(*claim, *old_claim, stored.json, can_expand));
  }
  check_validity(entry, manifest, applied);
}

}  // namespace allot
