#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "admission/base/bad_input.h"
#include "admission/base/text.h"
#include "server/system/clock.h"
#include "server/system/log.h"
#include "server/system/trouble_log.h"
#include "server/webhook/certificates/provider.h"
#include "server/webhook/certificates/secret.h"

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

// Every replica does the same work, and none leads: each write is conditional, and whoever loses reads again.
class SharedAuthority final : public CertificateSource {
 public:
  SharedAuthority(const TlsOptions& options, ApiServer& cluster)
      : policy_(policy_of(options)), client_(cluster), secret_(client_, options.namespace_name, options.secret) {}

  Task<> agree_with(RegisteredBundle& registration) override {
    for (int round = 0; round < max_rounds; ++round) {
      // In this order, a replica that read an older Secret cannot overwrite a newer bundle.
      const bool is_read = co_await attempt(registration.read());
      const CertificateSet stored = co_await secret_.read();

      if (const auto step = next_step(stored)) {
        if (co_await secret_.write(step->set)) log::info("{} in {}", step->description, description());
        continue;
      }
      in_use_ = stored;
      const std::string bundle = stored.bundle();
      if (!is_read) co_return;
      bool is_published = false;
      if (!co_await attempt(publish(registration, bundle, is_published)) || is_published) co_return;
    }
    throw ApiError(fmt::format("something else keeps changing {} or {}", description(), registration.description()));
  }

  std::optional<TlsMaterial> material() override {
    if (!in_use_) return std::nullopt;
    return TlsMaterial{in_use_->leaf.certificate, in_use_->leaf.key, in_use_->bundle()};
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

  // Trouble with the registration holds up a rotation, but not serving.
  Task<bool> attempt(Task<> work) {
    try {
      co_await std::move(work);
      co_return true;
    } catch (const ApiError& error) {
      published_.clear();
      trouble_.report(root_cause(error), error.what());
    }
    co_return false;
  }

  Task<> publish(RegisteredBundle& registration, const std::string& bundle, bool& is_published) {
    is_published = co_await registration.publish(bundle);
    trouble_.clear();
    if (!is_published) published_.clear();
    if (is_published && std::exchange(published_, bundle) != bundle) published_at_ = steady_clock::now();
  }

  RotationPolicy policy_;
  Client client_;
  CertificateSecret secret_;
  std::optional<CertificateSet> in_use_;
  std::string published_;
  steady_clock::time_point published_at_;
  TroubleLog trouble_{log::Level::error, 1};
};

}  // namespace

std::unique_ptr<CertificateSource> certificate_from_shared_authority(const TlsOptions& options, ApiServer& cluster) {
  return std::make_unique<SharedAuthority>(options, cluster);
}

}  // namespace allot
