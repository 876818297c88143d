#include "server/webhook/replica/probes.h"

#include "admission/json/parser.h"
#include "server/kube/discovery.h"
#include "server/system/chore.h"

namespace allot {

using namespace std::chrono_literals;

Probes::Probes(Live& live, ApiServer& server, const std::string& webhook_configuration)
    : live_(live), client_(server), configuration_path_(webhook_configuration_path(webhook_configuration)) {}

void Probes::start(const Executor& executor, bool probes_plugin) {
  if (probes_plugin)
    start_chore(executor,
                {.purpose = "tell whether the ResourceQuota plugin is on", .step = [this] { return probe_plugin(); }});
  start_chore(executor, {.purpose = "read the API server's version", .step = [this] { return read_version(); }});
  start_chore(executor, {.purpose = "read allot's webhook configuration",
                         .step = [this] { return read_registration(); },
                         .backoff = Backoff(1s, 10s)});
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
  if (const std::optional<int> minor = co_await find_minor_version(client_))
    live_.with([&](Replica& replica, Instant) { replica.judge().ledger.set_minor_version(*minor); });
  co_return 1min;
}

Task<std::optional<Duration>> Probes::read_registration() {
  const ApiRequest request{.path = configuration_path_, .timeout = 10s};
  const ApiResponse response = co_await client_.call(request);
  Registration registration{.is = Registration::Is::missing};
  if (response.status != 404) {
    response.require_ok("get");
    const auto guarded =
        live_.with([](Replica& replica, Instant) { return replica.judge().settings.quota.guarded_labels; });
    registration = allot::read_registration(parser_for_stored().parse(response.body), guarded);
  }
  live_.with([&](Replica& replica, Instant) { replica.on_registration(std::move(registration)); });
  co_return 2s;
}

}  // namespace allot
