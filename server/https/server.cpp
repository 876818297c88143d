#include "server/https/server.h"

#include <sys/resource.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "admission/base/bad_input.h"
#include "server/https/worker.h"
#include "server/system/trouble_log.h"

namespace allot {
namespace {

// The usual soft limit of 1024 would run out before our own limit on connections does.
void raise_descriptor_limit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = std::max(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, 65536));
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

// Accepts on the first worker's thread, and gives each connection to the worker that has the fewest.
class HttpsServer::Listener {
 public:
  Listener(const HttpsOptions& options, const TlsIdentity& identity, RequestHandler handler)
      : service_{.limits = options.limits, .identity = identity, .handler = std::move(handler)} {
    raise_descriptor_limit();
    const HostPort address{options.host, options.port};
    try {
      while (workers_.size() < std::max(options.threads, 1U)) workers_.push_back(std::make_unique<Worker>(service_));
      port_ = acceptor_
                  .emplace(
                      workers_.front()->loop(), address, [this](int descriptor) { hand_out(descriptor); }, report)
                  .port();
      for (auto worker = workers_.rbegin(); worker != workers_.rend(); ++worker) (*worker)->start();
    } catch (const std::runtime_error& error) {
      throw BadInput(fmt::format("cannot listen on {}: {}", address.text(), error.what()));
    }
  }

  std::uint16_t port() const { return port_; }
  void drain() { service_.draining = true; }

  void stop() {
    drain();
    workers_.front()->loop().post([this] {
      acceptor_.reset();
      for (const auto& worker : workers_) worker->begin_stopping();
    });
    for (const auto& worker : workers_) worker->join();
  }

 private:
  void hand_out(int descriptor) {
    const auto less_busy = [](const auto& left, const auto& right) { return left->load() < right->load(); };
    (*std::min_element(workers_.begin(), workers_.end(), less_busy))->adopt(descriptor);
  }

  static void report(const std::string& cause) {
    log_trouble(log::Level::error, cause, "cannot accept connections, and will keep trying: " + cause);
  }

  ServerShare service_;
  std::vector<std::unique_ptr<Worker>> workers_;
  std::optional<Acceptor> acceptor_;
  std::uint16_t port_ = 0;
};

HttpsServer::HttpsServer(const HttpsOptions& options, TlsIdentity& identity, RequestHandler handler)
    : listener_(std::make_unique<Listener>(options, identity, std::move(handler))) {}

HttpsServer::~HttpsServer() { stop(); }

std::uint16_t HttpsServer::port() const { return listener_->port(); }
void HttpsServer::drain() { listener_->drain(); }
void HttpsServer::stop() { listener_->stop(); }

}  // namespace allot
