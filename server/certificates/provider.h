#pragma once

#include <chrono>
#include <memory>
#include <stop_token>
#include <string>

#include "server/certificates/certificates.h"

namespace allot {

// Where the serving certificate comes from. It is polled by one thread at a time.
class CertificateSource {
 public:
  virtual ~CertificateSource() = default;

  // What to serve now, without client authorities. Throws if it cannot tell.
  virtual TlsMaterial poll() = 0;
  virtual std::string description() const = 0;
  virtual std::chrono::milliseconds interval() const { return std::chrono::seconds(1); }
  // A file that holds the certificate, if the source made one.
  virtual std::string public_file() const { return {}; }
};

// For each call that a source makes to the API server.
inline constexpr std::chrono::seconds poll_timeout{10};

// These throw BadInput for options that make no sense.
std::unique_ptr<CertificateSource> certificate_from_files(const TlsOptions& options);
std::unique_ptr<CertificateSource> self_signed_certificate(const TlsOptions& options);
std::unique_ptr<CertificateSource> certificate_from_shared_authority(const TlsOptions& options, ApiServer& cluster,
                                                                     std::stop_token stop);

// `names` and the loopback names, in canonical form. Throws BadInput.
std::vector<std::string> names_to_serve(std::vector<std::string> names);

// The text of a file of certificates. Throws BadInput.
std::string read_authorities(const std::string& path);

}  // namespace allot
