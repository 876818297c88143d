#include "server/serve/serve.h"

#include <malloc.h>

#include <algorithm>
#include <csignal>

#include "server/https/server.h"
#include "server/replica/replica.h"
#include "server/serve/advertise.h"
#include "server/serve/routes.h"
#include "server/state_source/load.h"
#include "server/system/clock.h"
#include "server/system/log.h"

namespace allot {
namespace {

using namespace std::chrono_literals;

// Every thread that starts later inherits the block, so the signals come only to `wait`.
class StopSignals {
 public:
  StopSignals() {
    sigemptyset(&signals_);
    sigaddset(&signals_, SIGTERM);
    sigaddset(&signals_, SIGINT);
    pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
  }

  int wait() const {
    int signal = 0;
    sigwait(&signals_, &signal);
    return signal;
  }

  // A second signal cuts it short.
  void wait_at_most(Duration delay) const {
    const timespec timeout{.tv_sec = delay / 1s, .tv_nsec = (delay % 1s).count()};
    sigtimedwait(&signals_, nullptr, &timeout);
  }

 private:
  sigset_t signals_{};
};

JudgeSettings judge_settings(const ServeOptions& options) {
  JudgeSettings settings = options.judge;
  settings.quota.enforce_resource_quota = options.resource_quota != ServeOptions::ResourceQuota::defer;
  settings.quota.limited = load_quota_configuration(options.quota_config);
  return settings;
}

ElectionOptions election_options(const ServeOptions& options, const HostPort& listening, const ApiServer& cluster) {
  if (options.commit_window < 34s)
    log::warn(
        "--commit-window is under 34s, the time that the API server gives a write: a slow write can pass a quota");
  const HostPort address = options.advertise.empty() ? reachable_address(listening, cluster.config().server.address)
                                                     : parse_host_port(options.advertise);
  return {.ns = options.tls.namespace_name,
          .address = address.text(),
          .lease_duration = std::chrono::ceil<std::chrono::seconds>(options.lease_duration),
          .commit_window = options.commit_window};
}

// Until the first sync, counting at once holds up no one, and readiness then means that every quota binds.
void count_in_background(Live& live, const std::stop_token& stop) {
  constexpr std::size_t slice = 200;
  for (bool busy = false; sleep_for(stop, busy ? 200us : 50ms);) {
    const std::scoped_lock lock(live.mutex);
    Ledger& ledger = live.judge.ledger;
    if (live.synced()) ledger.count_in_slices(slice);
    ledger.count_on();
    busy = ledger.totals().is_counting();
  }
}

void announce(HostPort listening, const std::string& ca_file) {
  log::info("listening on https://{}", listening.text());
  if (ca_file.empty()) return;
  listening.host = "localhost";
  log::info("the certificate is self-signed; trust it like this: curl --cacert {} https://{}/readyz", ca_file,
            listening.text());
}

}  // namespace

int run_serve(ServeOptions options) {
  std::signal(SIGPIPE, SIG_IGN);
  // By default glibc comes to keep blocks of up to 32 MiB, so one huge review would stay resident for good.
  mallopt(M_MMAP_THRESHOLD, 256 << 10);
  // Any other arena grows by one system call a page, and keeps to itself what its thread has freed.
  mallopt(M_ARENA_MAX, 1);

  std::optional<ApiServer> cluster;
  if (options.source.state.empty())
    cluster.emplace(load_cluster_config(options.source.kubeconfig, options.source.context));
  if (options.listen.empty()) options.listen = cluster ? "0.0.0.0:8443" : "127.0.0.1:8443";
  if (cluster) options.tls.namespace_name = options.ns.empty() ? cluster->config().namespace_name : options.ns;
  HostPort listening = parse_host_port(options.listen);

  // A quota is promised to hold one window after it is made, so a cache may not be stale for longer.
  const Duration patience = std::clamp<Duration>(options.commit_window, 5s, 30s);
  Live live(judge_settings(options), cluster ? std::optional(patience) : std::nullopt);
  if (!cluster) load_state(options.source.state, live.judge.state, wall_now());

  const StopSignals signals;
  const std::jthread counting([&](const std::stop_token& stop) { count_in_background(live, stop); });
  Certificates certificates(options.tls, cluster ? &*cluster : nullptr);
  std::optional<Questions> questions;
  if (cluster) questions.emplace(live, *cluster);
  Routes routes(live, questions ? &*questions : nullptr, certificates.identity(), !options.tls.client_ca_file.empty());
  const unsigned threads =
      options.threads != 0 ? options.threads : std::clamp(std::thread::hardware_concurrency(), 2U, 4U);
  HttpsServer server({.host = listening.host, .port = listening.port, .threads = threads}, certificates.identity(),
                     [&](Exchange& exchange) { routes.answer(exchange); });
  listening.port = server.port();
  std::optional<Replica> replica;
  if (cluster)
    replica.emplace(live, *cluster, election_options(options, listening, *cluster),
                    options.resource_quota == ServeOptions::ResourceQuota::automatic);
  announce(listening, certificates.curl_ca_file());

  const bool from_terminal = signals.wait() == SIGINT;
  log::info("shutting down");
  routes.go_unready();
  server.drain();
  if (replica) replica->stand_down();
  // The API server goes on calling until it has heard that this replica is unready.
  if (!from_terminal) signals.wait_at_most(options.shutdown_delay.value_or(cluster ? 3s : 1s));
  if (replica) replica->hand_over();
  server.stop();
  if (questions) questions->stop();
  return 0;
}

}  // namespace allot
