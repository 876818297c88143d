#pragma once

#include <map>
#include <string>

#include "admission/policy/quota.h"

namespace allot {

// What a quota's status says is used, as far as it can be trusted. Whoever may write it may write anything.
struct Reported {
  explicit Reported(const Quota& quota, bool of_any_generation = false);

  ResourceList used;
  std::map<std::string, ResourceList, std::less<>> members;
};

}  // namespace allot
