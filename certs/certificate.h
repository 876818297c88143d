#pragma once

#include <chrono>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace allot {

class CertificateError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// In PEM. The certificate may be followed by its chain.
struct KeyPair {
  std::string certificate, key;

  bool operator==(const KeyPair&) const = default;
};

struct CertificateFacts {
  std::chrono::sys_seconds not_before, not_after;
  std::vector<std::string> names;  // DNS names and IP addresses, each in canonical form.
};

// A new certificate is valid from this long ago, since the API server's clock may be behind ours.
inline constexpr std::chrono::minutes certificate_backdating{5};

// All of these throw CertificateError. New keys are ECDSA P-256, whose handshakes are the cheapest that Go accepts.

KeyPair make_authority(std::chrono::sys_seconds now, std::chrono::seconds lifetime);
// Ends no later than its authority.
KeyPair make_leaf(const KeyPair& authority, const std::vector<std::string>& names, std::chrono::sys_seconds now,
                  std::chrono::seconds lifetime);
KeyPair make_self_signed(const std::vector<std::string>& names, std::chrono::sys_seconds now,
                         std::chrono::seconds lifetime);

// Also throws if the key is not the certificate's.
CertificateFacts check_pair(const KeyPair& pair);
bool signed_by(std::string_view certificate, std::string_view authority);

// Lower case for a DNS name, and the shortest form for an IP address. Throws if `name` is neither.
std::string canonical_name(std::string_view name);

}  // namespace allot
