#include "server/tls/session.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include "admission/base/text.h"

namespace allot {
namespace {

void require(bool succeeded) { require_openssl(succeeded, "cannot set up TLS"); }

// `use` takes the leaf, the key and the rest of the chain.
template <class Use>
void use_pair(const ParsedPair& pair, Use use) {
  STACK_OF(X509)* issuers = sk_X509_new_null();
  for (std::size_t i = 1; i < pair.chain.size(); ++i) sk_X509_push(issuers, pair.chain[i].get());
  const bool used = use(pair.leaf(), pair.key.get(), issuers) == 1;
  sk_X509_free(issuers);
  require_openssl(used, "cannot use the certificate");
}

}  // namespace

TlsSettings make_tls_settings(TlsRole role) {
  TlsSettings settings(SSL_CTX_new(role == TlsRole::server ? TLS_server_method() : TLS_client_method()), SSL_CTX_free);
  SSL_CTX* context = settings.get();
  require(context != nullptr);
  require(SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION) == 1);
  // AES-128-GCM is the cheapest where the processor helps. A client without such help puts ChaCha20 first.
  require(SSL_CTX_set_ciphersuites(context,
                                   "TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256") == 1);
  require(SSL_CTX_set_cipher_list(context, "ECDHE+AESGCM+AES128:ECDHE+AESGCM:ECDHE+CHACHA20") == 1);
  SSL_CTX_set_options(context, SSL_OP_CIPHER_SERVER_PREFERENCE | SSL_OP_PRIORITIZE_CHACHA | SSL_OP_NO_RENEGOTIATION);

  // The API server never resumes a session, so tickets would be made for nothing.
  SSL_CTX_set_options(context, SSL_OP_NO_TICKET);
  SSL_CTX_set_num_tickets(context, 0);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);

  SSL_CTX_set_read_ahead(context, 1);
  SSL_CTX_set_mode(context, SSL_MODE_NO_AUTO_CHAIN);
  return settings;
}

void present(SSL_CTX* settings, const ParsedPair& pair) {
  use_pair(pair, [&](auto... parts) { return SSL_CTX_use_cert_and_key(settings, parts..., 1); });
}

void present(SSL* session, const ParsedPair& pair) {
  SSL_certs_clear(session);  // OpenSSL keeps one for each type of key.
  use_pair(pair, [&](auto... parts) { return SSL_use_cert_and_key(session, parts..., 1); });
}

void trust(X509_STORE* store, std::string_view certificates) {
  require(store != nullptr && X509_STORE_set_flags(store, X509_V_FLAG_PARTIAL_CHAIN) == 1);
  for (const auto& certificate : read_certificates(certificates)) {
    require(X509_STORE_add_cert(store, certificate.get()) == 1);
  }
}

TlsSettings make_client_settings(std::string_view authority, const KeyPair& client, bool verify) {
  TlsSettings settings = make_tls_settings(TlsRole::client);
  SSL_CTX_set_verify(settings.get(), verify ? SSL_VERIFY_PEER : SSL_VERIFY_NONE, nullptr);
  std::string_view part = "certificate authority";
  try {
    if (!authority.empty()) {
      trust(SSL_CTX_get_cert_store(settings.get()), authority);
    } else if (verify) {
      require_openssl(SSL_CTX_set_default_verify_paths(settings.get()) == 1, "cannot load the system's");
    }
    part = "client certificate";
    if (client != KeyPair{}) present(settings.get(), ParsedPair(client));
  } catch (const CertificateError& error) {
    throw CertificateError(std::string(part) + ": " + error.what());
  }
  return settings;
}

TlsPlan plan_for_server(TlsSettings settings, std::string name) {
  if (name.ends_with('.')) name.pop_back();
  return {std::move(settings), [name](SSL* session) {
            X509_VERIFY_PARAM* expected = SSL_get0_param(session);
            if (X509_VERIFY_PARAM_set1_ip_asc(expected, name.c_str()) == 1) return;
            // No common name, and a wildcard only as a whole label.
            ERR_clear_error();
            X509_VERIFY_PARAM_set_hostflags(expected,
                                            X509_CHECK_FLAG_NEVER_CHECK_SUBJECT | X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
            // To OpenSSL, an empty name matches any, and one that starts with a dot matches every subdomain.
            require_openssl(!name.empty() && name.front() != '.' &&
                                X509_VERIFY_PARAM_set1_host(expected, name.data(), name.size()) == 1,
                            "cannot verify the server name " + in_quotes(name));
            announce_server_name(session, name);
          }};
}

void announce_server_name(SSL* session, std::string name) {
  require(SSL_set_tlsext_host_name(session, name.data()) == 1);
}

}  // namespace allot
