#include "quota/forecast/model/companions.h"

#include <fmt/core.h>

#include "admission/kinds/cluster/service.h"
#include "admission/kinds/pods/scheduling_group.h"
#include "admission/known_kinds.h"

namespace allot::forecasting {
namespace {

constexpr std::string_view endpoints_resource = "endpoints";
constexpr std::string_view slices_resource = "endpointslices.discovery.k8s.io";

int slices_of(const ObjectPtr& service) {
  return as<Service>(service) != nullptr ? as<Service>(service)->endpoint_slices : 0;
}

}  // namespace

bool may_have_companions(const Review& review) {
  return review.subresource.empty() && (slices_of(review.object) > slices_of(review.old_object) ||
                                        (as<SchedulingGroup>(review.object) != nullptr && !review.old_object));
}

std::vector<ObjectPtr> companions_of(const State& state, const Review& review) {
  std::vector<ObjectPtr> made;
  if (!may_have_companions(review)) return made;
  const auto add = [&]<class T>(T object, std::string_view resource, const std::string& name) {
    object.resource = resource;
    object.ns = review.ns;
    object.name = name;
    if (state.find(resource, review.ns, name) == nullptr) made.push_back(std::make_shared<T>(std::move(object)));
  };
  // The names of all but an Endpoints are generated. With a slash, the names here are those of no real object.
  const std::string& owner = review.object->name;
  if (const auto* group = as<SchedulingGroup>(review.object)) {
    for (const TemplatedClaim& wanted : group->claims)
      if (const std::optional<DeviceClaim> claim = claim_from_template(state, review.ns, wanted))
        add(*claim, DeviceClaim::resource_name, fmt::format("PodGroup/{}/{}", owner, wanted.name));
    return made;
  }
  if (slices_of(review.old_object) == 0) add(Object(), endpoints_resource, owner);
  for (int slice = slices_of(review.old_object); slice < slices_of(review.object); ++slice)
    add(Object(), slices_resource, fmt::format("Service/{}/{}", owner, slice));
  return made;
}

std::optional<DeviceClaim> claim_from_template(const State& state, const std::string& ns,
                                               const TemplatedClaim& wanted) {
  const auto* found = state.get<DeviceTemplate>(ns, wanted.template_name);
  if (found == nullptr) return std::nullopt;
  DeviceClaim claim;
  claim.resource = DeviceClaim::resource_name;
  claim.ns = ns;
  claim.devices = found->devices;
  return claim;
}

std::string_view kind_of_made_object(const Object& object) {
  if (const Kind* kind = find_kind(object.resource)) return kind->name;
  if (object.resource == endpoints_resource) return "Endpoints";
  return object.resource == slices_resource ? "EndpointSlice" : "ControllerRevision";
}

}  // namespace allot::forecasting
