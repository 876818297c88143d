#include "certs/certificate.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdint>
#include <optional>

#include "certs/x509.h"

namespace allot {
namespace {

using std::chrono::sys_seconds;
using Extensions = std::vector<std::pair<int, std::string>>;

void require(bool succeeded) { require_openssl(succeeded, "cannot make a certificate"); }

std::optional<std::string> canonical_address(const std::string& name) {
  for (const int family : {AF_INET, AF_INET6}) {
    in6_addr bytes{};
    std::array<char, INET6_ADDRSTRLEN> text{};
    if (inet_pton(family, name.c_str(), &bytes) == 1) return inet_ntop(family, &bytes, text.data(), text.size());
  }
  return std::nullopt;
}

// Replicas show the same certificate to each other as clients.
Extensions serving_extensions(const std::vector<std::string>& names) {
  std::string list;
  for (const std::string& name : names) {
    list +=
        fmt::format("{}{}:{}", list.empty() ? "" : ",", canonical_address(name) ? "IP" : "DNS", canonical_name(name));
  }
  return {{NID_basic_constraints, "critical,CA:FALSE"},
          {NID_key_usage, "critical,digitalSignature"},
          {NID_ext_key_usage, "serverAuth,clientAuth"},
          {NID_subject_alt_name, list}};
}

void add_extension(X509* certificate, X509* issuer, int id, const std::string& value) {
  X509V3_CTX context{};
  X509V3_set_ctx(&context, issuer, certificate, nullptr, nullptr, 0);
  X509_EXTENSION* extension = X509V3_EXT_conf_nid(nullptr, &context, id, value.c_str());
  const bool added = extension != nullptr && X509_add_ext(certificate, extension, -1) == 1;
  X509_EXTENSION_free(extension);
  require(added);
}

template <class Write>
std::string to_pem(Write write) {
  const Openssl<BIO> memory(BIO_new(BIO_s_mem()));
  require(memory && write(memory.get()) == 1);
  char* text = nullptr;
  const long size = BIO_get_mem_data(memory.get(), &text);
  return {text, static_cast<std::size_t>(size)};
}

// Self-signed if `authority` is null.
KeyPair issue(std::string_view role, const ParsedPair* authority, const Extensions& extensions, sys_seconds now,
              sys_seconds not_after) {
  const Openssl<EVP_PKEY> key(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"));
  const Openssl<X509> owner(X509_new());
  X509* certificate = owner.get();
  std::uint64_t serial = 0;
  require(key && owner && RAND_bytes(reinterpret_cast<unsigned char*>(&serial), sizeof serial) == 1);

  // Two authorities in one bundle need different names.
  const std::string subject = fmt::format("{} {:016x}", role, serial);
  X509* issuer = authority != nullptr ? authority->leaf() : certificate;
  require(X509_set_version(certificate, X509_VERSION_3) == 1);
  require(ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate), serial) == 1);
  require(X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "CN", MBSTRING_ASC,
                                     reinterpret_cast<const unsigned char*>(subject.c_str()), -1, -1, 0) == 1);
  require(X509_set_issuer_name(certificate, X509_get_subject_name(issuer)) == 1);
  const sys_seconds not_before = now - certificate_backdating;
  require(ASN1_TIME_set(X509_getm_notBefore(certificate), not_before.time_since_epoch().count()) != nullptr);
  require(ASN1_TIME_set(X509_getm_notAfter(certificate), not_after.time_since_epoch().count()) != nullptr);
  require(X509_set_pubkey(certificate, key.get()) == 1);
  for (const auto& [id, value] : extensions) add_extension(certificate, issuer, id, value);
  add_extension(certificate, issuer, NID_subject_key_identifier, "hash");
  if (authority != nullptr) add_extension(certificate, issuer, NID_authority_key_identifier, "keyid,issuer");
  require(X509_sign(certificate, authority != nullptr ? authority->key.get() : key.get(), EVP_sha256()) > 0);

  return {.certificate = to_pem([&](BIO* out) { return PEM_write_bio_X509(out, certificate); }),
          .key = to_pem([&](BIO* out) {
            return PEM_write_bio_PrivateKey(out, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
          })};
}

}  // namespace

KeyPair make_authority(sys_seconds now, std::chrono::seconds lifetime) {
  const Extensions extensions = {{NID_basic_constraints, "critical,CA:TRUE,pathlen:0"},
                                 {NID_key_usage, "critical,keyCertSign"}};
  return issue("allot CA", nullptr, extensions, now, now + lifetime);
}

KeyPair make_leaf(const KeyPair& authority, const std::vector<std::string>& names, sys_seconds now,
                  std::chrono::seconds lifetime) {
  const ParsedPair signer(authority);
  const sys_seconds not_after = std::min(now + lifetime, facts_of(signer.leaf()).not_after);
  return issue("allot", &signer, serving_extensions(names), now, not_after);
}

KeyPair make_self_signed(const std::vector<std::string>& names, sys_seconds now, std::chrono::seconds lifetime) {
  return issue("allot", nullptr, serving_extensions(names), now, now + lifetime);
}

CertificateFacts check_pair(const KeyPair& pair) { return facts_of(ParsedPair(pair).leaf()); }

bool signed_by(std::string_view certificate, std::string_view authority) {
  const auto issuer = read_certificates(authority);
  const bool verified =
      X509_verify(read_certificates(certificate).front().get(), X509_get0_pubkey(issuer.front().get())) == 1;
  ERR_clear_error();
  return verified;
}

std::string canonical_name(std::string_view name) {
  std::string text(name);
  if (const auto address = canonical_address(text)) return *address;
  text = canonical_dns_name(text);
  const std::size_t start = text.starts_with("*.") ? 2 : 0;
  const bool has_empty_label = ("." + text.substr(start) + ".").find("..") != std::string::npos;
  if (has_empty_label || text.size() > 253 ||
      text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.", start) != std::string::npos) {
    throw CertificateError("not a DNS name or an IP address");
  }
  return text;
}

}  // namespace allot
