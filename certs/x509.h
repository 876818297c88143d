#pragma once

#include <openssl/types.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "certs/certificate.h"

// OpenSSL's objects, owned, and read from PEM. Failures throw CertificateError.
namespace allot {

struct OpensslFree {
  void operator()(BIO* bio) const;
  void operator()(EVP_PKEY* key) const;
  void operator()(X509* certificate) const;
  void operator()(X509_STORE* store) const;
  void operator()(X509_STORE_CTX* verification) const;
};

template <class Object>
using Openssl = std::unique_ptr<Object, OpensslFree>;

// The first reason in this thread's error queue, which it empties.
std::string take_openssl_error();
void require_openssl(bool succeeded, std::string_view action);

// At least one. Blocks of other kinds are skipped, but a damaged block is an error.
std::vector<Openssl<X509>> read_certificates(std::string_view pem);

struct ParsedPair {
  // Throws if the key is not the first certificate's.
  explicit ParsedPair(const KeyPair& pair);

  X509* leaf() const { return chain.front().get(); }

  std::vector<Openssl<X509>> chain;
  Openssl<EVP_PKEY> key;
};

// In lower case.
std::string canonical_dns_name(std::string name);

CertificateFacts facts_of(const X509* certificate);

// 32 hexadecimal digits of its SHA-256.
std::string fingerprint(const X509* certificate);

}  // namespace allot
