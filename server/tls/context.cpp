#include "server/tls/context.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <algorithm>

namespace allot {
namespace {

using std::chrono::steady_clock;

constexpr std::chrono::minutes grace{10};  // Kubelets update a mounted Secret within about two minutes.
constexpr std::size_t max_replaced = 4;
constexpr std::string_view hint_suffix = ".replica.allot";

int verify(X509_STORE* store, X509* certificate, STACK_OF(X509) * issuers, int purpose = 0) {
  const Openssl<X509_STORE_CTX> verification(X509_STORE_CTX_new());
  int result = X509_V_ERR_OUT_OF_MEM;
  if (verification && X509_STORE_CTX_init(verification.get(), store, certificate, issuers) == 1 &&
      (purpose == 0 || X509_STORE_CTX_set_purpose(verification.get(), purpose) == 1)) {
    const bool verified = X509_verify_cert(verification.get()) == 1;
    result = verified ? X509_V_OK : std::max(X509_STORE_CTX_get_error(verification.get()), X509_V_ERR_UNSPECIFIED);
  }
  ERR_clear_error();
  return result;
}

// Anyone may have a certificate for localhost, so such names count only if there is no other.
std::vector<std::string> distinctive_names(const std::vector<std::string>& names) {
  std::vector<std::string> distinctive = names;
  std::erase_if(distinctive,
                [](const std::string& name) { return name == "localhost" || name == "127.0.0.1" || name == "::1"; });
  return distinctive.empty() ? names : distinctive;
}

// Sent as the server name, to say which certificate we use.
std::string hint_for(const X509* certificate) { return fingerprint(certificate) + std::string(hint_suffix); }

}  // namespace

struct TlsContext::Credential {
  explicit Credential(const TlsMaterial& material)
      : pair({material.certificate, material.key}),
        facts(facts_of(pair.leaf())),
        names(distinctive_names(facts.names)),
        hint(hint_for(pair.leaf())),
        authorities(X509_STORE_new()) {
    trust(authorities.get(), material.certificate + "\n" + material.peer_authorities);
  }

  // The purpose is not checked: a serving certificate often lacks client authentication.
  int verify_replica(X509* certificate, STACK_OF(X509) * issuers) const {
    const int result = verify(authorities.get(), certificate, issuers);
    if (result != X509_V_OK || X509_cmp(certificate, pair.leaf()) == 0) return result;
    const std::vector<std::string> theirs = facts_of(certificate).names;
    const bool shared = std::find_first_of(names.begin(), names.end(), theirs.begin(), theirs.end()) != names.end();
    return shared ? X509_V_OK : X509_V_ERR_HOSTNAME_MISMATCH;
  }

  ParsedPair pair;
  CertificateFacts facts;
  std::vector<std::string> names;
  std::string hint;
  Openssl<X509_STORE> authorities;
};

TlsContext::TlsContext(const TlsMaterial& material, const TlsContext* predecessor)
    : current_(std::make_shared<Credential>(material)),
      server_(make_tls_settings(TlsRole::server)),
      client_(make_tls_settings(TlsRole::client)) {
  if (predecessor != nullptr) {
    replaced_ = predecessor->replaced_;
    replaced_.insert(replaced_.begin(), {predecessor->current_, steady_clock::now() + grace});
    std::erase_if(replaced_, [&](const Replaced& old) { return old.credential->hint == current_->hint; });
    replaced_.resize(std::min(replaced_.size(), max_replaced));
  }

  // No exception may pass through OpenSSL.
  const auto choose = [](SSL* session, void* self) {
    try {
      static_cast<const TlsContext*>(self)->choose_certificate(session);
      return 1;
    } catch (const std::exception&) {
      return 0;
    }
  };
  const auto verify_server = [](X509_STORE_CTX* offer, void* self) {
    try {
      X509_STORE_CTX_set_error(offer, static_cast<const TlsContext*>(self)->verify_replica(
                                          X509_STORE_CTX_get0_cert(offer), X509_STORE_CTX_get0_untrusted(offer)));
    } catch (const std::exception&) {
      X509_STORE_CTX_set_error(offer, X509_V_ERR_UNSPECIFIED);
    }
    return X509_STORE_CTX_get_error(offer) == X509_V_OK ? 1 : 0;
  };
  for (SSL_CTX* settings : {server_.get(), client_.get()}) {
    present(settings, current_->pair);
    SSL_CTX_set_cert_cb(settings, choose, this);
  }
  SSL_CTX_set_verify(client_.get(), SSL_VERIFY_PEER, nullptr);
  SSL_CTX_set_cert_verify_callback(client_.get(), verify_server, this);

  // The handshake only proves that the client has its certificate's key. `trusts_client` judges the certificate, so
  // that probes pass without one and a wrong one gets a readable answer.
  SSL_CTX_set_cert_verify_callback(
      server_.get(), [](X509_STORE_CTX* /*offer*/, void* /*self*/) { return 1; }, nullptr);
  if (material.client_authorities.empty()) return;
  client_authorities_.reset(X509_STORE_new());
  trust(client_authorities_.get(), material.client_authorities);
  SSL_CTX_set_verify(server_.get(), SSL_VERIFY_PEER, nullptr);
}

TlsPlan TlsContext::plan_for_replica() const {
  return {client_, [self = shared_from_this()](SSL* session) { announce_server_name(session, self->current_->hint); }};
}

bool TlsContext::is_replica(const SSL* session) const {
  X509* certificate = SSL_get0_peer_certificate(session);
  return certificate != nullptr && verify_replica(certificate, SSL_get_peer_cert_chain(session)) == X509_V_OK;
}

bool TlsContext::trusts_client(const SSL* session) const {
  X509* certificate = SSL_get0_peer_certificate(session);
  if (!client_authorities_ || certificate == nullptr) return false;
  STACK_OF(X509)* issuers = SSL_get_peer_cert_chain(session);
  return verify(client_authorities_.get(), certificate, issuers, X509_PURPOSE_SSL_CLIENT) == X509_V_OK ||
         verify_replica(certificate, issuers) == X509_V_OK;
}

std::chrono::sys_seconds TlsContext::expiry() const { return current_->facts.not_after; }

int TlsContext::verify_replica(X509* certificate, STACK_OF(X509) * issuers) const {
  const int result = current_->verify_replica(certificate, issuers);
  const auto vouches = [&](const Replaced& old) {
    return steady_clock::now() < old.until && old.credential->verify_replica(certificate, issuers) == X509_V_OK;
  };
  return result == X509_V_OK || std::any_of(replaced_.begin(), replaced_.end(), vouches) ? X509_V_OK : result;
}

void TlsContext::choose_certificate(SSL* session) const {
  std::string theirs;
  if (SSL_is_server(session) == 1) {
    if (const char* name = SSL_get_servername(session, TLSEXT_NAMETYPE_host_name)) theirs = name;
    // A replica is always asked for its certificate.
    if (theirs.ends_with(hint_suffix)) SSL_set_verify(session, SSL_VERIFY_PEER, nullptr);
  } else if (const X509* certificate = SSL_get0_peer_certificate(session)) {
    theirs = hint_for(certificate);
  }
  for (const Replaced& old : replaced_) {
    if (old.credential->hint == theirs && steady_clock::now() < old.until) present(session, old.credential->pair);
  }
}

}  // namespace allot
