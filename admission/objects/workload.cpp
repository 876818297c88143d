#include "admission/objects/workload.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "admission/base/text.h"
#include "admission/objects/claim.h"
#include "admission/objects/kinds.h"

namespace allot {
namespace {

using Type = Workload::Type;

std::optional<std::int32_t> read_count(const Field& field) {
  const auto count = field.integer32();
  if (count && *count < 0) field.fail("must not be negative");
  return count;
}

PodCount read_pod_count(const Field& field, PodCount otherwise) {
  if (!field || !field.value()->IsString()) {
    const auto count = read_count(field);
    return count ? PodCount{*count} : otherwise;
  }
  const std::string_view text = field.text();
  PodCount count{.percent = true};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count.value);
  if (error != std::errc() || count.value < 0 || text.substr(end - text.data()) != "%")
    field.fail(in_quotes(text) + " is not a number of pods (write it like 1 or 25%)");
  return count;
}

Strategy read_strategy(const Field& spec, Type type, std::vector<std::string>& unknown) {
  const bool deployment = type == Type::deployment;
  const Field strategy = spec[deployment ? "strategy" : "updateStrategy"];
  const std::string_view name = strategy["type"].text();
  const std::string_view other = deployment ? "Recreate" : "OnDelete";
  if (name == other) return {.type = deployment ? Strategy::Type::recreate : Strategy::Type::keep};
  if (!name.empty() && name != "RollingUpdate") {
    unknown.push_back(
        fmt::format("the strategy {} is not one that allot knows (RollingUpdate or {}), so no rollout is forecast",
                    in_quotes(name), other));
    return {};
  }
  constexpr PodCount quarter{25, true};
  const Field rolling = strategy["rollingUpdate"];
  return {.type = Strategy::Type::rolling,
          .max_surge = read_pod_count(rolling["maxSurge"], deployment ? quarter : PodCount{0}),
          .max_unavailable = read_pod_count(rolling["maxUnavailable"], deployment ? quarter : PodCount{1}),
          .partition = read_count(rolling["partition"]).value_or(0)};
}

bool is_controlled(const Field& metadata, Type type) {
  if (type != Type::replica_set && type != Type::job) return false;
  const auto controller = find_controller(metadata);
  const Kind* kind = controller
                         ? find_kind(group_of_version((*controller)["apiVersion"].text()), (*controller)["kind"].text())
                         : nullptr;
  return kind != nullptr &&
         kind->resource == Workload::resource_of(type == Type::job ? Type::cron_job : Type::deployment);
}

void read_job(const Field& spec, const Field& status, Workload& job) {
  job.replicas = read_count(spec["parallelism"]);
  job.completions = read_count(spec["completions"]);
  const std::string_view manager = spec["managedBy"].text();
  job.paused =
      spec["suspend"].boolean().value_or(false) || (!manager.empty() && manager != "kubernetes.io/job-controller");
  job.succeeded = read_count(status["succeeded"]).value_or(0);
  for (const Field condition : status["conditions"].items()) {
    const std::string_view name = condition["type"].text();
    if (name == "Complete" || name == "Failed" || name == "FailureTarget" || name == "SuccessCriteriaMet")
      job.finished = job.finished || condition["status"].text() == "True";
  }
}

std::shared_ptr<const PodTemplate> read_template(const Field& spec, Type type) {
  const Field pod_spec = spec["template"]["spec"];
  auto read = std::make_shared<PodTemplate>(PodTemplate{read_pod_spec(pod_spec)});
  if (type != Type::stateful_set) return read;
  for (const Field claim_template : spec["volumeClaimTemplates"].items()) {
    Claim& claim = read->claims.emplace_back();
    claim.resource = Claim::resource_name;
    claim.name = claim_template["metadata"]["name"].text();
    read_body(claim_template, {}, claim);
  }
  return read;
}

}  // namespace

std::size_t Workload::weight() const {
  if (!pod_template) return 0;
  std::size_t bytes = weight_of(pod_template->spec);
  for (const Claim& claim : pod_template->claims) bytes += sizeof claim + claim.name.size() + claim.weight();
  return bytes;
}

std::shared_ptr<Object> Workload::shed() const {
  auto kept = std::make_shared<Workload>(*this);
  kept->pod_template = nullptr;
  return kept;
}

std::string_view Workload::kind() const { return find_kind(resource_of(type))->name; }

Field controller_spec(const Field& object, Workload::Type type) {
  return type == Type::cron_job ? object["spec"]["jobTemplate"]["spec"] : object["spec"];
}

void read_body(const Field& object, const ReadOptions& /*options*/, Workload& workload) {
  const auto& names = Workload::resource_names;
  const auto type = static_cast<Type>(std::find(names.begin(), names.end(), workload.resource) - names.begin());
  const Field spec = controller_spec(object, type);
  workload.type = type;
  if (workload.is_batch()) {
    read_job(spec, object["status"], workload);
    workload.paused = workload.paused || object["spec"]["suspend"].boolean().value_or(false);
  } else {
    workload.replicas = read_count(spec["replicas"]);
    workload.paused = type == Type::deployment && spec["paused"].boolean().value_or(false);
    workload.first_ordinal = read_count(spec["ordinals"]["start"]).value_or(0);
    if (type != Type::replica_set) workload.strategy = read_strategy(spec, type, workload.unknown_values);
  }
  workload.revision = read_revision(spec["template"]);
  workload.controlled = is_controlled(object["metadata"], type);
  if (!workload.controlled) workload.pod_template = read_template(spec, type);
}

}  // namespace allot
