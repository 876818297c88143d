#pragma once

#include "quota/view/enforcement.h"
#include "quota/view/stored_status.h"

namespace allot {

inline constexpr std::size_t max_status_namespaces = 50;

// What goes into the status of a ClusterQuota or a QuotaShare, besides its totals.
struct StatusFacts {
  Surroundings surroundings;
  Mode mode = Mode::enforce;          // That of the ClusterQuota.
  std::vector<ObjectPtr> namespaces;  // Of its members, or null where the object is absent.
  std::vector<std::string> pool_faults;
  std::vector<WouldRefuse> would_refuse;
  WallTime now;
};

// Each gives the patch for the status subresource of `stored`, or nothing if that is true already or while usage is
// still being counted. This is a JSON patch. The holders of `view` are its members.
std::optional<std::string> shared_status_patch(const Quota& stored, LevelView view, const StatusFacts& facts);
// For a share that binds no one, and why.
std::optional<std::string> detached_status_patch(const Quota& stored, const std::string& fault,
                                                 const StatusFacts& facts);

// This is a merge patch.
std::optional<std::string> resource_quota_status_patch(const Quota& stored, const LevelView& view);

}  // namespace allot
