#pragma once

#include <set>

#include "certs/bundle.h"
#include "server/kube/client.h"
#include "server/webhook/certificates/certificates.h"

namespace allot {

// For each call to the API server about certificates.
inline constexpr std::chrono::seconds poll_timeout{10};

// The caBundle of allot's ValidatingWebhookConfiguration, as last read.
class RegisteredBundle {
 public:
  RegisteredBundle(ApiServer& cluster, const TlsOptions& options);

  // These throw ApiError. `publish` returns true if the bundle that was read is right. Otherwise read again.
  Task<> read();
  Task<bool> publish(const std::string& authorities);

  void set_served(std::string certificate) { served_ = std::move(certificate); }

  bool is_known() const { return response_.status != 0; }
  // Whether it is kept as a SharedBundle. Otherwise `publish` replaces it.
  bool is_shared() const { return is_shared_; }
  // Whether this replica added its CA so lately that the others may not have read it.
  bool is_news() const { return std::chrono::steady_clock::now() < news_until_; }
  // Each certificate of any entry, in PEM.
  const std::string& bundle() const { return stored_.trusted; }
  // True too if nothing shows otherwise: there is no configuration, or it may not be read.
  bool trusts(const std::string& certificate) const;
  const std::string& description() const { return description_; }

 private:
  struct Entry {
    std::string bundle;
    std::string host;  // That of its Service. Empty for a URL.
    auto operator<=>(const Entry&) const = default;
  };

  std::string patch_for(const SharedBundle& wanted, bool sets_bundles) const;

  Client client_;
  const std::string path_;
  const std::string description_;
  const bool is_shared_;
  const std::string called_as_;
  ApiResponse response_;
  std::string version_;
  std::set<Entry> entries_;  // Most are alike.
  std::size_t entry_count_ = 0;
  SharedBundle stored_;
  int unchanged_reads_ = 0;
  std::string own_authorities_;
  std::string served_;
  std::string before_news_;  // The bundle without what this replica added last.
  std::chrono::steady_clock::time_point news_until_;
};

}  // namespace allot
