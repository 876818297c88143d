#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "admission/object.h"
#include "admission/pod_spec.h"

namespace allot {

// What one key of a quota's `hard` measures. This is the one place that says what an object uses.
struct Meter {
  enum class What { nothing, objects, active_pods, request, limit, node_ports, load_balancers, claims, storage };

  explicit Meter(std::string_view hard_key);

  std::string key;
  What what = What::nothing;  // Nothing for a key that Kubernetes has no evaluator for.
  std::string resource;       // The objects that it looks at.
  std::string subject;        // A compute resource, or a storage class. Empty for all classes.

  // Zero for an object of another resource.
  Quantity measure(const Object& object) const;

  // Under a quota on cpu or memory, every container must state that amount. These do not, in the order of names.
  std::vector<std::string> containers_without_amount(const PodSpec& spec) const;
};

// Every key under which `object` uses something, sorted.
std::vector<std::string> keys_used_by(const Object& object);

}  // namespace allot
