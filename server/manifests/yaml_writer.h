#pragma once

#include <string>

#include "admission/json/field.h"

namespace allot {

// One document in block style, with libyaml. A string that kubectl would read as anything else is quoted.
std::string to_yaml(const Field& value);

}  // namespace allot
