#pragma once

#include "admission/kinds/object.h"

namespace allot {

struct Service final : Object {
  static constexpr std::string_view resource_name = "services";

  bool load_balancer = false;
  std::int64_t node_ports = 0;
  // For a Service that selects pods, controllers make an Endpoints, and an EndpointSlice for each IP family.
  int endpoint_slices = 0;
};

void read_body(const Field& object, const ReadOptions& options, Service& service);

}  // namespace allot
