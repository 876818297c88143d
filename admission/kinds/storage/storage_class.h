#pragma once

#include <string>

#include "admission/kinds/object.h"

namespace allot {

struct StorageClass final : Object {
  static constexpr std::string_view resource_name = "storageclasses.storage.k8s.io";

  std::string provisioner;
  bool is_default = false;
  WallTime created;
};

void read_body(const Field& object, const ReadOptions& options, StorageClass& storage_class);

}  // namespace allot
