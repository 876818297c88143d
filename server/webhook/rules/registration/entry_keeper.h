#pragma once

#include <optional>
#include <string>
#include <vector>

#include "admission/base/time.h"
#include "server/webhook/rules/registration/plan.h"
#include "server/webhook/rules/registration/stored_configuration.h"

namespace allot {

// Decides when the leader writes the configuration, and with which secret. Each term as leader has a new one, whose
// first write changes the secret.
class EntryKeeper {
 public:
  // A failed call shows its URL to the writer, so a secret must not last. Both times together are under two minutes.
  static constexpr std::chrono::seconds default_secret_lifetime{75};
  // The time that API servers get to move on to a new secret, unless the lifetime is shorter than twice this.
  static constexpr std::chrono::seconds longest_grace{30};
  static constexpr std::size_t max_former_paths = 4;

  struct Write {
    std::vector<WebhookEntry> entries;
    std::string path;
    std::vector<std::string> former_paths;
    bool operator==(const Write&) const = default;
  };

  explicit EntryKeeper(Duration secret_lifetime) : lifetime_(secret_lifetime) {}

  // What to write over `stored`, or nothing if it is right. `fresh_secret` is used if the secret must change.
  std::optional<Write> next(const StoredConfiguration& stored, const std::vector<WebhookEntry>& wanted,
                            const std::string& fresh_secret, Instant now) const;
  // `result` is what the API server made of it. Some platforms edit entries, and another write would not help.
  void on_written(Write write, const StoredConfiguration& result, Instant now);
  bool changes_entries(const Write& write) const { return !written_ || written_->entries != write.entries; }

 private:
  Duration lifetime_;
  std::optional<Write> written_;
  std::string written_as_;
  Instant path_changed_at_;
};

// The merge patch that stores `write`, and only over that version. It cannot create the object. `bundle` is in base64.
std::string write_configuration_patch(const StoredConfiguration& stored, const EntryKeeper::Write& write,
                                      const WebhookTarget& target, std::string_view bundle);

}  // namespace allot
