#pragma once

#include <openssl/bio.h>
#include <openssl/types.h>

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "certs/x509.h"

namespace allot {

using TlsSettings = std::shared_ptr<SSL_CTX>;

// How to begin a session as a client.
struct TlsPlan {
  TlsSettings settings;               // Null for no TLS.
  std::function<void(SSL*)> prepare;  // It lives as long as the session, and may own what OpenSSL's callbacks use.
};

enum class TlsRole { client, server };

// These throw CertificateError.

// TLS 1.2 or later, with forward secrecy and authenticated ciphers only. It verifies nothing yet.
TlsSettings make_tls_settings(TlsRole role);
void present(SSL_CTX* settings, const ParsedPair& pair);
void present(SSL* session, const ParsedPair& pair);
// As in Go, each certificate is an anchor, whether or not it is a root.
void trust(X509_STORE* store, std::string_view certificates);

// For a client that trusts `authority`, or else the system's, and presents `client` unless that is empty.
TlsSettings make_client_settings(std::string_view authority, const KeyPair& client, bool verify);
// The server must have that name or address, by Go's rules.
TlsPlan plan_for_server(TlsSettings settings, std::string name);

void announce_server_name(SSL* session, std::string name);

}  // namespace allot
