#include "admission/kinds/storage/disk.h"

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

}  // namespace allot
