#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <string_view>

#include "server/replica/live.h"

namespace allot {

// Thread-safe. Every label set is bounded.
class Metrics {
 public:
  enum class Outcome { allowed, denied, throttled, warned, audited, forwarded, malformed };

  // The most keys of quotas that one scrape reports. ClusterQuotas come first.
  static constexpr std::size_t max_quota_keys = 10'000;

  explicit Metrics(const std::vector<Handler>& handlers);
  ~Metrics();

  // `handler` is empty if none objected.
  void count(std::string_view handler, Outcome outcome, Duration took);

  // In Prometheus' text format. Takes the lock of `live`.
  std::string render(Live& live, WallTime certificate_expiry, bool with_quotas) const;

 private:
  struct Series;
  std::unique_ptr<Series> series_;
};

}  // namespace allot
