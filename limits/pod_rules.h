#pragma once

#include <string>
#include <vector>

#include "admission/kinds/pods/pod_spec.h"

namespace allot {

// Whether a request may be below its limit.
bool can_be_overcommitted(std::string_view name);
// Whether a container may ask for it.
bool is_container_resource(std::string_view name);

// Why the API server would refuse these resources: those of a template as written, or those of a pod with its defaults.
std::vector<std::string> resource_faults(const PodSpec& spec);

}  // namespace allot
