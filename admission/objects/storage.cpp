#include "admission/objects/storage.h"

#include <fmt/core.h>

#include <array>

namespace allot {
namespace {

// aws://zone/vol-1 and vol-1 are one disk.
std::string ebs_handle(std::string_view id, const Labels& /*labels*/) {
  if (!id.starts_with("aws://")) return std::string(id);
  while (id.ends_with('/')) id.remove_suffix(1);
  return std::string(id.substr(id.rfind('/') + 1));
}

std::string gce_handle(std::string_view name, const Labels& labels) {
  std::string_view zones = find_label(labels, "failure-domain.beta.kubernetes.io/zone").value_or("");
  if (zones.empty()) zones = find_label(labels, "topology.kubernetes.io/zone").value_or("");
  const std::size_t separator = zones.find("__");
  if (separator == std::string_view::npos)
    return fmt::format("projects/UNSPECIFIED/zones/{}/disks/{}", zones.empty() ? "UNSPECIFIED" : zones, name);
  return fmt::format("projects/UNSPECIFIED/regions/{}/disks/{}", zones.substr(0, zones.rfind('-', separator)), name);
}

std::string same_handle(std::string_view id, const Labels& /*labels*/) { return std::string(id); }

struct InTreePlugin {
  std::string_view name;
  std::string_view driver;
  std::string_view source_field;
  std::string_view id_field;
  std::string (*handle)(std::string_view id, const Labels& labels);
};

constexpr std::string_view portworx_plugin = "kubernetes.io/portworx-volume";

constexpr std::array<InTreePlugin, 5> in_tree_plugins{{
    {"kubernetes.io/aws-ebs", "ebs.csi.aws.com", "awsElasticBlockStore", "volumeID", ebs_handle},
    {"kubernetes.io/gce-pd", "pd.csi.storage.gke.io", "gcePersistentDisk", "pdName", gce_handle},
    {"kubernetes.io/azure-disk", "disk.csi.azure.com", "azureDisk", "diskURI", same_handle},
    {"kubernetes.io/cinder", "cinder.csi.openstack.org", "cinder", "volumeID", same_handle},
    {portworx_plugin, portworx_driver, "portworxVolume", "volumeID", same_handle},
}};

}  // namespace

std::optional<Disk> read_in_tree_disk(const Field& source, const Labels& labels) {
  for (const InTreePlugin& plugin : in_tree_plugins)
    if (const Field disk = source[plugin.source_field])
      return Disk{std::string(plugin.driver), plugin.handle(disk[plugin.id_field].text(), labels), true};
  return std::nullopt;
}

std::string_view migrated_driver(std::string_view provisioner) {
  for (const InTreePlugin& plugin : in_tree_plugins)
    if (plugin.name == provisioner) return plugin.driver;
  return {};
}

void read_body(const Field& object, const ReadOptions& /*options*/, Claim& claim) {
  const Field spec = object["spec"];
  const Field status = object["status"];
  const Field annotation = object["metadata"]["annotations"]["volume.beta.kubernetes.io/storage-class"];
  if (const Field name = annotation ? annotation : spec["storageClassName"]) claim.storage_class = name.text();
  claim.requests = read_resource_list(spec["resources"]["requests"]);
  const Quantity* request = claim.requests.find("storage");
  if (request == nullptr) spec["resources"]["requests"]["storage"].fail("is required");
  claim.storage = std::max(*request, read_quantity(status["allocatedResources"]["storage"]));
  claim.storage.round_up_to_unit();
  claim.volume_name = spec["volumeName"].text();
  for (const Field& name : {spec["volumeAttributesClassName"], status["currentVolumeAttributesClassName"],
                            status["modifyVolumeStatus"]["targetVolumeAttributesClassName"]})
    if (!name.text().empty()) claim.attributes_classes.push_back(name.string());
}

void read_body(const Field& object, const ReadOptions& /*options*/, PersistentVolume& volume) {
  if (const Field csi = object["spec"]["csi"]) {
    volume.disk = Disk{csi["driver"].string(), csi["volumeHandle"].string()};
  } else {
    volume.disk = read_in_tree_disk(object["spec"], read_labels(object["metadata"]["labels"]));
  }
}

void read_body(const Field& object, const ReadOptions& options, StorageClass& storage_class) {
  const Field annotations = object["metadata"]["annotations"];
  storage_class.provisioner = object["provisioner"].text();
  storage_class.is_default = annotations["storageclass.kubernetes.io/is-default-class"].text() == "true" ||
                             annotations["storageclass.beta.kubernetes.io/is-default-class"].text() == "true";
  storage_class.created = read_timestamp(object["metadata"]["creationTimestamp"]).value_or(options.now);
}

void read_body(const Field& object, const ReadOptions& /*options*/, CsiNode& node) {
  for (const Field driver : object["spec"]["drivers"].items())
    if (const auto count = driver["allocatable"]["count"].integer())
      node.limits.emplace_back(driver["name"].text(), *count);
  const Field migrated = object["metadata"]["annotations"]["storage.alpha.kubernetes.io/migrated-plugins"];
  node.portworx_migrated =
      fmt::format(",{},", migrated.text()).find(fmt::format(",{},", portworx_plugin)) != std::string::npos;
}

void read_body(const Field& object, const ReadOptions& /*options*/, VolumeAttachment& attachment) {
  const Field spec = object["spec"];
  attachment.attacher = spec["attacher"].text();
  attachment.node_name = spec["nodeName"].text();
  attachment.volume_name = spec["source"]["persistentVolumeName"].text();
}

}  // namespace allot
