#pragma once

#include <optional>
#include <string>

#include "admission/values/labels.h"

namespace allot {

// A disk as its CSI driver names it.
struct Disk {
  std::string driver;
  std::string handle;
  bool in_tree = false;

  bool operator==(const Disk&) const = default;
};

inline constexpr std::string_view portworx_plugin = "kubernetes.io/portworx-volume";
inline constexpr std::string_view portworx_driver = "pxd.portworx.com";

// The disk that a volume or a PersistentVolume's spec names through an in-tree plugin that CSI has replaced.
std::optional<Disk> read_in_tree_disk(const Field& source, const Labels& labels = {});

// The CSI driver that has replaced an in-tree provisioner; empty for any other provisioner.
std::string_view migrated_driver(std::string_view provisioner);

}  // namespace allot
