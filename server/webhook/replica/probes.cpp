#include "server/webhook/replica/probes.h"

#include "admission/values/kube_version.h"
#include "server/kube/discovery.h"
#include "server/system/chore.h"

namespace allot {

using namespace std::chrono_literals;

void Probes::start(const Executor& executor, bool probes_plugin) {
  if (probes_plugin)
    start_chore(executor,
                {.purpose = "tell whether the ResourceQuota plugin is on", .step = [this] { return probe_plugin(); }});
  start_chore(executor, {.purpose = "read the API server's version", .step = [this] { return read_version(); }});
}

Task<std::optional<Duration>> Probes::probe_plugin() {
  constexpr std::string_view series =
      R"(apiserver_admission_controller_admission_duration_seconds_count{name="ResourceQuota")";
  bool is_on = false;
  const ApiRequest request{.path = "/metrics", .accept = "text/plain"};
  const Client::OnLine on_line = [&](std::string_view line) { return !(is_on = line.starts_with(series)); };
  const std::function<void()> on_open;
  const ApiResponse response = co_await client_.stream(request, on_line, on_open);
  if (response.status == 429 || response.status == 401) response.require_ok("get /metrics");
  live_.with([&](Replica& replica, Instant) {
    replica.on_plugin_probed(response.ok() ? std::optional(is_on) : std::nullopt,
                             response.ok() ? "" : response.cause());
  });
  co_return 1min;
}

Task<std::optional<Duration>> Probes::read_version() {
  const std::optional<int> minor = co_await find_minor_version(client_);
  if (!minor) co_return 1min;
  if (std::exchange(minor_version_, *minor) != *minor && *minor > newest_minor_version)
    log::warn("Kubernetes 1.{} is newer than allot, which follows the rules of 1.{}", *minor, newest_minor_version);
  live_.with([&](Replica& replica, Instant) { replica.judge().ledger.set_minor_version(*minor); });
  co_return 1min;
}

}  // namespace allot
