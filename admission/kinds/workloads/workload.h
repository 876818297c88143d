#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "admission/kinds/object.h"
#include "admission/kinds/pods/placement.h"
#include "admission/kinds/pods/pod_spec.h"
#include "admission/kinds/workloads/custom_workload.h"
#include "admission/kinds/workloads/revision.h"
#include "admission/kinds/workloads/strategy.h"
#include "admission/values/labels.h"

namespace allot {

// What a workload makes its pods and claims from.
struct PodTemplate {
  PodSpec spec;               // As written, without defaults.
  std::vector<Claim> claims;  // A StatefulSet's volumeClaimTemplates.
  Labels labels;
  Labels annotations;                     // The short ones.
  std::optional<LabelSelector> selector;  // By which the workload adopts orphans.
  std::uint64_t pod_level_hash = 0;       // See pod_level_part_of_revision.
};

// From a `template`, with no claims and no selector.
PodTemplate read_pod_template(const Field& pod_template);

// The kind PodTemplate, which a Rollout's workloadRef may name.
struct StoredTemplate final : Object {
  static constexpr std::string_view resource_name = "podtemplates";

  std::shared_ptr<const PodTemplate> pod_template;
  Revision revision;

  std::size_t weight() const override;
};

void read_body(const Field& object, const ReadOptions& options, StoredTemplate& stored);

// An object whose controller makes pods.
struct Workload final : Object {
  enum class Type : std::uint8_t {
    deployment,
    replica_set,
    stateful_set,
    daemon_set,
    job,
    cron_job,
    replication_controller,
    rollout,
    custom,
    lone_pod
  };

  // When Argo scales down the Deployment that a Rollout's workloadRef names.
  enum class ScaleDown : std::uint8_t { never, on_success, progressively };

  // In the order of Type. A lone pod stands for a Pod whose claims are forecast.
  static constexpr std::array<std::string_view, 8> resource_names{
      "deployments.apps", "replicasets.apps", "statefulsets.apps",      "daemonsets.apps",
      "jobs.batch",       "cronjobs.batch",   "replicationcontrollers", "rollouts.argoproj.io"};
  static constexpr std::array<std::string_view, 8> kind_names{
      "Deployment", "ReplicaSet", "StatefulSet", "DaemonSet", "Job", "CronJob", "ReplicationController", "Rollout"};
  static constexpr std::string_view kind_of(Type of) {
    return of == Type::lone_pod ? "Pod" : kind_names.at(static_cast<std::size_t>(of));
  }
  static constexpr std::string_view resource_of(Type of) { return resource_names.at(static_cast<std::size_t>(of)); }

  static constexpr std::string_view wake_condition = "allot.dev/RoomFreed";

  Type type = Type::deployment;
  bool has_wake_condition = false;  // allot has put that condition in its status, to make its controller try again.
  bool paused = false;     // A paused Deployment, or a Job or CronJob that is suspended or run by another controller.
  bool suspended = false;  // A Job or CronJob that someone may resume.
  bool managed_elsewhere = false;  // Another controller runs the Job, perhaps in another cluster.
  bool finished = false;           // A Job that has completed or failed.
  bool updating = false;           // A StatefulSet or DaemonSet whose status allows for pods of an older template.
  std::optional<std::int32_t> replicas;  // Or a Job's parallelism. If absent, 1.
  std::optional<std::int32_t> completions;
  std::int32_t succeeded = 0;
  std::int32_t first_ordinal = 0;
  std::int32_t history = 0;          // How many finished Jobs a CronJob keeps.
  std::int32_t desired_daemons = 0;  // On how many nodes a DaemonSet's controller wants a pod.
  Strategy strategy;
  Revision revision;
  std::shared_ptr<const PodTemplate> pod_template;  // Null if `controlled`, or shed.
  bool controlled = false;  // Such as a Deployment's ReplicaSet. Its pods are forecast as its controller's.
  std::vector<std::uint32_t> container_names;  // Hashed, and only if there are few.
  std::string template_from;                   // The name in a Rollout's workloadRef.
  std::string template_kind;                   // The kind there: Deployment, ReplicaSet or PodTemplate.
  ScaleDown scale_down = ScaleDown::never;
  std::shared_ptr<const CustomWorkload> custom;
  std::vector<std::string> unknown_values;  // A sentence for each that may just be newer than allot.
  bool is_doubted = false;                  // A forecast has stored this manifest, though the API server may refuse it.
  std::string dropped_fields;               // Sentences on the fields of its manifest that the API server would drop.

  std::size_t weight() const override;
  std::shared_ptr<Object> shed() const override;

  bool is_batch() const { return type == Type::job || type == Type::cron_job; }
  std::string_view kind() const;
  // Nothing if that is not known.
  std::optional<bool> has_container(std::string_view container) const;
};

// The spec that holds the pod template: a CronJob's is that of its Jobs.
Field controller_spec(const Field& object, Workload::Type type);

void read_body(const Field& object, const ReadOptions& options, Workload& workload);

}  // namespace allot
