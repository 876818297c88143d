#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "admission/kinds/object.h"

namespace allot {

// What the API server would refuse in the metadata of an object whose name must be a DNS subdomain, in its words.
// Each line starts with the field's path.
std::vector<std::string> metadata_faults(const Field& metadata, std::string_view name);

// Such as cpu or example.com/gpu.
bool is_qualified_name(std::string_view text);
bool is_label_value(std::string_view text);

// A name that no namespace can have is a slip that would put the object under no quota.
std::optional<std::string> namespace_fault(const Object& object);

}  // namespace allot
