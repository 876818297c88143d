#include "server/replica/plugin_probe.h"

#include "server/system/clock.h"
#include "server/system/log.h"

namespace allot {

Duration probe_quota_plugin(Live& live, Client& client) {
  constexpr std::string_view series =
      R"(apiserver_admission_controller_admission_duration_seconds_count{name="ResourceQuota")";
  bool plugin_on = false;
  const ApiResponse response = client.stream({.path = "/metrics", .accept = "text/plain"}, [&](std::string_view line) {
    plugin_on = line.starts_with(series);
    return !plugin_on;
  });
  if (response.status == 429 || response.status == 401) response.require_ok("get /metrics");

  std::unique_lock lock(live.mutex);
  const bool enforced = std::exchange(live.judge.settings.quota.enforce_resource_quota, !plugin_on);
  const bool is_news = !std::exchange(live.plugin_known, true) || enforced == plugin_on;
  live.reassess(boot_now());
  lock.unlock();
  if (is_news && plugin_on) {
    log::info("deferring ResourceQuota to the API server, whose own plugin is on");
  } else if (is_news) {
    log::info("enforcing ResourceQuota: {}", response.ok()
                                                 ? "the API server's own plugin is off"
                                                 : "the API server's metrics cannot be read: " + response.cause());
  }
  return std::chrono::minutes(1);
}

}  // namespace allot
