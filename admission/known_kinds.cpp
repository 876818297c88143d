#include "admission/known_kinds.h"

#include <algorithm>
#include <array>

#include "admission/base/text.h"
#include "admission/kinds/cluster/flow_schema.h"
#include "admission/kinds/cluster/limit_range.h"
#include "admission/kinds/cluster/namespace.h"
#include "admission/kinds/cluster/node.h"
#include "admission/kinds/cluster/priority_level.h"
#include "admission/kinds/cluster/service.h"
#include "admission/kinds/pods/device_claim.h"
#include "admission/kinds/pods/device_class.h"
#include "admission/kinds/pods/pod.h"
#include "admission/kinds/pods/pod_classes.h"
#include "admission/kinds/pods/scheduling_group.h"
#include "admission/kinds/storage/claim.h"
#include "admission/kinds/storage/csi_driver.h"
#include "admission/kinds/storage/csi_node.h"
#include "admission/kinds/storage/persistent_volume.h"
#include "admission/kinds/storage/storage_class.h"
#include "admission/kinds/storage/volume_attachment.h"
#include "admission/kinds/workloads/autoscaler.h"
#include "admission/kinds/workloads/workload.h"
#include "admission/policy/injector.h"
#include "admission/policy/quota.h"
#include "admission/policy/workload_kind.h"

namespace allot {
namespace {

constexpr bool namespaced = true;
constexpr bool cluster_scoped = false;

constexpr Kind workload(Workload::Type type, std::string_view version = "v1") {
  return {Workload::kind_of(type), Workload::resource_of(type), version, namespaced, read_as<Workload>};
}

std::shared_ptr<Object> read_workload_kind(Object&& metadata, const Field& object, const ReadOptions& options) {
  auto read = read_as<WorkloadKind>(std::move(metadata), object, options);
  const WorkloadKind& kind = *as<WorkloadKind>(read.get());
  if (find_kind(kind.described) != nullptr || find_kind(group_of(kind.described), kind.kind) != nullptr)
    object["spec"]["kind"].fail("is one that allot reads already");
  return read;
}

constexpr auto kinds = std::to_array<Kind>({
    {"Pod", Pod::resource_name, "v1", namespaced, read_as<Pod>},
    {"Service", Service::resource_name, "v1", namespaced, read_as<Service>},
    {"PersistentVolumeClaim", Claim::resource_name, "v1", namespaced, read_as<Claim>},

    workload(Workload::Type::deployment),
    workload(Workload::Type::replica_set),
    workload(Workload::Type::stateful_set),
    workload(Workload::Type::daemon_set),
    workload(Workload::Type::job),
    workload(Workload::Type::cron_job),
    workload(Workload::Type::replication_controller),
    {"HorizontalPodAutoscaler", Autoscaler::resource_name, "v2", namespaced, read_as<Autoscaler>},
    {"ResourceClaimTemplate", DeviceTemplate::resource_name, "v1", namespaced, read_as<DeviceTemplate>},
    {"PriorityClass", PriorityClass::resource_name, "v1", cluster_scoped, read_as<PriorityClass>},
    {"RuntimeClass", RuntimeClass::resource_name, "v1", cluster_scoped, read_as<RuntimeClass>},
    {"WorkloadKind", WorkloadKind::resource_name, "v1alpha1", cluster_scoped, read_workload_kind},
    workload(Workload::Type::rollout, "v1alpha1"),
    {"ScaledObject", Autoscaler::keda_resource_name, "v1alpha1", namespaced, read_as<Autoscaler>},
    {"VerticalPodAutoscaler", Autoscaler::vertical_resource_name, "v1", namespaced, read_as<Autoscaler>},

    {"Injector", Injector::resource_name, "v1alpha1", cluster_scoped, read_as<Injector>},
    {"Namespace", Namespace::resource_name, "v1", cluster_scoped, read_as<Namespace>},
    {"ResourceQuota", Quota::resource_name, "v1", namespaced, read_as<Quota>},
    {"ClusterQuota", Quota::cluster_resource_name, "v1alpha1", cluster_scoped, read_as<Quota>},
    {"QuotaShare", Quota::share_resource_name, "v1alpha1", namespaced, read_as<Quota>},
    {"LimitRange", LimitRange::resource_name, "v1", namespaced, read_as<LimitRange>},

    {"Node", Node::resource_name, "v1", cluster_scoped, read_as<Node>},
    {"CSINode", CsiNode::resource_name, "v1", cluster_scoped, read_as<CsiNode>},
    {"CSIDriver", CsiDriver::resource_name, "v1", cluster_scoped, read_as<CsiDriver>},
    {"PersistentVolume", PersistentVolume::resource_name, "v1", cluster_scoped, read_as<PersistentVolume>},
    {"StorageClass", StorageClass::resource_name, "v1", cluster_scoped, read_as<StorageClass>},
    {"VolumeAttachment", VolumeAttachment::resource_name, "v1", cluster_scoped, read_as<VolumeAttachment>},

    {"PriorityLevelConfiguration", PriorityLevel::resource_name, "v1", cluster_scoped, read_as<PriorityLevel>},
    {"FlowSchema", FlowSchema::resource_name, "v1", cluster_scoped, read_as<FlowSchema>},
    {"DeviceClass", DeviceClass::resource_name, "v1", cluster_scoped, read_as<DeviceClass>},
    // Those without a version come last.
    {"ResourceClaim", DeviceClaim::resource_name, "", namespaced, read_as<DeviceClaim>},
    {"PodGroup", SchedulingGroup::resource_name, "", namespaced, read_as<SchedulingGroup>},
    {"PodTemplate", StoredTemplate::resource_name, "", namespaced, read_as<StoredTemplate>},
});

}  // namespace

std::string_view Kind::group() const { return group_of(resource); }

std::span<const Kind> always_watched_kinds() {
  return {kinds.begin(),
          std::find_if(kinds.begin(), kinds.end(), [](const Kind& kind) { return kind.version.empty(); })};
}

bool is_always_watched(std::string_view resource) {
  const Kind* kind = find_kind(resource);
  return kind != nullptr && !kind->version.empty();
}

const Kind* find_kind(std::string_view resource) {
  for (const Kind& kind : kinds)
    if (kind.resource == resource) return &kind;
  return nullptr;
}

const Kind* find_kind(std::string_view group, std::string_view name) {
  for (const Kind& kind : kinds)
    if (kind.name == name && kind.group() == group) return &kind;
  return nullptr;
}

Object read_bare_object(std::string_view resource, const Field& object, const ReadOptions& options) {
  const Kind* kind = find_kind(resource);
  const Field metadata = object["metadata"];
  Object read;
  read.resource = resource;
  read_metadata(metadata, read);
  if (read.name.empty()) read.name = options.name;
  if (kind == nullptr || kind->namespaced) {
    const std::string_view ns = metadata["namespace"].text();
    read.ns = ns.empty() ? options.ns : ns;
    if (kind != nullptr && read.ns.empty()) metadata["namespace"].fail("is required");
  }
  return read;
}

std::shared_ptr<Object> read_object(std::string_view resource, const Field& object, const ReadOptions& options) {
  Object metadata = read_bare_object(resource, object, options);
  return read_rest(std::move(metadata), object, options);
}

std::shared_ptr<Object> read_rest(Object metadata, const Field& object, const ReadOptions& options) {
  if (const Kind* kind = find_kind(metadata.resource)) return kind->read(std::move(metadata), object, options);
  if (options.described_by == nullptr) return std::make_shared<Object>(std::move(metadata));
  return read_described(std::move(metadata), object, *options.described_by);
}

StoredObject read_stored(std::string_view resource, const Field& object, WallTime now,
                         const WorkloadKind* described_by) {
  const ReadOptions options{.now = now, .stored = true, .described_by = described_by};
  object["metadata"]["name"].required_text();
  try {
    StoredObject stored{.object = read_object(resource, object, options)};
    if (const auto* quota = as<Quota>(stored.object)) stored.fault = join(quota->faults, "; ");
    return stored;
  } catch (const BadInput& fault) {
    return {std::make_shared<Object>(read_bare_object(resource, object, options)), fault.what()};
  }
}

}  // namespace allot
