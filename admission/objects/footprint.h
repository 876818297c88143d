#pragma once

#include <memory>

#include "admission/objects/pod_spec.h"

namespace allot {

// A pod's sums. They are the largest part of a cached pod, and the replicas of a workload have the same, so equal
// ones that are made close together on one thread share their memory. Nothing else shows that they do.
class Footprint {
 public:
  Footprint() = default;
  explicit Footprint(Resources sums);

  const Resources& operator*() const { return sums_ ? *sums_ : nothing; }
  const Resources* operator->() const { return &**this; }
  bool operator==(const Footprint& other) const { return **this == *other; }

 private:
  static const Resources nothing;

  std::shared_ptr<const Resources> sums_;
};

}  // namespace allot
