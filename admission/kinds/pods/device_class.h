#pragma once

#include <string>

#include "admission/kinds/object.h"

namespace allot {

struct DeviceClass final : Object {
  static constexpr std::string_view resource_name = "deviceclasses.resource.k8s.io";
  // A pod may ask for devices of any class under this prefix and the class's name.
  static constexpr std::string_view implicit_prefix = "deviceclass.resource.kubernetes.io/";

  std::string extended_resource;
};

inline void read_body(const Field& object, const ReadOptions& /*options*/, DeviceClass& device_class) {
  device_class.extended_resource = object["spec"]["extendedResourceName"].text();
}

}  // namespace allot
