#include "certs/rotation.h"

#include <algorithm>

namespace allot {
namespace {

using std::chrono::milliseconds;
using std::chrono::sys_seconds;

constexpr milliseconds longest_overlap = std::chrono::minutes(5);

std::optional<CertificateFacts> usable(const KeyPair& pair, sys_seconds now) {
  if (pair.certificate.empty()) return std::nullopt;
  try {
    CertificateFacts facts = check_pair(pair);
    if (now >= facts.not_after) return std::nullopt;
    return facts;
  } catch (const CertificateError&) {
    return std::nullopt;
  }
}

// Its own, not the policy's: replicas whose flags differ during an upgrade must agree on what is due.
milliseconds life_of(const CertificateFacts& facts) {
  return facts.not_after - facts.not_before - certificate_backdating;
}

bool due(const CertificateFacts& facts, sys_seconds now) { return facts.not_after - now <= life_of(facts) / 3; }

CertificateSet under(const KeyPair& authority, const RotationPolicy& policy, sys_seconds now) {
  return {.leaf = make_leaf(authority, policy.names, now, policy.certificate_lifetime), .authority = authority};
}

std::optional<RotationStep> next_leaf_step(CertificateSet set, const CertificateFacts& authority,
                                           const RotationPolicy& policy, sys_seconds now) {
  const auto leaf = usable(set.leaf, now);
  if (!leaf || !signed_by(set.leaf.certificate, set.authority.certificate) ||
      (due(*leaf, now) && leaf->not_after < authority.not_after)) {
    set.leaf = make_leaf(set.authority, policy.names, now, policy.certificate_lifetime);
    return RotationStep{set, "renewed the certificate"};
  }

  // Names are only added, or replicas with different flags would undo each other. Others go at the next renewal.
  std::vector<std::string> names = leaf->names;
  for (const std::string& name : policy.names) {
    if (std::find(names.begin(), names.end(), name) == names.end()) names.push_back(name);
  }
  if (names == leaf->names) return std::nullopt;
  set.leaf = make_leaf(set.authority, names, now, policy.certificate_lifetime);
  return RotationStep{set, "added names to the certificate"};
}

}  // namespace

std::optional<RotationStep> next_rotation_step(const CertificateSet& set, const RotationPolicy& policy, sys_seconds now,
                                               milliseconds published_for) {
  const auto authority = usable(set.authority, now);
  const bool has_next = usable(set.next_authority, now).has_value();
  if (!authority && !has_next) {
    return RotationStep{under(make_authority(now, policy.authority_lifetime), policy, now), "made a CA"};
  }

  const bool settled = authority && published_for >= std::min(life_of(*authority) / 12, longest_overlap);
  if (!authority || (has_next && settled)) {
    CertificateSet switched = under(set.next_authority, policy, now);
    if (authority) switched.previous_authority = set.authority.certificate;
    return RotationStep{switched, "switched to the next CA"};
  }

  CertificateSet changed = set;
  if (!has_next && due(*authority, now)) {
    changed.next_authority = make_authority(now, policy.authority_lifetime);
    return RotationStep{changed, "made the next CA"};
  }
  if (!has_next && set.next_authority != KeyPair{}) {
    changed.next_authority = {};
    return RotationStep{changed, "dropped a next CA that was unusable"};
  }
  if (!set.previous_authority.empty() && settled) {
    changed.previous_authority.clear();
    return RotationStep{changed, "retired the previous CA"};
  }
  return next_leaf_step(changed, *authority, policy, now);
}

}  // namespace allot
