#pragma once

#include "admission/base/shared.h"
#include "admission/values/resource_list.h"

namespace allot {

struct Resources {
  ResourceList requests;
  ResourceList limits;

  bool operator==(const Resources&) const = default;
};

Resources read_resources(const Field& field);

std::uint64_t hash_of(const Resources& resources);
std::size_t weight_of(const Resources& resources);
// Messages print these amounts, so 1Ki may not stand in for 1024.
bool interchangeable(const Resources& left, const Resources& right);

// A pod's sums.
using Footprint = Shared<Resources>;

// What stands for an extended resource's name in a pod that has shed its lists.
std::string hashed_name(std::string_view name);
// The same sums in bounded room. No quota reads the limit of an extended resource.
Resources with_hashed_names(const Resources& sums);

}  // namespace allot
