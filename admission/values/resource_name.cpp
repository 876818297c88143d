#include "admission/values/resource_name.h"

namespace allot {

std::string qualified_resource(std::string_view plural, std::string_view group) {
  std::string resource(plural);
  if (!group.empty()) resource.append(".").append(group);
  return resource;
}

std::string_view plural_of(std::string_view resource) { return resource.substr(0, resource.find('.')); }

std::string_view group_of(std::string_view resource) {
  const std::size_t dot = resource.find('.');
  return dot == std::string_view::npos ? std::string_view() : resource.substr(dot + 1);
}

std::string_view group_of_version(std::string_view api_version) {
  const std::size_t slash = api_version.find('/');
  return api_version.substr(0, slash == std::string_view::npos ? 0 : slash);
}

}  // namespace allot
