#pragma once

#include <optional>

#include "admission/kinds/object.h"
#include "admission/kinds/storage/disk.h"

namespace allot {

struct PersistentVolume final : Object {
  static constexpr std::string_view resource_name = "persistentvolumes";

  std::optional<Disk> disk;  // None for a volume that takes no slot.
};

void read_body(const Field& object, const ReadOptions& options, PersistentVolume& volume);

}  // namespace allot
