#pragma once

#include "server/kube/client.h"
#include "server/webhook/certificates/certificates.h"
#include "server/webhook/replica/live.h"
#include "server/webhook/serve/registration/options.h"
#include "server/webhook/serve/registration/review_paths.h"

namespace allot {

// Reads allot's ValidatingWebhookConfiguration for the replica, and while that leads, keeps allot's entries in it.
// Make it before the cache fills, and shut the loops down before destroying it.
class Registrar {
 public:
  Registrar(Live& live, ApiServer& server, const Certificates& certificates, const std::string& configuration,
            RegistrationOptions options);

  void start(const Executor& executor);

  // Null if anyone may post a review.
  ReviewPaths* paths() { return options_.is_on ? &paths_ : nullptr; }

 private:
  // All but the quotas that the entries depend on.
  struct Circumstances {
    bool stands_in = false;  // For the ResourceQuota plugin.
    std::set<std::string> watched;
    std::set<std::string> described;  // But for the kinds that scripts only read.
    bool operator==(const Circumstances&) const = default;
  };
  struct QuotaChange {
    QuotaRef ref;
    std::shared_ptr<const Quota> quota;  // Null if it is gone.
    bool is_edit = false;
  };

  void follow(const ObjectPtr& old, const ObjectPtr& changed);
  Task<std::optional<Duration>> step();
  Task<> read();
  void take_in(const ApiResponse& response, Instant sent_at);
  bool look_at_replica();
  Task<> write_if_needed();

  Live& live_;
  Client client_;
  const Certificates& certificates_;
  const std::string path_;
  const RegistrationOptions options_;
  QuotaSettings quota_settings_;
  ReviewPaths paths_;
  std::vector<QuotaChange> changes_;  // Under the lock of `live_`.

  StoredQuotas quotas_;
  Circumstances circumstances_;
  std::optional<std::vector<WebhookEntry>> wanted_;  // Nothing if they must be planned again.
  std::optional<StoredConfiguration> stored_;        // Nothing while allot is switched off.
  std::optional<EntryKeeper> keeper_;
  std::uint64_t term_ = 0;
  std::uint64_t reads_wanted_ = 0;
  std::optional<Instant> fit_since_;
  Instant read_at_;
  Instant next_write_;
};

}  // namespace allot
