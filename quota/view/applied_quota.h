#pragma once

#include "admission/json/writer.h"
#include "quota/charge/settings.h"
#include "quota/ledger/account.h"

namespace allot {

inline constexpr std::string_view applied_quota_resource = "appliedquotas.allot.dev";

// What one namespace may know of one ClusterQuota.
struct Applied {
  Standing standing;
  std::vector<std::vector<Holder>> holders;  // For each level, of its fullest line.
  std::vector<std::size_t> fullest;
  std::vector<std::size_t> members;
  std::vector<bool> counted;  // For each meter.
  Mode mode = Mode::enforce;

  // Holders take time by the size of the tree, so they are found only for one that is to be written.
  Applied(const State& state, const QuotaSettings& settings, const Membership& membership, Mode namespace_mode,
          bool with_holders);

  // What the namespace can add now under each key, and the limit that decides that.
  ResourceList available() const;
  ResourceList scale() const;
  // These change with any limit, floor or node on the way, and with any figure at all.
  std::uint64_t terms_hash() const;
  std::uint64_t figures_hash() const;
};

// The whole object, for a server-side apply.
std::string write_applied_quota(const std::string& ns, const Applied& applied, WallTime now);

// Whether a namespace that has not written itself is due a new copy: `available` has moved by a twentieth of its limit,
// or to or from zero.
bool has_moved_much(const ResourceList& written, const Applied& applied);

// Stand-ins for the ClusterQuota and the shares that an AppliedQuota describes, root first. Each has only that
// namespace as a member. All that it reports as used and kept is unseen, until the caller takes off what it can count.
// Throws BadInput.
struct AppliedNodes {
  std::string ns;
  std::vector<std::shared_ptr<Quota>> path;
  ResourceList own_used;
  WallTime as_of;
};
AppliedNodes read_applied_quota(const Field& object);

}  // namespace allot
