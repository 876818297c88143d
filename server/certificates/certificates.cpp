#include "server/certificates/certificates.h"

#include <thread>

#include "admission/base/bad_input.h"
#include "certs/certificate.h"
#include "server/certificates/provider.h"
#include "server/system/backoff.h"
#include "server/system/log.h"
#include "server/system/trouble_log.h"

namespace allot {

class Certificates::Keeper {
 public:
  Keeper(const TlsOptions& options, ApiServer* cluster, TlsIdentity& identity)
      : identity_(identity), client_ca_file_(options.client_ca_file) {
    if (!options.cert_file.empty() || !options.key_file.empty()) {
      source_ = certificate_from_files(options);
      refresh();
    } else if (cluster == nullptr) {
      source_ = self_signed_certificate(options);
      refresh();
    } else {
      source_ = certificate_from_shared_authority(options, *cluster, stop_.get_token());
      if (!client_ca_file_.empty()) read_authorities(client_ca_file_);
    }
    thread_ = std::thread([this] { keep(stop_.get_token()); });
  }

  ~Keeper() {
    stop_.request_stop();
    thread_.join();
  }

  const CertificateSource& source() const { return *source_; }

 private:
  void keep(const std::stop_token& stop) {
    TroubleLog trouble(log::Level::error, 1);
    Backoff until_ready;
    do {
      try {
        refresh();
        trouble.clear();
      } catch (const std::exception& error) {
        if (stop.stop_requested()) continue;
        const char* outcome = identity_.ready() ? "still serving the old certificate" : "no certificate yet";
        trouble.report(root_cause(error), fmt::format("{}: {}", outcome, error.what()));
      }
    } while (sleep_for(stop, identity_.ready() ? source_->interval() : until_ready.next()));
  }

  void refresh() {
    TlsMaterial material;
    try {
      material = source_->poll();
    } catch (const CertificateError& error) {
      throw BadInput(fmt::format("{}: {}", source_->description(), error.what()));
    }
    if (!client_ca_file_.empty()) material.client_authorities = read_authorities(client_ca_file_);
    if (material == installed_) return;

    identity_.install(material);
    if (!installed_.certificate.empty() && material.certificate != installed_.certificate) {
      log::info("serving a new certificate from {}", source_->description());
    }
    installed_ = std::move(material);
  }

  TlsIdentity& identity_;
  std::string client_ca_file_;
  std::stop_source stop_;
  std::unique_ptr<CertificateSource> source_;
  TlsMaterial installed_;
  std::thread thread_;
};

Certificates::Certificates(const TlsOptions& options, ApiServer* cluster)
    : keeper_(std::make_unique<Keeper>(options, cluster, identity_)) {}

Certificates::~Certificates() = default;

std::string Certificates::curl_ca_file() const { return keeper_->source().public_file(); }

}  // namespace allot
