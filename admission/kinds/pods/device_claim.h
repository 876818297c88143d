#pragma once

#include <string_view>

#include "admission/kinds/object.h"
#include "admission/values/resource_list.h"

namespace allot {

// A ResourceClaim.
struct DeviceClaim final : Object {
  static constexpr std::string_view resource_name = "resourceclaims.resource.k8s.io";

  ResourceList devices;                // The most that it can be given, by device class.
  bool for_extended_resource = false;  // The scheduler made it, for what its owner asks as an extended resource.

  std::size_t weight() const override { return weight_of(devices); }
  std::shared_ptr<Object> shed() const override;  // With hashed names.
};

// A ResourceClaimTemplate.
struct DeviceTemplate final : Object {
  static constexpr std::string_view resource_name = "resourceclaimtemplates.resource.k8s.io";

  ResourceList devices;

  std::size_t weight() const override { return weight_of(devices); }
  std::shared_ptr<Object> shed() const override { return with_only_metadata<DeviceTemplate>(*this); }
};

void read_body(const Field& object, const ReadOptions& options, DeviceTemplate& claims);
void read_body(const Field& object, const ReadOptions& options, DeviceClaim& claim);

}  // namespace allot
