#pragma once

#include <string>
#include <vector>

#include "admission/kinds/object.h"

namespace allot {

struct CsiNode final : Object {
  static constexpr std::string_view resource_name = "csinodes.storage.k8s.io";

  std::vector<std::pair<std::string, std::int64_t>> limits;  // By driver, for those that state a count.
  std::vector<std::string> unlimited;                        // The other drivers.
  bool portworx_migrated = false;
};

void read_body(const Field& object, const ReadOptions& options, CsiNode& node);

}  // namespace allot
