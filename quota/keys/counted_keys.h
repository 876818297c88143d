#pragma once

#include <set>
#include <string>
#include <string_view>

#include "admission/policy/quota.h"

namespace allot {

// Whether it is one of Kubernetes' own, and so cannot go away as a custom resource can.
bool is_built_in(std::string_view resource);

// The resources that a quota's keys count, and that are watched only for that. Any extended resource may be a device
// that ResourceClaims ask for too.
std::set<std::string> further_resources(const Quota& quota);

// False for what `count/` can never count: a misspelt built-in resource, or one that has no namespace.
bool can_be_counted(std::string_view resource);

// The built-in resource whose plural is like that of `resource`, whatever its group. Empty if there is none.
std::string_view likely_resource(std::string_view resource);

// Whether it reads as a custom resource, though perhaps in the wrong case.
bool looks_custom(std::string_view resource);

}  // namespace allot
