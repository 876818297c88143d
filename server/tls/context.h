#pragma once

#include <openssl/x509.h>

#include <chrono>
#include <memory>
#include <vector>

#include "server/tls/identity.h"
#include "server/tls/session.h"

namespace allot {

// One certificate, ready for use, and whom it trusts. Immutable.
//
// Replicas reach each other by pod address, which no certificate names. So a replica is whoever holds our certificate,
// or one from our authorities with one of our names. They learn of a new certificate at different times, and may have
// no authority in common: so each goes on trusting the one that it replaced for a while, and shows that one to a
// replica that still uses it.
class TlsContext : public std::enable_shared_from_this<TlsContext> {
 public:
  // Throws CertificateError. `predecessor` may be null.
  TlsContext(const TlsMaterial& material, const TlsContext* predecessor);

  // This context must outlive their sessions.
  const TlsSettings& server_settings() const { return server_; }
  TlsPlan plan_for_replica() const;

  // After the handshake: the client's certificate is from the client CA, or is a replica's.
  bool trusts_client(const SSL* session) const;
  bool is_replica(const SSL* session) const;

  std::chrono::sys_seconds expiry() const;

 private:
  struct Credential;
  struct Replaced {
    std::shared_ptr<const Credential> credential;
    std::chrono::steady_clock::time_point until;
  };

  // X509_V_OK, or why it is no replica's.
  int verify_replica(X509* certificate, STACK_OF(X509) * issuers) const;
  void choose_certificate(SSL* session) const;

  std::shared_ptr<const Credential> current_;
  std::vector<Replaced> replaced_;  // Newest first.
  Openssl<X509_STORE> client_authorities_;
  TlsSettings server_, client_;
};

}  // namespace allot
