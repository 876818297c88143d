#include "server/commands/check/input/change_rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <tuple>

#include "admission/base/text.h"
#include "admission/json/parser.h"
#include "admission/json/writer.h"
#include "admission/kinds/workloads/revision.h"
#include "admission/values/labels.h"
#include "admission/values/resources.h"
#include "server/manifests/apply_merge.h"

namespace allot {
namespace {

using Faults = std::vector<std::string>;

struct FixedField {
  std::string_view resource;
  std::string_view key;        // In `spec`.
  std::string_view if_absent;  // As JSON. Empty if the API server may fill in any value, or lets it be set once.
};

constexpr auto fixed_fields = std::to_array<FixedField>({
    {"statefulsets.apps", "serviceName", R"("")"},
    {"statefulsets.apps", "podManagementPolicy", R"("OrderedReady")"},
    {"jobs.batch", "completionMode", R"("NonIndexed")"},
    {"jobs.batch", "backoffLimitPerIndex", "null"},
    {"jobs.batch", "managedBy", "null"},
    {"persistentvolumeclaims", "accessModes"},
    {"persistentvolumeclaims", "volumeMode", R"("Filesystem")"},
    {"persistentvolumeclaims", "volumeName"},
    {"pods", "nodeName"},
    {"pods", "priorityClassName", R"("")"},
    {"pods", "runtimeClassName", R"("")"},
    {"pods", "restartPolicy", R"("Always")"},
});

std::string cannot_change(const Change& change, std::string_view field) {
  return fmt::format("the {} of a {} cannot be changed. Delete it first, or give it a new name.", field,
                     printable(change.manifest["kind"] ? change.manifest["kind"].text() : change.resource));
}

void check_fixed_fields(const Change& change, Faults& faults) {
  for (const auto& [resource, key, if_absent] : fixed_fields) {
    if (resource != change.resource) continue;
    const Field wanted = change.applied["spec"][key];
    const Field stored = change.stored["spec"][key];
    // Without a record of the last manifest, what this one leaves out stays.
    if (!wanted && !change.is_merged) continue;
    const auto is_set = [](const Field& field) { return field && to_json(field) != R"("")"; };
    const std::string wanted_json = is_set(wanted) ? to_json(wanted) : std::string(if_absent);
    const std::string stored_json = is_set(stored) ? to_json(stored) : std::string(if_absent);
    if (!wanted_json.empty() && !stored_json.empty() && wanted_json != stored_json)
      faults.push_back(cannot_change(change, key));
  }
}

void check_selector(const Change& change, Faults& faults) {
  const Field wanted = change.applied["spec"]["selector"];
  const Field stored = change.stored["spec"]["selector"];
  if (wanted && stored && read_label_selector(wanted) != read_label_selector(stored))
    faults.push_back(cannot_change(change, "selector"));
}

// A revision leaves out what the API server fills in, and is the same in a snapshot.
void check_claim_templates(const Change& change, Faults& faults) {
  const auto templates_of = [](const Field& set) {
    std::vector<std::tuple<Revision, Revision, bool>> templates;
    for (const Field one : set["spec"]["volumeClaimTemplates"].items())
      templates.emplace_back(read_revision(one["metadata"]), read_revision(one["spec"]),
                             one["spec"]["storageClassName"]);
    return templates;
  };
  if (templates_of(change.applied) != templates_of(change.stored))
    faults.emplace_back(
        "the volumeClaimTemplates of a StatefulSet cannot be changed. Resize its claims, or delete it with "
        "--cascade=orphan first.");
}

// How much of a Job's template may change, while the Job is suspended.
enum class JobFreedom { none, placement, placement_and_resources };

JobFreedom freedom_of(const Change& change) {
  const Field status = change.stored["status"];
  if (!change.stored["spec"]["suspend"].boolean().value_or(false)) return JobFreedom::none;
  if (change.version.has(Behaviour::suspended_job_is_mutable) && status["active"].integer().value_or(0) == 0)
    return JobFreedom::placement_and_resources;
  return status["startTime"] ? JobFreedom::none : JobFreedom::placement;
}

void write_except(JsonWriter& out, const Field& map, const std::set<std::string_view>& left_out) {
  for (const auto& [key, value] : map.members())
    if (!left_out.contains(key)) out.member(key, value);
}

void write_suspended_spec(JsonWriter& out, const Field& spec, JobFreedom freedom) {
  write_except(out, spec,
               {"nodeSelector", "tolerations", "affinity", "schedulingGates", "initContainers", "containers"});
  const std::string_view free_key = freedom == JobFreedom::placement_and_resources ? "resources" : "";
  for (const auto* list : {"initContainers", "containers"})
    out.objects(list, spec[list].items(), [&](const Field& container) { write_except(out, container, {free_key}); });
}

Revision fixed_part_of_job(const Field& job, JobFreedom freedom) {
  const Field pod = job["spec"]["template"];
  const std::string json = json_object([&](JsonWriter& out) {
    if (freedom != JobFreedom::none)
      return out.object("spec", [&] { write_suspended_spec(out, pod["spec"], freedom); });
    out.member("spec", pod["spec"]);
    // The API server adds these labels.
    out.object("labels", [&] {
      write_except(
          out, pod["metadata"]["labels"],
          {"controller-uid", "job-name", "batch.kubernetes.io/controller-uid", "batch.kubernetes.io/job-name"});
    });
    out.member("annotations", pod["metadata"]["annotations"]);
  });
  return read_revision(JsonParser().parse(json));
}

void check_job(const Change& change, Faults& faults) {
  const Field wanted = change.applied["spec"];
  const Field stored = change.stored["spec"];
  const JobFreedom freedom = freedom_of(change);
  if (fixed_part_of_job(change.applied, freedom) != fixed_part_of_job(change.stored, freedom))
    faults.push_back(cannot_change(change, "template"));

  const std::optional<std::int64_t> completions = wanted["completions"].integer();
  std::optional<std::int64_t> stored_completions = stored["completions"].integer();
  if (!stored_completions && !stored["parallelism"]) stored_completions = 1;
  const bool is_elastic =
      stored["completionMode"].text() == "Indexed" && completions == wanted["parallelism"].integer();
  if (completions && completions != stored_completions && !is_elastic)
    faults.push_back(cannot_change(change, "completions"));
}

// Admission may have added amounts to the stored pod, so only a merged manifest tells that one was taken away.
bool changes_resources(const Field& wanted, const Field& stored, bool is_merged) {
  const auto differs = [&](const ResourceList& written, const ResourceList& kept) {
    return (is_merged && written.size() != kept.size()) ||
           std::any_of(written.begin(), written.end(), [&](const auto& entry) {
             const Quantity* amount = kept.find(entry.name);
             return amount == nullptr || *amount != entry.amount;
           });
  };
  Resources written = read_resources(wanted);
  Resources kept = read_resources(stored);
  if (is_merged) written.requests.fill_from(written.limits);
  kept.requests.fill_from(kept.limits);
  return differs(written.requests, kept.requests) || differs(written.limits, kept.limits);
}

void check_pod(const Change& change, Faults& faults) {
  const Field wanted = change.applied["spec"];
  const Field stored = change.stored["spec"];
  bool is_resized = changes_resources(wanted["resources"], stored["resources"], change.is_merged);
  for (const auto* list : {"initContainers", "containers"}) {
    std::map<std::string_view, Field> kept;
    for (const Field container : stored[list].items()) kept.emplace(container["name"].text(), container);
    bool has_others = change.is_merged && wanted[list].items().size() != kept.size();
    for (const Field container : wanted[list].items()) {
      const auto same = kept.find(container["name"].text());
      if (same == kept.end())
        has_others = true;
      else if (changes_resources(container["resources"], same->second["resources"], change.is_merged))
        is_resized = true;
    }
    if (has_others) faults.push_back(cannot_change(change, list));
  }
  if (is_resized)
    faults.emplace_back(
        "the resources of a Pod cannot be changed by applying it. Delete it first, or patch its resize subresource.");
  const std::optional<std::int64_t> deadline = wanted["activeDeadlineSeconds"].integer();
  const std::optional<std::int64_t> stored_deadline = stored["activeDeadlineSeconds"].integer();
  if (stored_deadline && (deadline ? *deadline > *stored_deadline : change.is_merged))
    faults.emplace_back("the activeDeadlineSeconds of a Pod can only be lowered");
}

void check_service(const Change& change, Faults& faults) {
  const std::string_view wanted = change.applied["spec"]["clusterIP"].text();
  const std::string_view stored = change.stored["spec"]["clusterIP"].text();
  if (!wanted.empty() && !stored.empty() && wanted != stored) faults.push_back(cannot_change(change, "clusterIP"));
}

void check_quota_scopes(const Change& change, Faults& faults) {
  const auto scopes_of = [](const Field& quota) {
    const std::vector<std::string> scopes = quota["spec"]["scopes"].strings();
    return std::set(scopes.begin(), scopes.end());
  };
  if (scopes_of(change.applied) != scopes_of(change.stored))
    faults.emplace_back("the scopes of a ResourceQuota cannot be changed. Delete it first, or use a scopeSelector.");
}

}  // namespace

Faults immutable_field_faults(const Change& change) {
  Faults faults;
  check_fixed_fields(change, faults);
  if (change.resource.ends_with(".apps") || change.resource == "jobs.batch") check_selector(change, faults);
  if (change.resource == "statefulsets.apps") check_claim_templates(change, faults);
  if (change.resource == "jobs.batch") check_job(change, faults);
  if (change.resource == "pods") check_pod(change, faults);
  if (change.resource == "services") check_service(change, faults);
  if (change.resource == "resourcequotas") check_quota_scopes(change, faults);
  return faults;
}

Faults leftover_strategy_faults(const Change& change) {
  const bool is_deployment = change.resource == "deployments.apps";
  if (!is_deployment && change.resource != "statefulsets.apps") return {};
  const std::string_view key = is_deployment ? "strategy" : "updateStrategy";
  const Field wanted = change.manifest["spec"][key];
  const std::string_view type = wanted["type"].text();
  if (type != (is_deployment ? "Recreate" : "OnDelete") || wanted["rollingUpdate"] ||
      !change.stored["spec"][key]["rollingUpdate"])
    return {};
  const LastApplied last = last_applied(change.stored, {"spec", key, "rollingUpdate"}, change.by_helm);
  if (last.has_field) return {};
  if (last.is_server_side)
    return {
        fmt::format("server-side apply leaves the stored rollingUpdate in place, and that is forbidden beside {}. "
                    "Remove it with `kubectl patch` as you change the type.",
                    type)};
  // A patch that kubectl computes clears a Deployment's other strategy, and any field that the manifest sets to null.
  if (is_deployment || wanted.value()->HasMember("rollingUpdate")) return {};
  return {
      "applying leaves the stored rollingUpdate in place, and that is forbidden beside OnDelete. Add "
      "`rollingUpdate: null`."};
}

Faults claim_change_faults(const Claim& claim, const Claim& old, const Field& stored, bool class_can_expand) {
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

}  // namespace allot
