#pragma once

#include <span>
#include <string>
#include <string_view>

namespace allot {

inline constexpr std::string_view count_prefix = "count/";
inline constexpr std::string_view class_infix = ".storageclass.storage.k8s.io/";
inline constexpr std::string_view devices_suffix = ".deviceclass.resource.k8s.io/devices";
inline constexpr std::string_view unit_prefix = "unit.allot.dev/";
inline constexpr std::string_view pool_infix = ".pool.allot.dev/";

// One key of a quota, such as requests.cpu, count/jobs.batch or h100.pool.allot.dev/pods, and what it means.
struct QuotaKey {
  enum class Measure {
    nothing,  // Kubernetes accepts the key, and counts nothing under it.
    objects,
    active_pods,
    request,
    limit,
    node_ports,
    load_balancers,
    claims,
    storage,
    devices,
    namespaces,
    unit,  // Its subject is the unit's name.
  };

  explicit QuotaKey(std::string_view spelling = {});

  std::string text;     // As its author wrote it.
  std::string meaning;  // The one spelling that all keys of this meaning share: cpu gives requests.cpu.
  Measure measure = Measure::nothing;
  std::string resource;  // The objects that it looks at.
  std::string subject;   // A compute resource, a device class, or a storage class (empty for all classes).
  std::string pool;

  bool operator==(const QuotaKey& other) const { return meaning == other.meaning; }
  bool counts_nothing() const { return measure == Measure::nothing; }
  bool needs_cluster_quota() const {
    return !pool.empty() || measure == Measure::namespaces || measure == Measure::unit;
  }
  // Whether it is a request such as requests.nvidia.com/gpu.
  bool is_extended() const { return measure == Measure::request && subject.find('/') != std::string::npos; }
  // The resource whose amounts it sums, such as cpu or storage. Empty for a count.
  std::string_view summed_resource() const;
};

// A key that Kubernetes knows by its whole name.
struct StandardKey {
  std::string_view text;
  QuotaKey::Measure measure;
  std::string_view resource;
  std::string_view subject;
};
std::span<const StandardKey> standard_keys();

}  // namespace allot
