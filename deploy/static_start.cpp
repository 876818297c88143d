// What the static binary does so as to run on any Linux, and not only on the Debian that built it.
#include <nss.h>
#include <openssl/crypto.h>
#include <unistd.h>

#include <initializer_list>

namespace {

// nsswitch.conf and openssl.cnf may name modules, which would load the host's C library beside our own.
[[gnu::constructor]] void keep_to_built_in_modules() {
  __nss_configure_lookup("hosts", "files dns");
  OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr);
}

}  // namespace

// The linker puts this in the place of OpenSSL's function, which knows only Debian's path. SSL_CERT_FILE comes first.
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
extern "C" const char* __wrap_X509_get_default_cert_file() {
  for (const char* path :
       {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem"})
    if (access(path, R_OK) == 0) return path;
  return "/etc/ssl/cert.pem";
}
