#pragma once

#include <string>

#include "admission/kinds/object.h"

namespace allot {

struct FlowSchema final : Object {
  static constexpr std::string_view resource_name = "flowschemas.flowcontrol.apiserver.k8s.io";

  std::string version;
  std::string priority_level;
};

void read_body(const Field& object, const ReadOptions& options, FlowSchema& schema);

}  // namespace allot
