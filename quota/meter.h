#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "admission/objects/object.h"
#include "admission/objects/pod_spec.h"

namespace allot {

inline constexpr std::string_view count_prefix = "count/";
inline constexpr std::string_view class_infix = ".storageclass.storage.k8s.io/";
inline constexpr std::string_view devices_suffix = ".deviceclass.resource.k8s.io/devices";

// What one key of a quota's `hard` measures. This is the one place that says what an object uses.
struct Meter {
  enum class What {
    nothing,
    objects,
    active_pods,
    request,
    limit,
    node_ports,
    load_balancers,
    claims,
    storage,
    devices
  };

  explicit Meter(std::string_view hard_key);

  std::string key;
  What what = What::nothing;  // Nothing for a key that Kubernetes has no evaluator for.
  std::string resource;       // The objects that it looks at.
  std::string subject;        // A compute resource, a device class, or a storage class (empty for all).

  // Zero for an object of another resource.
  Quantity measure(const Object& object) const;

  // Under a quota on cpu or memory, every container must state that amount. These do not, in the order of names.
  std::vector<std::string> containers_without_amount(const PodSpec& spec) const;
};

// Every key under which `object` uses something, sorted.
std::vector<std::string> keys_used_by(const Object& object);

}  // namespace allot
