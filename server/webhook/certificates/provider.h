#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "server/system/trouble_log.h"
#include "server/webhook/certificates/certificates.h"
#include "server/webhook/certificates/registered_bundle.h"

namespace allot {

// Where the serving certificate comes from.
class CertificateSource {
 public:
  virtual ~CertificateSource() = default;

  // In a cluster: reads the registration, and brings it and the source in line. Throws if the source cannot be read.
  virtual Task<> agree_with(RegisteredBundle& registration) = 0;
  // What to serve now, without client authorities. Nothing if that is not known yet. Throws if it cannot tell.
  virtual std::optional<TlsMaterial> material() = 0;
  virtual std::string description() const = 0;
  virtual std::chrono::milliseconds interval() const { return std::chrono::seconds(1); }
  // A file that holds the certificate, if the source made one.
  virtual std::string public_file() const { return {}; }
};

// These throw BadInput for options that make no sense.
std::unique_ptr<CertificateSource> certificate_from_files(const TlsOptions& options);
std::unique_ptr<CertificateSource> self_signed_certificate(const TlsOptions& options);
std::unique_ptr<CertificateSource> certificate_from_shared_authority(const TlsOptions& options, ApiServer& cluster);

// `names` and the loopback names, in canonical form. Throws BadInput.
std::vector<std::string> names_to_serve(std::vector<std::string> names);

// The text of a file of certificates. Throws BadInput.
std::string read_authorities(const std::string& path);

}  // namespace allot
