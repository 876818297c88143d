#include "certs/bundle.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <set>

#include "certs/x509.h"

namespace allot {
namespace {

std::vector<Openssl<X509>> certificates_in(std::string_view pem) try {
  return read_certificates(pem);
} catch (const CertificateError&) {
  return {};
}

}  // namespace

std::string merge_bundles(std::string_view first, std::string_view second) {
  const Openssl<BIO> out(BIO_new(BIO_s_mem()));
  std::set<std::string> seen;
  for (const std::string_view pem : {first, second})
    for (const Openssl<X509>& certificate : certificates_in(pem))
      if (seen.insert(fingerprint(certificate.get())).second)
        require_openssl(PEM_write_bio_X509(out.get(), certificate.get()) == 1, "cannot write a certificate");
  char* text = nullptr;
  const auto size = static_cast<std::size_t>(BIO_get_mem_data(out.get(), &text));
  return size == 0 ? "" : std::string(text, size);
}

bool bundle_trusts(std::string_view bundle, std::string_view chain, const std::string& host) {
  const std::vector<Openssl<X509>> offered = certificates_in(chain);
  const Openssl<X509_STORE> store(X509_STORE_new());
  const Openssl<X509_STORE_CTX> verification(X509_STORE_CTX_new());
  const std::unique_ptr<STACK_OF(X509), void (*)(STACK_OF(X509)*)> issuers(
      sk_X509_new_null(), [](STACK_OF(X509) * stack) { sk_X509_free(stack); });
  if (offered.empty()) return false;
  for (const Openssl<X509>& anchor : certificates_in(bundle)) X509_STORE_add_cert(store.get(), anchor.get());
  for (const Openssl<X509>& issuer : offered) sk_X509_push(issuers.get(), issuer.get());
  // As in Go, each certificate is an anchor, and only alternative names count.
  X509_STORE_set_flags(store.get(), X509_V_FLAG_PARTIAL_CHAIN);
  const bool trusted =
      X509_STORE_CTX_init(verification.get(), store.get(), offered.front().get(), issuers.get()) == 1 &&
      X509_verify_cert(verification.get()) == 1 &&
      (host.empty() || X509_check_host(offered.front().get(), host.data(), host.size(),
                                       X509_CHECK_FLAG_NEVER_CHECK_SUBJECT, nullptr) == 1);
  ERR_clear_error();
  return trusted;
}

bool bundle_includes(std::string_view bundle, std::string_view part) {
  return merge_bundles(bundle, part) == merge_bundles(bundle, "");
}

SharedBundle next_shared_bundle(const SharedBundle& stored, std::string_view authorities, std::string_view chain,
                                bool has_stood) {
  const auto would_do = [&](std::string_view bundle) {
    return bundle_includes(bundle, authorities) && bundle_trusts(bundle, chain, "");
  };
  if (!bundle_includes(stored.trusted, authorities)) return {merge_bundles(stored.trusted, authorities)};
  // A replica that is not trusted has no say.
  if (!would_do(stored.trusted)) return stored;
  if (!stored.proposed.empty() && !would_do(stored.proposed)) return {stored.trusted};
  if (!has_stood || !would_do(authorities) || bundle_includes(authorities, stored.trusted)) return stored;
  const std::string own = merge_bundles(authorities, "");
  return stored.proposed == own ? SharedBundle{own} : SharedBundle{stored.trusted, own};
}

}  // namespace allot
