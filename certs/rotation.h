#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "certs/certificate.h"

namespace allot {

// What the replicas share. An authority is replaced in three steps, so that no caller ever meets a certificate that
// it does not trust: publish the next authority, switch the leaf to it, retire the old one.
struct CertificateSet {
  KeyPair leaf, authority;
  KeyPair next_authority;          // Trusted, and signs nothing yet.
  std::string previous_authority;  // Trusted, since a replica may still serve a leaf of it.

  // What callers must trust. The authority that signs comes first.
  std::string bundle() const { return authority.certificate + next_authority.certificate + previous_authority; }
  bool operator==(const CertificateSet&) const = default;
};

struct RotationPolicy {
  std::vector<std::string> names;  // In canonical form.
  std::chrono::seconds certificate_lifetime, authority_lifetime;
};

struct RotationStep {
  CertificateSet set;
  std::string_view description;
};

// The change that is due, if any. Anything is renewed when a third of its life is left, and whatever is missing or
// damaged is made anew. `published_for` is how long callers are known to have had the present bundle.
std::optional<RotationStep> next_rotation_step(const CertificateSet& set, const RotationPolicy& policy,
                                               std::chrono::sys_seconds now, std::chrono::milliseconds published_for);

}  // namespace allot
