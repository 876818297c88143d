#include "server/webhook/serve/serve.h"

#include <malloc.h>

#include <algorithm>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/signal_set.hpp>
#include <csignal>
#include <random>

#include "admission/known_kinds.h"
#include "server/https/server.h"
#include "server/state_source/load.h"
#include "server/system/log.h"
#include "server/webhook/replica/chores.h"
#include "server/webhook/serve/advertise.h"
#include "server/webhook/serve/registration/registrar.h"
#include "server/webhook/serve/routes.h"

namespace allot {
namespace {

using namespace std::chrono_literals;

constexpr Duration patience_for_handover = 5s;

JudgeSettings judge_settings(const ServeOptions& options) {
  JudgeSettings settings = with_shipped_kinds(options.judge);
  settings.quota.enforce_resource_quota = options.resource_quota != ServeOptions::ResourceQuota::defer;
  settings.quota.limited = load_quota_configuration(options.quota_config);
  return settings;
}

Replica::Options replica_options(const ServeOptions& options, const HostPort& address) {
  if (options.leadership.commit_window < 34s)
    log::warn(
        "--commit-window is under 34s, the time that the API server gives a write: a slow write can pass a quota");
  std::random_device random;
  Replica::Options made{.leadership = options.leadership,
                        .home = options.tls.namespace_name,
                        .probes_plugin = options.resource_quota == ServeOptions::ResourceQuota::automatic,
                        .seed = random(),
                        .wakes = options.wakes};
  made.leadership.identity = fmt::format("{}_{:08x}{:08x}", address.text(), random(), random());
  for (const Kind& kind : always_watched_kinds()) made.resources.emplace(kind.resource);
  return made;
}

// Adds what follows from the other flags.
void complete_registration(ServeOptions& options) {
  RegistrationOptions& registration = options.registration;
  const std::string& home = options.tls.namespace_name;
  registration.target.service_namespace = home;
  registration.entries.mode = options.judge.mode;
  // allot could not come back if its own pods, or those of the cluster's network, waited for it.
  std::vector<std::string>& exempt = registration.entries.exempt_namespaces;
  exempt.insert(exempt.begin(), {"kube-system", home});
  for (const Requirement& requirement : registration.entries.trial.requirements)
    options.judge.quota.guarded_labels.push_back(requirement.key);
  options.tls.is_registered_by_allot = true;
  if (!registration.target.service.empty())
    options.tls.called_as = fmt::format("{}.{}.svc", registration.target.service, home);
}

void announce(HostPort listening, const std::string& ca_file) {
  log::info("listening on https://{}", listening.text());
  if (ca_file.empty()) return;
  listening.host = "localhost";
  log::info("the certificate is self-signed; trust it like this: curl --cacert {} https://{}/readyz", ca_file,
            listening.text());
}

// The threads of `allot serve` and all that runs on them. The main thread is `control_`.
class Process {
 public:
  explicit Process(ServeOptions options) : options_(std::move(options)) {
    if (options_.source.state.empty())
      cluster_.emplace(load_cluster_config(options_.source.kubeconfig, options_.source.context));
    if (options_.listen.empty()) options_.listen = cluster_ ? "0.0.0.0:8443" : "127.0.0.1:8443";
    if (cluster_) options_.tls.namespace_name = options_.ns.empty() ? cluster_->config().namespace_name : options_.ns;
    if (options_.registration.is_on) complete_registration(options_);
    serving_.resize(options_.threads != 0 ? options_.threads : std::clamp(std::thread::hardware_concurrency(), 2U, 4U));
  }
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  // A coroutine on one loop may await another's, so all stand still before any is destroyed.
  ~Process() {
    for (Loop* loop : loops()) loop->halt();
    for (Loop* loop : loops()) loop->shut_down();
  }

  void run() { control_.run_task(serve()); }

 private:
  std::vector<Loop*> loops() {
    std::vector<Loop*> all{&control_, &cache_, &background_, &work_, &registering_};
    for (Loop& loop : serving_) all.push_back(&loop);
    return all;
  }

  Task<> serve() {
    co_await start();
    asio::basic_signal_set<Executor> signals(control_.executor(), SIGTERM, SIGINT);
    open();
    const bool from_terminal = co_await signals.async_wait(use_task) == SIGINT;

    log::info("shutting down");
    routes_->go_unready();
    server_->drain();
    Timer delay(control_.executor(), from_terminal ? 0s : options_.shutdown_delay.value_or(cluster_ ? 3s : 1s));
    // A second signal cuts it short.
    signals.async_wait([&delay](boost::system::error_code cancelled, int) {
      if (!cancelled) delay.expires_after(0s);
    });
    if (chores_) co_await chores_->hand_over(patience_for_handover);
    // The API server goes on calling until it has heard that this replica is unready.
    boost::system::error_code cut_short;
    co_await delay.async_wait(asio::redirect_error(use_task, cut_short));
    signals.cancel();
    co_await server_->stop();
  }

  Task<> start() {
    JudgeSettings settings = judge_settings(options_);
    listening_ = parse_host_port(options_.listen);
    if (!cluster_) {
      live_.emplace(settings, std::nullopt);
      live_->with([&](Replica& replica, Instant) { load_source(options_.source, {}, replica.judge(), wall_now()); });
    }
    certificates_.emplace(options_.tls, cluster_ ? &*cluster_ : nullptr, control_.executor());
    std::vector<Executor> executors;
    for (Loop& loop : serving_) executors.push_back(loop.executor());
    server_.emplace(executors, certificates_->identity(),
                    [this](const Request& request) { return routes_->answer(request); });
    if (options_.registration.is_on)
      server_->screen_with([this](const Request& request) { return routes_->screen(request); });
    server_->on_overload([this](const Request& request) { return routes_->answer_overload(request); });
    listening_.port = co_await server_->listen(listening_);

    if (cluster_) {
      HostPort address = options_.advertise.empty() ? listening_ : parse_host_port(options_.advertise);
      if (options_.advertise.empty())
        address = co_await reachable_address(listening_, cluster_->config().server.address);
      const Replica::Options replica = replica_options(options_, address);
      live_.emplace(std::move(settings), replica);
      registrar_.emplace(*live_, *cluster_, *certificates_, options_.tls.webhook_configuration, options_.registration);
      registrar_->start(registering_.executor());
      chores_.emplace(*live_, *cluster_, certificates_->identity(), replica,
                      Chores::Executors{control_.executor(), cache_.executor(), background_.executor()},
                      [this] { return !certificates_->distrust(); });
    }
    routes_.emplace(
        *live_, *certificates_,
        Routes::Options{cluster_ ? &*cluster_ : nullptr, !options_.tls.client_ca_file.empty(), executors,
                        background_.executor(), work_.executor(), registrar_ ? registrar_->paths() : nullptr});
  }

  // Until its thread starts, a connection only waits.
  void open() {
    for (Loop& loop : serving_) loop.start("allot-serve");
    if (cluster_) cache_.start("allot-cache");
    if (cluster_) registering_.start("allot-register");
    background_.start("allot-chores");
    work_.start("allot-work", 5);
    announce(listening_, certificates_->curl_ca_file());
  }

  ServeOptions options_;
  HostPort listening_;
  Loop control_;
  Loop cache_;
  Loop background_;
  Loop work_;
  Loop registering_;  // A review may wait for it, so it shares no thread with slow work.
  std::list<Loop> serving_;
  std::optional<ApiServer> cluster_;
  std::optional<Live> live_;
  std::optional<Certificates> certificates_;
  std::optional<Registrar> registrar_;
  std::optional<Routes> routes_;
  std::optional<HttpsServer> server_;
  std::optional<Chores> chores_;
};

}  // namespace

int run_serve(ServeOptions options) {
  std::signal(SIGPIPE, SIG_IGN);
  // By default glibc comes to keep blocks of up to 32 MiB, so one huge review would stay resident for good.
  mallopt(M_MMAP_THRESHOLD, 256 << 10);
  // Any other arena grows by one system call a page, and keeps to itself what its thread has freed.
  mallopt(M_ARENA_MAX, 1);
  log::write_in_background();
  Process(std::move(options)).run();
  return 0;
}

}  // namespace allot
