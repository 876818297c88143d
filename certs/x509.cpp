#include "certs/x509.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <array>
#include <cctype>
#include <ctime>

namespace allot {
namespace {

Openssl<BIO> reader_of(std::string_view text) {
  Openssl<BIO> reader(BIO_new_mem_buf(text.empty() ? "" : text.data(), static_cast<int>(text.size())));
  require_openssl(reader != nullptr, "cannot read PEM");
  return reader;
}

// Without this, OpenSSL asks on the terminal.
int no_passphrase(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*argument*/) { return -1; }

std::chrono::sys_seconds time_of(const ASN1_TIME* time) {
  std::tm parts{};
  require_openssl(ASN1_TIME_to_tm(time, &parts) == 1, "the certificate has a malformed date");
  return std::chrono::sys_seconds(std::chrono::seconds(timegm(&parts)));
}

// Empty for other kinds of name.
std::string text_of(const GENERAL_NAME* name) {
  int type = 0;
  const auto* value = static_cast<const ASN1_STRING*>(GENERAL_NAME_get0_value(name, &type));
  if (type != GEN_DNS && type != GEN_IPADD) return {};
  std::string bytes(reinterpret_cast<const char*>(ASN1_STRING_get0_data(value)), ASN1_STRING_length(value));
  if (type == GEN_DNS) return canonical_dns_name(bytes);
  if (bytes.size() != sizeof(in_addr) && bytes.size() != sizeof(in6_addr)) return {};
  std::array<char, INET6_ADDRSTRLEN> text{};
  inet_ntop(bytes.size() == sizeof(in_addr) ? AF_INET : AF_INET6, bytes.data(), text.data(), text.size());
  return text.data();
}

}  // namespace

void OpensslFree::operator()(BIO* bio) const { BIO_free(bio); }
void OpensslFree::operator()(EVP_PKEY* key) const { EVP_PKEY_free(key); }
void OpensslFree::operator()(X509* certificate) const { X509_free(certificate); }
void OpensslFree::operator()(X509_STORE* store) const { X509_STORE_free(store); }
void OpensslFree::operator()(X509_STORE_CTX* verification) const { X509_STORE_CTX_free(verification); }

std::string take_openssl_error() {
  const char* reason = ERR_reason_error_string(ERR_peek_error());
  ERR_clear_error();
  return reason != nullptr ? reason : "OpenSSL gave no reason";
}

void require_openssl(bool succeeded, std::string_view action) {
  if (!succeeded) throw CertificateError(fmt::format("{}: {}", action, take_openssl_error()));
}

std::vector<Openssl<X509>> read_certificates(std::string_view pem) {
  const auto reader = reader_of(pem);
  std::vector<Openssl<X509>> certificates;
  while (X509* certificate = PEM_read_bio_X509(reader.get(), nullptr, no_passphrase, nullptr)) {
    certificates.emplace_back(certificate);
  }
  require_openssl(ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE, "a certificate is damaged");
  // OpenSSL would decode the extensions on first use, by which time threads share the certificate.
  for (const auto& certificate : certificates) X509_check_purpose(certificate.get(), -1, 0);
  ERR_clear_error();
  if (certificates.empty()) throw CertificateError("no PEM certificate (-----BEGIN CERTIFICATE-----) was found");
  return certificates;
}

ParsedPair::ParsedPair(const KeyPair& pair)
    : chain(read_certificates(pair.certificate)),
      key(PEM_read_bio_PrivateKey(reader_of(pair.key).get(), nullptr, no_passphrase, nullptr)) {
  const bool matches = key && X509_check_private_key(leaf(), key.get()) == 1;
  ERR_clear_error();
  if (!key) throw CertificateError("no unencrypted PEM private key was found");
  if (!matches) throw CertificateError("the private key does not belong to the certificate");
}

std::string canonical_dns_name(std::string name) {
  for (char& c : name) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return name;
}

CertificateFacts facts_of(const X509* certificate) {
  CertificateFacts facts{.not_before = time_of(X509_get0_notBefore(certificate)),
                         .not_after = time_of(X509_get0_notAfter(certificate))};
  const std::unique_ptr<GENERAL_NAMES, decltype(&GENERAL_NAMES_free)> names(
      static_cast<GENERAL_NAMES*>(X509_get_ext_d2i(certificate, NID_subject_alt_name, nullptr, nullptr)),
      GENERAL_NAMES_free);
  for (int i = 0; i < sk_GENERAL_NAME_num(names.get()); ++i) {
    std::string name = text_of(sk_GENERAL_NAME_value(names.get(), i));
    if (!name.empty()) facts.names.push_back(std::move(name));
  }
  return facts;
}

std::string fingerprint(const X509* certificate) {
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  require_openssl(X509_digest(certificate, EVP_sha256(), digest.data(), nullptr) == 1, "cannot hash a certificate");
  std::string text;
  for (std::size_t i = 0; i < 16; ++i) text += fmt::format("{:02x}", digest.at(i));
  return text;
}

}  // namespace allot
