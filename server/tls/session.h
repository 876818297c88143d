#pragma once

#include <openssl/bio.h>
#include <openssl/types.h>

#include <memory>
#include <string>
#include <string_view>

#include "certs/x509.h"

namespace allot {

using TlsSettings = std::shared_ptr<SSL_CTX>;

struct EndTlsSession {
  std::shared_ptr<const void> callback_data;  // Lives as long as the session.
  void operator()(SSL* session) const;
};
using TlsSession = std::unique_ptr<SSL, EndTlsSession>;

enum class TlsRole { client, server };

// These throw CertificateError.

// TLS 1.2 or later, with forward secrecy and authenticated ciphers only. It verifies nothing yet.
TlsSettings make_tls_settings(TlsRole role);
void present(SSL_CTX* settings, const ParsedPair& pair);
void present(SSL* session, const ParsedPair& pair);
// As in Go, each certificate is an anchor, whether or not it is a root.
void trust(X509_STORE* store, std::string_view certificates);

TlsSession begin_tls_session(SSL_CTX* settings, TlsRole role, std::shared_ptr<const void> callback_data = {});
void announce_server_name(SSL* session, std::string name);

// Why the last call failed. Empties this thread's error queue.
std::string describe_tls_failure(const SSL* session);

}  // namespace allot
