#pragma once

#include <string_view>

#include "admission/json/field.h"

namespace allot {

// A guess at whether an operator makes pods for an object of a custom kind: from the kind, or from the words in `spec`.
bool may_make_pods(std::string_view group, std::string_view kind, const Field& spec);

}  // namespace allot
