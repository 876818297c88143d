#pragma once

#include <string>

#include "admission/kinds/object.h"

namespace allot {

struct VolumeAttachment final : Object {
  static constexpr std::string_view resource_name = "volumeattachments.storage.k8s.io";

  std::string attacher;
  std::string node_name;
  std::string volume_name;
};

void read_body(const Field& object, const ReadOptions& options, VolumeAttachment& attachment);

}  // namespace allot
