#pragma once

#include "server/kube/client.h"
#include "server/system/trouble_log.h"

namespace allot {

// For each call to the API server about certificates.
inline constexpr std::chrono::seconds poll_timeout{10};

// The caBundle of allot's ValidatingWebhookConfiguration, as last read.
class RegisteredBundle {
 public:
  // While the configuration has this annotation, replicas add their CAs to the bundle and take none out.
  static constexpr std::string_view changing_annotation = "allot.dev/changing-certificates";

  RegisteredBundle(ApiServer& cluster, const std::string& name);

  // These throw ApiError. `publish` returns true if the bundle that was read is right. Otherwise read again.
  Task<> read();
  Task<bool> publish(const std::string& authorities);

  bool is_known() const { return response_.status != 0; }
  bool is_changing() const { return is_changing_; }
  // Whether this replica added its CA so lately that the others may not have read it.
  bool is_news() const { return std::chrono::steady_clock::now() < news_until_; }
  // Each certificate of any entry, in PEM.
  std::string bundle() const;
  // True too if nothing shows otherwise: there is no configuration, or it may not be read.
  bool trusts(const std::string& certificate) const;
  const std::string& description() const { return description_; }

 private:
  struct Entry {
    std::string bundle;
    std::string host;  // That of its Service. Empty for a URL.
  };

  Client client_;
  const std::string path_;
  const std::string description_;
  ApiResponse response_;
  std::string version_;
  std::vector<Entry> entries_;
  bool is_changing_ = false;
  bool is_ours_ = false;  // allot is a manager of each entry's caBundle.
  std::chrono::steady_clock::time_point news_until_;
};

}  // namespace allot
