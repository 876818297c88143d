#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <string>

namespace allot {

class TlsContext;

// All PEM.
struct TlsMaterial {
  std::string certificate, key;
  std::string peer_authorities;    // Who signs the other replicas' certificates. May be empty.
  std::string client_authorities;  // If not empty, clients are asked for a certificate.

  bool operator==(const TlsMaterial&) const = default;
};

// The certificate in use. Thread-safe. A connection keeps the one that it began with.
class TlsIdentity {
 public:
  // Throws BadInput, and changes nothing, if `material` is unusable.
  void install(const TlsMaterial& material);

  // Until a certificate is installed, connections are closed unanswered.
  bool ready() const { return context() != nullptr; }
  // The epoch until `ready()`. In seconds, since nanoseconds cannot reach the year 9999 that some certificates have.
  std::chrono::sys_seconds expiry() const;

  std::shared_ptr<const TlsContext> context() const;

 private:
  mutable std::mutex mutex_;
  std::shared_ptr<const TlsContext> context_;
};

}  // namespace allot
