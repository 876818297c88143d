#pragma once

#include <optional>
#include <string>
#include <vector>

#include "admission/objects/labels.h"
#include "admission/objects/object.h"
#include "admission/objects/resource_list.h"

namespace allot {

struct Claim final : Object {
  static constexpr std::string_view resource_name = "persistentvolumeclaims";

  // From the beta annotation, even if that is empty, else from the field. With neither, the default class applies.
  std::optional<std::string> storage_class;
  ResourceList requests;
  Quantity storage;  // What quota charges: the larger of the request and the allocation, in whole bytes.
  std::string volume_name;
  std::vector<std::string> attributes_classes;  // Wanted, current and target.
};

// A disk as its CSI driver names it.
struct Disk {
  std::string driver;
  std::string handle;
  bool in_tree = false;

  bool operator==(const Disk&) const = default;
};

struct PersistentVolume final : Object {
  static constexpr std::string_view resource_name = "persistentvolumes";

  std::optional<Disk> disk;  // None for a volume that takes no slot.
};

struct StorageClass final : Object {
  static constexpr std::string_view resource_name = "storageclasses.storage.k8s.io";

  std::string provisioner;
  bool is_default = false;
  WallTime created;
};

struct CsiNode final : Object {
  static constexpr std::string_view resource_name = "csinodes.storage.k8s.io";

  std::vector<std::pair<std::string, std::int64_t>> limits;  // By driver, for those that state a count.
  bool portworx_migrated = false;
};

struct VolumeAttachment final : Object {
  static constexpr std::string_view resource_name = "volumeattachments.storage.k8s.io";

  std::string attacher;
  std::string node_name;
  std::string volume_name;
};

inline constexpr std::string_view portworx_driver = "pxd.portworx.com";

// The disk that a volume or a PersistentVolume's spec names through an in-tree plugin that CSI has replaced.
std::optional<Disk> read_in_tree_disk(const Field& source, const Labels& labels = {});

// The CSI driver that has replaced an in-tree provisioner; empty for any other provisioner.
std::string_view migrated_driver(std::string_view provisioner);

// Also reads a claim template.
void read_body(const Field& object, const ReadOptions& options, Claim& claim);
void read_body(const Field& object, const ReadOptions& options, PersistentVolume& volume);
void read_body(const Field& object, const ReadOptions& options, StorageClass& storage_class);
void read_body(const Field& object, const ReadOptions& options, CsiNode& node);
void read_body(const Field& object, const ReadOptions& options, VolumeAttachment& attachment);

}  // namespace allot
