#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "server/webhook/replica/live.h"

namespace allot {

// Thread-safe. Every label set is bounded.
class Metrics {
 public:
  enum class Ending { allowed, denied, throttled, warned, audited, forwarded, malformed, sent_elsewhere };

  // Past this many series of refusals, further namespaces count as one.
  static constexpr std::size_t max_refusal_series = 2'000;

  explicit Metrics(const std::vector<std::string_view>& handlers);
  ~Metrics();

  // `handler` is empty if none objected.
  void count(std::string_view handler, Ending ending, Duration took);
  void count(const Review& review, const Verdict& verdict, Duration took);
  void count_refused_caller();

  // In Prometheus' text format. It takes the lock of `live` for a slice at a time.
  Task<std::string> render(Live& live, WallTime certificate_expiry, bool with_usage) const;

 private:
  void count_refusal(const std::string& ns, const Finding& finding);

  struct Series;
  std::unique_ptr<Series> series_;
};

}  // namespace allot
