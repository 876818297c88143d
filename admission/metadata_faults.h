#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "admission/field.h"

namespace allot {

// What the API server would refuse in the metadata of an object whose name must be a DNS subdomain, in its words.
// Each line starts with the field's path.
std::vector<std::string> metadata_faults(const Field& metadata, std::string_view name);

}  // namespace allot
