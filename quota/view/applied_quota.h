#pragma once

#include "admission/json/writer.h"
#include "quota/view/quota_view.h"

namespace allot {

inline constexpr std::string_view applied_quota_resource = "appliedquotas.allot.dev";

// What one namespace may know of one ClusterQuota.
struct AppliedQuota {
  static constexpr std::size_t holders_shown = 5;

  QuotaView view;
  Mode mode = Mode::enforce;

  // The first changes with any limit, floor or level on the way, and the second with any figure at all.
  std::uint64_t terms_hash() const;
  std::uint64_t figures_hash() const;

  // Whether a namespace that has not written itself is due a new copy: what is available has moved by a twentieth of
  // its limit, or to or from zero.
  bool has_moved_much(const ResourceList& written_as_available) const;
};

// The whole object, for a server-side apply.
std::string write_applied_quota(const std::string& ns, const AppliedQuota& applied, WallTime now);

// The ClusterQuota and the shares that an AppliedQuota describes, root first. Each has only that namespace as a member.
// All that it reports as used and kept is unseen, until the caller takes off what it can count.
struct AppliedLevels {
  std::string ns;
  std::vector<std::shared_ptr<Quota>> path;
  ResourceList own_used;
  WallTime as_of;
};
// Throws BadInput.
AppliedLevels read_applied_quota(const Field& object);

}  // namespace allot
