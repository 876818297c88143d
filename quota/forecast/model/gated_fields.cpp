#include "quota/forecast/model/gated_fields.h"

#include <fmt/core.h>

namespace allot::forecasting {
namespace {

template <class Uses>
bool is_used_in(const State& state, const std::string& ns, Uses uses) {
  bool is_used = false;
  state.for_each_workload(ns,
                          [&](const Workload& stored) { is_used = is_used || (!stored.is_doubted && uses(stored)); });
  return is_used;
}

// An operator's kind is stored as it is written, so it shows nothing of the API server's gates.
bool has_own_pod_level_resources(const Workload& workload) {
  return !workload.custom && workload.type != Workload::Type::rollout && workload.pod_template &&
         workload.pod_template->spec.pod_level != Resources();
}

bool keeps_pod_level_resources(const State& state, const std::string& ns) {
  return state.kube_version().has(Behaviour::pod_level_resources) || is_used_in(state, ns, has_own_pod_level_resources);
}

bool recreates_stateful_pods(const Workload& workload) {
  return workload.type == Workload::Type::stateful_set && workload.strategy.type == Strategy::Type::recreate;
}

}  // namespace

Workload without_gated_fields(const State& state, Workload manifest) {
  const KubeVersion version = state.kube_version();
  const auto is_dropped = [&](Behaviour behaviour, std::string_view field, auto uses) {
    if (!uses(manifest) || version.has(behaviour) || is_used_in(state, manifest.ns, uses)) return false;
    manifest.dropped_fields += fmt::format(" Kubernetes {} drops {}.", version.text(), field);
    return true;
  };
  if (is_dropped(Behaviour::pod_level_resources, "the pod's own resources", has_own_pod_level_resources)) {
    auto pods = std::make_shared<PodTemplate>(*manifest.pod_template);
    pods->spec.pod_level = {};
    manifest.revision.content -= pods->pod_level_hash;
    manifest.pod_template = std::move(pods);
  }
  if (is_dropped(Behaviour::stateful_set_max_unavailable, "a StatefulSet's maxUnavailable",
                 [](const Workload& one) { return one.strategy.states_max_unavailable; })) {
    manifest.strategy.max_unavailable = {1};
    manifest.strategy.states_max_unavailable = false;
  }
  if (is_dropped(Behaviour::job_managed_by, "a Job's managedBy",
                 [](const Workload& one) { return one.managed_elsewhere; })) {
    manifest.managed_elsewhere = false;
    manifest.paused = manifest.suspended;
  }
  return manifest;
}

void drop_gated_fields(const State& state, const std::string& ns, PodSpec& spec) {
  if (spec.pod_level != Resources() && !keeps_pod_level_resources(state, ns)) spec.pod_level = {};
}

Findings find_gated_values(const State& state, const Workload& manifest) {
  if (!recreates_stateful_pods(manifest) || is_used_in(state, manifest.ns, recreates_stateful_pods)) return {};
  const KubeVersion version = state.kube_version();
  const bool is_offered = version.has(Behaviour::offers_stateful_set_recreate);
  return {{.rule = is_offered ? Rule::not_judged : Rule::invalid,
           .message = is_offered
                          ? "a StatefulSet's strategy Recreate needs a feature gate that is off by default, and "
                            "allot cannot tell whether it is on"
                          : fmt::format("Kubernetes {} has no strategy Recreate for a StatefulSet", version.text()),
           .subject = Finding::Subject::of(manifest),
           .severity = is_offered ? Severity::warning : Severity::error}};
}

}  // namespace allot::forecasting
