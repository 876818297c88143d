#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "admission/base/text.h"
#include "admission/json/parser.h"
#include "certs/base64.h"
#include "server/certificates/provider.h"
#include "server/certificates/secret.h"
#include "server/system/clock.h"
#include "server/system/log.h"
#include "server/system/trouble_log.h"

namespace allot {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;
using std::chrono::steady_clock;

constexpr int max_rounds = 10;

RotationPolicy policy_of(const TlsOptions& options) {
  // Certificates count in whole seconds, and each step of a rotation needs a moment.
  if (options.certificate_lifetime < seconds(3)) throw BadInput("--certificate-lifetime must be at least 3s");
  if (options.ca_lifetime < seconds(6)) throw BadInput("--ca-lifetime must be at least 6s");
  std::vector<std::string> names = {fmt::format("allot.{}.svc", options.namespace_name)};
  names.insert(names.end(), options.names.begin(), options.names.end());
  return {names_to_serve(names), options.certificate_lifetime, options.ca_lifetime};
}

// A JSON patch that sets every caBundle and nothing else, and only in this version. Empty if all are right.
std::string patch_for(const Field& configuration, const std::string& bundle) {
  const std::string encoded = to_base64(bundle);
  std::string changes;
  int index = 0;
  for (const Field& webhook : configuration["webhooks"].items()) {
    if (webhook["clientConfig"]["caBundle"].text() != encoded) {
      changes +=
          fmt::format(R"(,{{"op":"add","path":"/webhooks/{}/clientConfig/caBundle","value":"{}"}})", index, encoded);
    }
    ++index;
  }
  if (changes.empty()) return {};
  return fmt::format(R"([{{"op":"replace","path":"/metadata/resourceVersion","value":{}}}{}])",
                     to_json(configuration["metadata"]["resourceVersion"]), changes);
}

// Every replica does the same work, and none leads: each write is conditional, and whoever loses reads again.
class SharedAuthority final : public CertificateSource {
 public:
  SharedAuthority(const TlsOptions& options, ApiServer& cluster, std::stop_token stop)
      : policy_(policy_of(options)),
        client_(cluster, std::move(stop)),
        secret_(client_, options.namespace_name, options.secret),
        configuration_path_("/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/" +
                            url_escape(options.webhook_configuration)),
        configuration_("ValidatingWebhookConfiguration " + printable(options.webhook_configuration)) {}

  TlsMaterial poll() override {
    for (int round = 0; round < max_rounds; ++round) {
      // In this order, a replica that read an older Secret cannot overwrite a newer bundle.
      const ApiResponse configuration = client_.call({.path = configuration_path_, .timeout = poll_timeout});
      const CertificateSet stored = secret_.read();

      if (const auto step = next_step(stored)) {
        if (secret_.write(step->set)) log::info("{} in {}", step->description, description());
        continue;
      }
      in_use_ = stored;
      if (!publish(configuration, stored.bundle())) continue;
      return {.certificate = stored.leaf.certificate, .key = stored.leaf.key, .peer_authorities = stored.bundle()};
    }
    throw ApiError(fmt::format("something else keeps changing {} or {}", description(), configuration_));
  }

  std::string description() const override { return secret_.description(); }

  milliseconds interval() const override {
    const milliseconds shortest_life = std::min(policy_.certificate_lifetime, policy_.authority_lifetime);
    return std::clamp(shortest_life / 60, milliseconds(100), milliseconds(2000));
  }

 private:
  std::optional<RotationStep> next_step(const CertificateSet& stored) const {
    const auto now = wall_now();
    if (stored == CertificateSet{} && in_use_) {
      // Deleting the Secret is how one asks for a new CA. It is brought in as any other, so that no call fails.
      CertificateSet restored = *in_use_;
      restored.next_authority = make_authority(now, policy_.authority_lifetime);
      return RotationStep{restored, "restored the certificates, with a next CA,"};
    }
    const auto published_for = stored.bundle() == published_ ? steady_clock::now() - published_at_ : seconds(0);
    return next_rotation_step(stored, policy_, now, std::chrono::floor<milliseconds>(published_for));
  }

  // False if the configuration has changed since it was read. A failure holds up a rotation, but not serving.
  bool publish(const ApiResponse& configuration, const std::string& bundle) {
    try {
      if (!update(configuration, bundle)) return false;
      trouble_.clear();
      if (std::exchange(published_, bundle) != bundle) published_at_ = steady_clock::now();
    } catch (const ApiError& error) {
      published_.clear();
      trouble_.report(root_cause(error), error.what());
    }
    return true;
  }

  bool update(const ApiResponse& configuration, const std::string& bundle) {
    if (configuration.status == 404) return true;  // Switched off, or not installed yet: no caller needs telling.
    configuration.require_ok("cannot read " + configuration_);
    JsonParser parser;
    const std::string patch = patch_for(parser.parse(configuration.body), bundle);
    if (patch.empty()) return true;

    published_.clear();
    const ApiResponse response = client_.call({.method = "PATCH",
                                               .path = configuration_path_,
                                               .body = patch,
                                               .content_type = "application/json-patch+json",
                                               .timeout = poll_timeout});
    if (response.status == 409 || response.status == 404) return false;
    response.require_ok("cannot set caBundle in " + configuration_);
    log::info("set caBundle in {}", configuration_);
    return true;
  }

  RotationPolicy policy_;
  Client client_;
  CertificateSecret secret_;
  std::string configuration_path_, configuration_;
  std::optional<CertificateSet> in_use_;
  std::string published_;
  steady_clock::time_point published_at_;
  TroubleLog trouble_{log::Level::error, 1};
};

}  // namespace

std::unique_ptr<CertificateSource> certificate_from_shared_authority(const TlsOptions& options, ApiServer& cluster,
                                                                     std::stop_token stop) {
  return std::make_unique<SharedAuthority>(options, cluster, std::move(stop));
}

}  // namespace allot
