#include "server/commands/check/input/api_rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "admission/base/text.h"
#include "admission/kinds/metadata_faults.h"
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

// Other built-in kinds take no room, and some have rules of their own for names.
bool has_subdomain_name(const Object& object, std::string_view group) {
  return is_any_of(group, {"", "apps", "batch", "autoscaling", "allot.dev", "node.k8s.io", "scheduling.k8s.io"})
             ? !is_any_of(object.resource, {"events", "namespaces"})
             : is_any_of(object.resource, {"storageclasses.storage.k8s.io", "ingresses.networking.k8s.io",
                                           "resourceclaims.resource.k8s.io", "resourceclaimtemplates.resource.k8s.io"});
}

void check_name_length(const Object& object, std::string_view kind, const Field& manifest, Lines& faults) {
  constexpr std::size_t longest_label = 63;
  constexpr std::size_t longest_cron_job = 52;  // Its Jobs get a suffix of 11 characters.
  const std::string_view name = manifest["metadata"]["name"].text();
  const bool is_label = is_any_of(object.resource, {"services", "statefulsets.apps"});
  // A Job's name becomes the value of its pods' label.
  const bool is_job = object.resource == "jobs.batch" && !manifest["spec"]["manualSelector"].boolean().value_or(false);
  const bool is_cron_job = object.resource == "cronjobs.batch";
  const std::size_t longest = is_cron_job ? longest_cron_job : longest_label;
  if ((is_label || is_job || is_cron_job) && name.size() > longest)
    faults.push_back(fmt::format("the name of a {} has at most {} characters, and {} has {}", kind, longest,
                                 in_quotes(name), name.size()));
  if (is_label && name.find('.') != name.npos)
    faults.push_back(fmt::format("the name of a {} has no dots, and {} has", kind, in_quotes(name)));
}

void check_rolling_update(const Workload& workload, Lines& faults) {
  const Strategy& strategy = workload.strategy;
  if (strategy.type != Strategy::Type::rolling) return;
  const auto is_over_all = [](const PodCount& count) { return count.percent && count.value > 100; };
  const bool is_daemon_set = workload.type == Workload::Type::daemon_set;
  if (is_over_all(strategy.max_unavailable))
    faults.emplace_back("rollingUpdate.maxUnavailable must not be greater than 100%");
  if (is_daemon_set && is_over_all(strategy.max_surge))
    faults.emplace_back("rollingUpdate.maxSurge must not be greater than 100%");
  const bool surges = strategy.max_surge.value != 0;
  const bool takes_down = strategy.max_unavailable.value != 0;
  if (!surges && !takes_down && workload.type != Workload::Type::stateful_set)
    faults.emplace_back("maxSurge and maxUnavailable cannot both be 0");
  if (surges && takes_down && is_daemon_set)
    faults.emplace_back("a DaemonSet with a maxSurge needs rollingUpdate.maxUnavailable: 0, which is 1 by default");
}

}  // namespace

Lines name_and_label_faults(const Object& object, std::string_view group, std::string_view kind,
                            const Field& manifest) {
  if (!has_subdomain_name(object, group)) return {};
  const Field metadata = manifest["metadata"];
  Lines faults;
  try {
    faults = metadata_faults(metadata, metadata["name"].text());
  } catch (const BadInput& fault) {
    return {fault.what()};
  }
  // Files that are written by hand often have owners that are only sketched.
  std::erase_if(faults, [](const std::string& fault) { return fault.starts_with("metadata.ownerReferences"); });
  check_name_length(object, kind, manifest, faults);
  return faults;
}

Lines workload_faults(const Workload& workload, const Field& manifest, const Field& applied) {
  using Type = Workload::Type;
  Lines faults;
  if (workload.type == Type::rollout || workload.type == Type::custom) return faults;
  const Field spec = controller_spec(applied, workload.type);
  const Field pod = spec["template"]["spec"];
  const std::string_view restart = pod["restartPolicy"].text();
  if (!restart.empty() && (restart == "Always") == workload.is_batch())
    faults.push_back(
        fmt::format("the pods of a {} cannot have restartPolicy: {}", workload.kind(), printable(restart, 100)));
  if (workload.is_batch()) return faults;

  if (pod["activeDeadlineSeconds"])
    faults.push_back(fmt::format("the pods of a {} cannot have activeDeadlineSeconds", workload.kind()));
  if (workload.type != Type::replication_controller && spec["selector"] &&
      !read_label_selector(spec["selector"]).matches(read_labels(spec["template"]["metadata"]["labels"])))
    faults.emplace_back("its selector does not match the labels of its template");
  if (workload.type == Type::deployment || workload.type == Type::stateful_set) {
    const Field strategy = manifest["spec"][workload.type == Type::deployment ? "strategy" : "updateStrategy"];
    if (is_any_of(strategy["type"].text(), {"Recreate", "OnDelete"}) && strategy["rollingUpdate"])
      faults.push_back(fmt::format("rollingUpdate is forbidden beside the strategy {}", strategy["type"].text()));
  }
  check_rolling_update(workload, faults);
  return faults;
}

Lines autoscaler_faults(const Field& spec) {
  const std::int64_t least = spec["minReplicas"].integer().value_or(1);
  const std::optional<std::int64_t> most = spec["maxReplicas"].integer();
  if (most && *most < 1) return {"maxReplicas must be greater than 0"};
  if (most && *most < least) return {fmt::format("maxReplicas={} is less than minReplicas={}", *most, least)};
  return {};
}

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

}  // namespace allot
