#include "server/commands/check/input/api_rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "admission/base/text.h"
#include "admission/json/writer.h"
#include "admission/kinds/metadata_faults.h"
#include "admission/kinds/workloads/revision.h"
#include "limits/pod_rules.h"

namespace allot {
namespace {

using Lines = std::vector<std::string>;

bool is_any_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

bool is_compute_key(std::string_view key) {
  return is_any_of(key, {"cpu", "memory", "requests.cpu", "requests.memory", "limits.cpu", "limits.memory"});
}

bool is_count_key(std::string_view key) {
  return is_any_of(key, {"pods", "resourcequotas", "services", "replicationcontrollers", "secrets", "configmaps",
                         "persistentvolumeclaims", "services.nodeports", "services.loadbalancers"});
}

bool is_standard_key(std::string_view key) {
  return is_compute_key(key) || is_count_key(key) || is_huge_pages(key) || key.starts_with("requests.hugepages-") ||
         is_any_of(key,
                   {"ephemeral-storage", "requests.ephemeral-storage", "limits.ephemeral-storage", "requests.storage"});
}

bool suits_scope(std::string_view key, std::string_view scope) {
  if (scope == "VolumeAttributesClass") return key == "persistentvolumeclaims" || key == "requests.storage";
  return key == "pods" || (scope != "BestEffort" && is_compute_key(key));
}

void check_scopes(const Lines& scopes, const ResourceList& hard, Lines& faults) {
  for (const std::string& scope : std::set(scopes.begin(), scopes.end())) {
    if (std::count(scopes.begin(), scopes.end(), "Not" + scope) != 0)
      faults.push_back(fmt::format("the scopes {0} and Not{0} conflict", scope));
    for (const auto& entry : hard)
      if (is_standard_key(entry.name) && !suits_scope(entry.name, scope))
        faults.push_back(
            fmt::format("the scope {} does not apply to {}. Move that key to a quota without it.", scope, entry.name));
  }
}

void check_names(const LimitRange::Item& item, const ResourceList& all, Lines& faults) {
  const bool is_compute = item.type == "Container" || item.type == "Pod";
  for (const auto& [name, amount] : all)
    if (!is_qualified_name(name) ||
        (is_compute ? !is_container_resource(name)
                    : name.find('/') == name.npos && name != "storage" && !is_standard_key(name)))
      faults.push_back(fmt::format("type {}: {} is not a resource", item.type, in_quotes(name)));
}

void check_order(const LimitRange::Item& item, const std::string& name, Lines& faults) {
  const auto require = [&](const ResourceList& low, std::string_view low_word, const ResourceList& high,
                           std::string_view high_word) {
    if (low.find(name) != nullptr && high.find(name) != nullptr && *low.find(name) > *high.find(name))
      faults.push_back(fmt::format("type {}: {}.{}={} is greater than {}.{}={}", item.type, low_word, name,
                                   low.find(name)->to_string(), high_word, name, high.find(name)->to_string()));
  };
  const std::size_t before = faults.size();
  require(item.min, "min", item.max, "max");
  // The defaults follow from these two, and would only repeat the fault.
  if (faults.size() > before) return;
  require(item.min, "min", item.default_request, "defaultRequest");
  require(item.default_request, "defaultRequest", item.default_limit, "default");
  require(item.default_limit, "default", item.max, "max");

  const Quantity* request = item.default_request.find(name);
  const Quantity* limit = item.default_limit.find(name);
  if (!can_be_overcommitted(name) && request != nullptr && limit != nullptr && *request < *limit)
    faults.push_back(
        fmt::format("type {}: default.{}={} must equal defaultRequest.{}={}, since it cannot be overcommitted",
                    item.type, name, limit->to_string(), name, request->to_string()));
  const Quantity* ratio = item.max_ratio.find(name);
  if (ratio == nullptr) return;
  const Quantity* least = item.min.find(name);
  const Quantity* most = item.max.find(name);
  if (*ratio < Quantity(1))
    faults.push_back(
        fmt::format("type {}: maxLimitRequestRatio.{}={} is less than 1", item.type, name, ratio->to_string()));
  else if (least != nullptr && most != nullptr && least->is_positive() &&
           ratio->to_double() > most->to_double() / least->to_double() * (1 + 1e-12))
    faults.push_back(fmt::format("type {}: maxLimitRequestRatio.{}={} is greater than max divided by min", item.type,
                                 name, ratio->to_string()));
}

}  // namespace

Lines resource_quota_faults(const Field& spec) {
  Lines faults;
  const ResourceList hard = read_resource_list(spec["hard"]);
  for (const auto& [key, amount] : hard) {
    Quantity whole = amount;
    whole.round_up_to_unit();
    if (!is_qualified_name(key) || (key.find('/') == key.npos && !is_standard_key(key)))
      faults.push_back(
          fmt::format("{} is neither a standard key nor a qualified name, so the API server refuses the whole quota",
                      in_quotes(key)));
    else if (whole != amount && (is_count_key(key) || is_extended_resource(key)))
      faults.push_back(fmt::format("{}={} must be an integer", key, amount.to_string()));
  }
  check_scopes(spec["scopes"].strings(), hard, faults);
  Lines selected;
  for (const Field expression : spec["scopeSelector"]["matchExpressions"].items())
    selected.push_back(expression["scopeName"].string());
  check_scopes(selected, hard, faults);
  return faults;
}

Lines limit_range_faults(const LimitRange& range) {
  Lines faults;
  std::set<std::string> types;
  for (const LimitRange::Item& item : range.items) {
    if (!types.insert(item.type).second) faults.push_back(fmt::format("type {} is given twice", item.type));
    ResourceList all = item.min;
    for (const ResourceList* list : {&item.max, &item.max_ratio, &item.default_limit, &item.default_request})
      all.fill_from(*list);
    check_names(item, all, faults);
    if (item.type == "Pod" && !(item.default_limit.empty() && item.default_request.empty()))
      faults.emplace_back("type Pod takes no default or defaultRequest. Use type Container.");
    if (item.type == "PersistentVolumeClaim" && item.min.find("storage") == nullptr &&
        item.max.find("storage") == nullptr)
      faults.emplace_back("type PersistentVolumeClaim needs min.storage or max.storage");
    for (const auto& entry : all) check_order(item, entry.name, faults);
  }
  return faults;
}

Lines rolling_update_faults(const Field& rolling_update) {
  const auto is_zero = [&](std::string_view key) { return is_any_of(to_json(rolling_update[key]), {"0", R"("0%")"}); };
  if (!is_zero("maxSurge") || !is_zero("maxUnavailable")) return {};
  return {"maxSurge and maxUnavailable cannot both be 0"};
}

Lines claim_change_faults(const Claim& claim, const Claim& old, const Field& stored, bool class_can_expand) {
  const Quantity& wanted = *claim.requests.find("storage");
  const Quantity& was = *old.requests.find("storage");
  const Field capacity = stored["status"]["capacity"]["storage"];
  if (old.storage_class && claim.storage_class != old.storage_class)
    return {"the storageClassName of a claim cannot be changed"};
  if (wanted != was && stored["status"]["phase"].text() == "Pending")
    return {"a claim cannot be resized until it is bound"};
  if (wanted > was && !class_can_expand)
    return {fmt::format("it cannot be resized, since StorageClass {} does not set allowVolumeExpansion",
                        old.storage_class.value_or(""))};
  if (wanted < was && capacity && wanted <= read_quantity(capacity))
    return {fmt::format("its request cannot be lowered to {}, which is not above its capacity of {}",
                        wanted.to_string(), read_quantity(capacity).to_string())};
  return {};
}

Lines stateful_set_change_faults(const Field& applied, const Field& stored) {
  // A revision leaves out what the API server fills in, and is the same in a snapshot.
  const auto templates_of = [](const Field& set) {
    std::vector<std::tuple<Revision, Revision, bool>> templates;
    for (const Field one : set["spec"]["volumeClaimTemplates"].items())
      templates.emplace_back(read_revision(one["metadata"]), read_revision(one["spec"]),
                             one["spec"]["storageClassName"]);
    return templates;
  };
  if (templates_of(applied) == templates_of(stored)) return {};
  return {
      "the volumeClaimTemplates of a StatefulSet cannot be changed. Resize its claims, or delete it with "
      "--cascade=orphan first."};
}

Lines resource_quota_change_faults(const Field& applied, const Field& stored) {
  const auto scopes_of = [](const Field& quota) {
    const Lines scopes = quota["spec"]["scopes"].strings();
    return std::set(scopes.begin(), scopes.end());
  };
  if (scopes_of(applied) == scopes_of(stored)) return {};
  return {"the scopes of a ResourceQuota cannot be changed. Delete it first, or use a scopeSelector."};
}

}  // namespace allot
