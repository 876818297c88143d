#pragma once

#include <string>
#include <string_view>

namespace allot {

// deployments and apps give deployments.apps, and back.
std::string qualified_resource(std::string_view plural, std::string_view group);
std::string_view plural_of(std::string_view resource);
std::string_view group_of(std::string_view resource);

// apps/v1 gives apps, and v1 nothing.
std::string_view group_of_version(std::string_view api_version);

}  // namespace allot
