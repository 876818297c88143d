#pragma once

#include <optional>
#include <vector>

#include "admission/kinds/pods/device_claim.h"
#include "admission/review.h"
#include "admission/state.h"

namespace allot::forecasting {

// Whether controllers may make objects for the written one, though it is no workload.
bool may_have_companions(const Review& review);

// Those objects: a Service's Endpoints and EndpointSlices, and a PodGroup's ResourceClaims.
std::vector<ObjectPtr> companions_of(const State& state, const Review& review);

// Nothing if the ResourceClaimTemplate is not known.
std::optional<DeviceClaim> claim_from_template(const State& state, const std::string& ns, const TemplatedClaim& wanted);

// The kind of a companion, or of what a workload needs before its pods.
std::string_view kind_of_made_object(const Object& object);

}  // namespace allot::forecasting
