#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "admission/objects/object.h"
#include "admission/objects/placement.h"
#include "admission/objects/pod_spec.h"
#include "admission/objects/revision.h"

namespace allot {

// What a workload makes its pods and claims from.
struct PodTemplate {
  PodSpec spec;               // As written, without defaults.
  std::vector<Claim> claims;  // A StatefulSet's volumeClaimTemplates.
};

// A number of pods, or a percentage of the replicas.
struct PodCount {
  std::int32_t value = 0;
  bool percent = false;

  bool operator==(const PodCount&) const = default;
};

// What becomes of running pods when the template changes.
struct Strategy {
  enum class Type : std::uint8_t { keep, rolling, recreate };

  Type type = Type::keep;
  PodCount max_surge;
  PodCount max_unavailable;
  std::int32_t partition = 0;  // A StatefulSet keeps this many pods, from its first.

  bool operator==(const Strategy&) const = default;
};

// A Deployment, ReplicaSet, StatefulSet, DaemonSet, Job or CronJob.
struct Workload final : Object {
  enum class Type : std::uint8_t { deployment, replica_set, stateful_set, daemon_set, job, cron_job };

  // In the order of Type.
  static constexpr std::array<std::string_view, 6> resource_names{
      "deployments.apps", "replicasets.apps", "statefulsets.apps", "daemonsets.apps", "jobs.batch", "cronjobs.batch"};
  static constexpr std::string_view resource_of(Type of) { return resource_names.at(static_cast<std::size_t>(of)); }

  Type type = Type::deployment;
  bool paused = false;    // A paused Deployment, or a Job or CronJob that is suspended or run by another controller.
  bool finished = false;  // A Job that has completed or failed.
  std::optional<std::int32_t> replicas;  // Or a Job's parallelism. If absent, 1.
  std::optional<std::int32_t> completions;
  std::int32_t succeeded = 0;
  std::int32_t first_ordinal = 0;
  Strategy strategy;
  Revision revision;
  std::shared_ptr<const PodTemplate> pod_template;  // Null if `controlled`, or shed.
  bool controlled = false;  // A Deployment's ReplicaSet or a CronJob's Job. Its pods are forecast as its controller's.
  std::vector<std::string> unknown_values;  // A sentence for each that may just be newer than allot.

  std::size_t weight() const override;
  std::shared_ptr<Object> shed() const override;

  bool is_batch() const { return type == Type::job || type == Type::cron_job; }
  std::string_view kind() const;
};

// The spec that holds the pod template: a CronJob's is that of its Jobs.
Field controller_spec(const Field& object, Workload::Type type);

void read_body(const Field& object, const ReadOptions& options, Workload& workload);

}  // namespace allot
