#pragma once

#include "admission/kinds/object.h"
#include "admission/values/labels.h"

namespace allot {

// Only pods and claims are in any scope.
bool in_scope(const Requirement& scope, const Object& object);

// Whether some scope could hold one version of an object and not the other.
bool changes_scope(const Object& old, const Object& now);

}  // namespace allot
