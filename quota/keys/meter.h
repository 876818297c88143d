#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "admission/kinds/object.h"
#include "admission/kinds/pods/pod_spec.h"

namespace allot {

inline constexpr std::string_view count_prefix = "count/";
inline constexpr std::string_view class_infix = ".storageclass.storage.k8s.io/";
inline constexpr std::string_view devices_suffix = ".deviceclass.resource.k8s.io/devices";
inline constexpr std::string_view pool_infix = ".pool.allot.dev/";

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

  std::string pool;  // Of a key such as h100.pool.allot.dev/pods.

  // A quota sets the rest, by what it is and by the cluster's DeviceClasses.
  bool strict = false;                      // See Pod::strict_sums.
  std::vector<std::string> device_classes;  // ResourceClaims on these count too,
  std::vector<std::string> aliases;         // and so do requests under these other names for the same devices.

  bool means_the_same(const Meter& other) const;
  bool operator==(const Meter&) const = default;

  // Zero for an object of another resource. It is for the caller to know whether the object is in the pool.
  Quantity measure(const Object& object) const;

  // Under a quota on cpu or memory, every container must state that amount. Nothing for any other key.
  std::optional<std::size_t> must_be_stated() const;
};

// Every key under which `object` uses something, sorted.
std::vector<std::string> keys_used_by(const Object& object);

}  // namespace allot
