#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <system_error>

#include "admission/base/bad_input.h"
#include "admission/base/text.h"
#include "certs/x509.h"
#include "server/system/clock.h"
#include "server/system/log.h"
#include "server/system/small_file.h"
#include "server/webhook/certificates/provider.h"

namespace allot {
namespace {

// Files are compared by content: that sees through a kubelet's swap of symbolic links, and an unchanged timestamp.
class Files final : public CertificateSource {
 public:
  explicit Files(const TlsOptions& options)
      : cert_file_(options.cert_file),
        key_file_(options.key_file),
        ca_file_(options.ca_file.empty() ? cert_file_.substr(0, cert_file_.rfind('/') + 1) + "ca.crt"
                                         : options.ca_file) {
    if (!options.ca_file.empty()) read_authorities(ca_file_);
  }

  // Whoever registers allot by hand keeps the bundle too. A failure holds up no new certificate.
  Task<> agree_with(RegisteredBundle& registration) override {
    try {
      co_await registration.read();
      const std::string own = authorities();
      if (registration.is_shared()) co_await registration.publish(own);
      registration_trouble_.clear();
    } catch (const ApiError& error) {
      registration_trouble_.report(root_cause(error), error.what());
    }
  }

  std::optional<TlsMaterial> material() override {
    const KeyPair pair{read_small_file(cert_file_), read_small_file(key_file_)};
    if (pair != accepted_) {
      check(pair);
      accepted_ = pair;
    }
    read_authority();
    return TlsMaterial{.certificate = pair.certificate, .key = pair.key, .peer_authorities = authorities()};
  }

  std::string description() const override { return printable(fmt::format("{} and {}", cert_file_, key_file_)); }

 private:
  // A certificate whose CA is not known is its own.
  std::string authorities() const { return authority_.empty() && accepted_ ? accepted_->certificate : authority_; }

  void check(const KeyPair& pair) const {
    const CertificateFacts facts = check_pair(pair);
    if (wall_now() >= facts.not_after) throw CertificateError("the certificate has expired");
    if (accepted_ && wall_now() < facts.not_before) {
      throw CertificateError("the certificate is not valid yet");
    }
  }

  // cert-manager puts it there, or leaves it empty.
  void read_authority() {
    std::error_code absent;
    try {
      authority_ = std::filesystem::file_size(ca_file_, absent) == 0 || absent ? "" : read_authorities(ca_file_);
      authority_trouble_.clear();
    } catch (const BadInput& error) {
      authority_trouble_.report(error.what(),
                                fmt::format("replicas with another certificate may not be trusted: {}", error.what()));
    }
  }

  std::string cert_file_, key_file_, ca_file_;
  std::string authority_;
  TroubleLog authority_trouble_{log::Level::error};
  TroubleLog registration_trouble_{log::Level::warn, 1};
  std::optional<KeyPair> accepted_;
};

// The key never leaves memory.
class SelfSigned final : public CertificateSource {
 public:
  explicit SelfSigned(const TlsOptions& options)
      : pair_(make_self_signed(names_to_serve(options.names), wall_now(), std::chrono::years(10))) {
    const char* folder = std::getenv("TMPDIR");
    std::string path = fmt::format("{}/allot-XXXXXX.crt", folder != nullptr && *folder != '\0' ? folder : "/tmp");
    const int descriptor = mkstemps(path.data(), 4);
    const std::string& text = pair_.certificate;
    if (descriptor >= 0) file_ = path;
    if (descriptor < 0 || write(descriptor, text.data(), text.size()) != std::ssize(text)) {
      log::warn("cannot save the self-signed certificate as {}: {}", path, std::generic_category().message(errno));
      remove_file();
    }
    if (descriptor >= 0) close(descriptor);
  }
  SelfSigned(const SelfSigned&) = delete;
  ~SelfSigned() override { remove_file(); }

  Task<> agree_with(RegisteredBundle& registration) override { return registration.read(); }
  std::optional<TlsMaterial> material() override {
    return TlsMaterial{.certificate = pair_.certificate, .key = pair_.key};
  }
  std::string description() const override { return "a self-signed pair"; }
  std::string public_file() const override { return file_; }

 private:
  void remove_file() {
    if (!file_.empty()) unlink(file_.c_str());
    file_.clear();
  }

  KeyPair pair_;
  std::string file_;
};

}  // namespace

std::unique_ptr<CertificateSource> certificate_from_files(const TlsOptions& options) {
  if (options.cert_file.empty() || options.key_file.empty()) {
    throw BadInput("--tls-cert-file and --tls-private-key-file must be given together");
  }
  return std::make_unique<Files>(options);
}

std::unique_ptr<CertificateSource> self_signed_certificate(const TlsOptions& options) {
  return std::make_unique<SelfSigned>(options);
}

std::vector<std::string> names_to_serve(std::vector<std::string> names) {
  names.insert(names.end(), {"localhost", "127.0.0.1", "::1"});
  std::vector<std::string> served;
  for (const std::string& name : names) {
    try {
      std::string canonical = canonical_name(name);
      if (std::find(served.begin(), served.end(), canonical) == served.end()) served.push_back(std::move(canonical));
    } catch (const CertificateError& error) {
      throw BadInput(fmt::format("cannot make a certificate for {}: {}", in_quotes(name), error.what()));
    }
  }
  return served;
}

std::string read_authorities(const std::string& path) {
  std::string text = read_small_file(path);
  try {
    read_certificates(text);
  } catch (const CertificateError& error) {
    throw BadInput(fmt::format("{}: {}", printable(path), error.what()));
  }
  return text;
}

}  // namespace allot
