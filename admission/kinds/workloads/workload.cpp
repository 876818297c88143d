#include "admission/kinds/workloads/workload.h"

#include <algorithm>

#include "admission/base/string_map.h"
#include "admission/kinds/storage/claim.h"
#include "admission/values/resource_name.h"

namespace allot {
namespace {

using Type = Workload::Type;

bool is_controlled(const Field& metadata, Type type) {
  const auto controller = find_controller(metadata);
  if (!controller) return false;
  const std::string owner =
      qualified_resource((*controller)["kind"].text(), group_of_version((*controller)["apiVersion"].text()));
  if (type == Type::replica_set) return owner == "Deployment.apps" || owner == "Rollout.argoproj.io";
  return owner == (type == Type::job                      ? "CronJob.batch"
                   : type == Type::replication_controller ? "DeploymentConfig.apps.openshift.io"
                                                          : "");
}

std::uint32_t hash_name(std::string_view name) { return static_cast<std::uint32_t>(StringHash()(name)); }

std::vector<std::uint32_t> read_container_names(const Field& spec) {
  constexpr std::size_t most = 64;
  std::vector<std::uint32_t> names;
  if (spec["containers"].items().size() + spec["initContainers"].items().size() > most) return names;
  for (const std::string_view list : {"containers", "initContainers"})
    for (const Field container : spec[list].items()) names.push_back(hash_name(container["name"].text()));
  return names;
}

std::optional<LabelSelector> read_selector(const Field& spec, Type type, const Labels& labels) {
  if (type == Type::job || type == Type::cron_job) return std::nullopt;
  if (type != Type::replication_controller) return read_label_selector(spec["selector"]);
  LabelSelector selector;
  for (const auto& [key, value] : spec["selector"] ? read_labels(spec["selector"]) : labels)
    selector.requirements.push_back({key, Requirement::Operator::in, {value}});
  return selector;
}

void read_job(const Field& spec, const Field& status, Workload& job) {
  job.replicas = read_count(spec["parallelism"]);
  job.completions = read_count(spec["completions"]);
  const std::string_view manager = spec["managedBy"].text();
  job.suspended = spec["suspend"].boolean().value_or(false);
  job.managed_elsewhere = !manager.empty() && manager != "kubernetes.io/job-controller";
  job.succeeded = read_count(status["succeeded"]).value_or(0);
  for (const Field condition : status["conditions"].items()) {
    const std::string_view name = condition["type"].text();
    if (name == "Complete" || name == "Failed" || name == "FailureTarget" || name == "SuccessCriteriaMet")
      job.finished = job.finished || condition["status"].text() == "True";
  }
}

bool is_updating(const Field& object, Type type) {
  const Field status = object["status"];
  const auto number = [](const Field& field) { return field.integer().value_or(0); };
  if (type != Type::stateful_set && type != Type::daemon_set) return false;
  // It may be between its last old pod and its first new one.
  if (number(status["replicas"]) == 0 && status["currentRevision"].text() != status["updateRevision"].text())
    return true;
  return number(status["observedGeneration"]) < number(object["metadata"]["generation"]) ||
         (type == Type::stateful_set
              ? number(status["updatedReplicas"]) < number(status["replicas"])
              : number(status["updatedNumberScheduled"]) < number(status["currentNumberScheduled"]));
}

std::shared_ptr<const PodTemplate> read_template(const Field& spec, Type type) {
  auto read = std::make_shared<PodTemplate>(read_pod_template(spec["template"]));
  read->selector = read_selector(spec, type, read->labels);
  if (type != Type::stateful_set) return read;
  for (const Field claim_template : spec["volumeClaimTemplates"].items()) {
    Claim& claim = read->claims.emplace_back();
    claim.resource = Claim::resource_name;
    claim.name = claim_template["metadata"]["name"].text();
    read_body(claim_template, {}, claim);
  }
  return read;
}

void read_workload_ref(const Field& reference, Workload& rollout) {
  rollout.template_from = reference["name"].text().substr(0, max_name_bytes + 1);
  rollout.template_kind = reference["kind"] ? reference["kind"].text().substr(0, max_name_bytes) : "Deployment";
  const std::string_view scale_down = rollout.template_kind == "Deployment" ? reference["scaleDown"].text() : "";
  if (scale_down == "onsuccess") rollout.scale_down = Workload::ScaleDown::on_success;
  if (scale_down == "progressively") rollout.scale_down = Workload::ScaleDown::progressively;
}

std::size_t weight_of_template(const PodTemplate& pods) {
  std::size_t bytes = weight_of(pods.spec) + weight_of(pods.labels) + weight_of(pods.annotations) +
                      (pods.selector ? weight_of(pods.selector->requirements) : 0);
  for (const Claim& claim : pods.claims) bytes += sizeof claim + claim.name.size() + claim.weight();
  return bytes;
}

}  // namespace

PodTemplate read_pod_template(const Field& pod_template) {
  return {.spec = read_pod_spec(pod_template["spec"]),
          .labels = read_short_entries(pod_template["metadata"]["labels"]),
          .annotations = read_short_entries(pod_template["metadata"]["annotations"]),
          .pod_level_hash = pod_level_part_of_revision(pod_template)};
}

std::size_t StoredTemplate::weight() const { return weight_of_template(*pod_template); }

void read_body(const Field& object, const ReadOptions& /*options*/, StoredTemplate& stored) {
  stored.pod_template = std::make_shared<PodTemplate>(read_pod_template(object["template"]));
  stored.revision = read_revision(object["template"]);
}

std::size_t Workload::weight() const {
  std::size_t bytes = strategy.steps.size() * sizeof(Strategy::Step);
  if (pod_template) bytes += weight_of_template(*pod_template);
  if (!custom) return bytes;
  for (const PodGroup& group : custom->more_groups) bytes += weight_of_template(*group.pods);
  return bytes + custom->input_bytes;
}

std::shared_ptr<Object> Workload::shed() const {
  auto kept = std::make_shared<Workload>(*this);
  kept->pod_template = nullptr;
  kept->strategy = {};
  if (custom) kept->custom = std::make_shared<CustomWorkload>(custom->kind);
  return kept;
}

std::string_view Workload::kind() const { return custom ? std::string_view(custom->kind) : kind_of(type); }

std::optional<bool> Workload::has_container(std::string_view container) const {
  if (!pod_template && container_names.empty()) return std::nullopt;
  if (!pod_template)
    return std::find(container_names.begin(), container_names.end(), hash_name(container)) != container_names.end();
  return pod_template->spec.find(container) != nullptr;
}

Field controller_spec(const Field& object, Workload::Type type) {
  return type == Type::cron_job ? object["spec"]["jobTemplate"]["spec"] : object["spec"];
}

void read_body(const Field& object, const ReadOptions& /*options*/, Workload& workload) {
  const auto& names = Workload::resource_names;
  const auto type = static_cast<Type>(std::find(names.begin(), names.end(), workload.resource) - names.begin());
  const Field spec = controller_spec(object, type);
  workload.type = type;
  for (const Field condition : object["status"]["conditions"].items())
    if (condition["type"].text() == Workload::wake_condition) workload.has_wake_condition = true;
  if (type == Type::daemon_set)
    workload.desired_daemons = object["status"]["desiredNumberScheduled"].integer32().value_or(0);
  if (workload.is_batch()) {
    read_job(spec, object["status"], workload);
    workload.suspended = workload.suspended || object["spec"]["suspend"].boolean().value_or(false);
    workload.paused = workload.suspended || workload.managed_elsewhere;
    if (type == Type::cron_job && !spec["ttlSecondsAfterFinished"])
      workload.history = read_count(object["spec"]["successfulJobsHistoryLimit"]).value_or(3);
  } else {
    workload.replicas = read_count(spec["replicas"]);
    workload.paused = (type == Type::deployment || type == Type::rollout) && spec["paused"].boolean().value_or(false);
    workload.updating = is_updating(object, type);
    workload.first_ordinal = read_count(spec["ordinals"]["start"]).value_or(0);
    if (type == Type::rollout)
      workload.strategy = read_argo_strategy(spec, workload.unknown_values);
    else if (type == Type::deployment)
      workload.strategy = read_strategy(spec, StrategyOf::deployment, workload.unknown_values);
    else if (type == Type::stateful_set)
      workload.strategy = read_strategy(spec, StrategyOf::stateful_set, workload.unknown_values);
    else if (type == Type::daemon_set)
      workload.strategy = read_strategy(spec, StrategyOf::daemon_set, workload.unknown_values);
  }
  workload.revision = read_revision(spec["template"]);
  workload.controlled = is_controlled(object["metadata"], type);
  if (type == Type::rollout) read_workload_ref(spec["workloadRef"], workload);
  if (workload.controlled)
    workload.container_names = read_container_names(spec["template"]["spec"]);
  else if (workload.template_from.empty())
    workload.pod_template = read_template(spec, type);
}

}  // namespace allot
