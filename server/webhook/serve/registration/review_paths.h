#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "server/system/signal.h"

namespace allot {

// The paths at which this replica takes reviews from the API server. Thread-safe.
class ReviewPaths {
 public:
  enum class Finding { in_use, not_in_use, cannot_tell };

  // A path that is not known may have been stored a moment ago. So this asks for a new read of the configuration, and
  // waits for it.
  Task<Finding> check(std::string_view path);

  // For whoever reads the configuration. `read_at` is when that read was sent.
  Signal& read_wanted() { return read_wanted_; }
  void on_read(const std::vector<std::string>& paths, Instant read_at);

 private:
  Finding look_up(std::string_view path, Instant asked_at);

  std::mutex mutex_;
  std::map<std::string, Instant> valid_until_;
  Instant read_at_;
  Signal read_wanted_;
  Signal read_done_;
};

}  // namespace allot
