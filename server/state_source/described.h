#pragma once

#include <string_view>

#include "server/state_source/source.h"

namespace allot {

// Finds the description of an object's kind, and gives the object the resource and the scope that it states. Null if
// there is none, or if it is of a namespaced kind and the object has no namespace.
const WorkloadKind* place_described(const SourceScope& scope, const Judge& judge, std::string_view group,
                                    std::string_view kind, Object& object);

}  // namespace allot
