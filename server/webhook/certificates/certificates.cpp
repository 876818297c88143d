#include "server/webhook/certificates/certificates.h"

#include <atomic>
#include <mutex>

#include "admission/base/bad_input.h"
#include "certs/certificate.h"
#include "server/system/chore.h"
#include "server/webhook/certificates/provider.h"

namespace allot {

class Certificates::Keeper {
 public:
  Keeper(const TlsOptions& options, ApiServer* cluster, TlsIdentity& identity)
      : identity_(identity), client_ca_file_(options.client_ca_file) {
    if (cluster != nullptr) registration_.emplace(*cluster, options);
    if (!options.cert_file.empty() || !options.key_file.empty())
      source_ = certificate_from_files(options);
    else
      source_ =
          cluster != nullptr ? certificate_from_shared_authority(options, *cluster) : self_signed_certificate(options);
    if (!client_ca_file_.empty()) read_authorities(client_ca_file_);
    if (cluster == nullptr) trust_ = Trust::trusted;
    refresh();
  }

  Task<std::optional<Duration>> keep() {
    using namespace std::chrono_literals;
    try {
      if (registration_) co_await source_->agree_with(*registration_);
      refresh();
    } catch (const std::exception& error) {
      const char* outcome = identity_.ready() ? "still serving the old certificate" : "no certificate yet";
      trouble_.report(root_cause(error), fmt::format("{}: {}", outcome, error.what()));
      if (!identity_.ready()) throw;
      co_return source_->interval();
    }
    trouble_.clear();
    if (trust_ != Trust::trusted && registration_->is_known()) judge_trust();
    co_return trust_ == Trust::trusted ? source_->interval() : std::min<Duration>(source_->interval(), 500ms);
  }

  std::optional<std::string> distrust() const {
    if (trust_ == Trust::trusted) return std::nullopt;
    return trust_ == Trust::unknown ? "still reading the cluster" : distrusted();
  }

  std::string authorities() const {
    const std::scoped_lock lock(mutex_);
    return authorities_;
  }

  const CertificateSource& source() const { return *source_; }

 private:
  enum class Trust { unknown, distrusted, trusted };

  std::string distrusted() const {
    return fmt::format("the caBundle of {} does not trust the certificate from {}", registration_->description(),
                       source_->description());
  }

  void judge_trust() {
    if (registration_->is_news()) return;
    const Trust found = registration_->trusts(installed_.certificate) ? Trust::trusted : Trust::distrusted;
    if (trust_.exchange(found) != found && found == Trust::distrusted) log::error("not ready: {}", distrusted());
  }

  bool would_lose_trust(const std::string& certificate) const {
    return registration_ && !installed_.certificate.empty() && certificate != installed_.certificate &&
           !registration_->trusts(certificate) && registration_->trusts(installed_.certificate);
  }

  void refresh() {
    std::optional<TlsMaterial> material;
    try {
      material = source_->material();
    } catch (const CertificateError& error) {
      throw BadInput(fmt::format("{}: {}", source_->description(), error.what()));
    }
    if (!material) return;
    if (!client_ca_file_.empty()) material->client_authorities = read_authorities(client_ca_file_);
    {
      const std::scoped_lock lock(mutex_);
      authorities_ = material->peer_authorities;
    }
    // While the source or the CA changes, some replicas have a certificate of the other one.
    if (registration_) material->peer_authorities += "\n" + registration_->bundle();
    if (would_lose_trust(material->certificate)) {
      held_back_.report("distrust", fmt::format("still serving the old certificate: {}", distrusted()));
      material->certificate = installed_.certificate;
      material->key = installed_.key;
    } else {
      held_back_.clear();
    }
    if (*material == installed_) return;
    if (registration_) registration_->set_served(material->certificate);

    identity_.install(*material);
    if (!installed_.certificate.empty() && material->certificate != installed_.certificate)
      log::info("serving a new certificate from {}", source_->description());
    installed_ = std::move(*material);
  }

  TlsIdentity& identity_;
  const std::string client_ca_file_;
  std::optional<RegisteredBundle> registration_;
  std::unique_ptr<CertificateSource> source_;
  TlsMaterial installed_;
  mutable std::mutex mutex_;
  std::string authorities_;  // Under that lock.
  std::atomic<Trust> trust_ = Trust::unknown;
  TroubleLog trouble_{log::Level::error, 1};
  TroubleLog held_back_{log::Level::error, 3};
};

Certificates::Certificates(const TlsOptions& options, ApiServer* cluster, const Executor& executor)
    : keeper_(std::make_unique<Keeper>(options, cluster, identity_)) {
  start_chore(executor, {.step = [this] { return keeper_->keep(); }, .backoff = Backoff()});
}

Certificates::~Certificates() = default;

std::optional<std::string> Certificates::distrust() const { return keeper_->distrust(); }

std::string Certificates::authorities() const { return keeper_->authorities(); }

std::string Certificates::curl_ca_file() const { return keeper_->source().public_file(); }

}  // namespace allot
