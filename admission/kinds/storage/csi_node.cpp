#include "admission/kinds/storage/csi_node.h"

#include <fmt/core.h>

#include "admission/kinds/storage/disk.h"

namespace allot {

void read_body(const Field& object, const ReadOptions& /*options*/, CsiNode& node) {
  for (const Field driver : object["spec"]["drivers"].items())
    if (const auto count = driver["allocatable"]["count"].integer())
      node.limits.emplace_back(driver["name"].text(), *count);
    else
      node.unlimited.push_back(driver["name"].string());
  const Field migrated = object["metadata"]["annotations"]["storage.alpha.kubernetes.io/migrated-plugins"];
  node.portworx_migrated =
      fmt::format(",{},", migrated.text()).find(fmt::format(",{},", portworx_plugin)) != std::string::npos;
}

}  // namespace allot
