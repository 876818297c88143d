#include "server/https/server.h"

#include <sys/resource.h>

#include <algorithm>
#include <boost/asio/ip/v6_only.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/redirect_error.hpp>
#include <deque>

#include "admission/base/bad_input.h"
#include "server/https/connection.h"
#include "server/https/network_error.h"
#include "server/system/loop.h"
#include "server/system/trouble_log.h"

namespace allot {
namespace {

using namespace std::chrono_literals;
using asio::ip::tcp;
using boost::system::error_code;
using Acceptor = asio::basic_socket_acceptor<tcp, Executor>;

// The usual soft limit of 1024 would run out before our own limit on connections does.
void raise_descriptor_limit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = std::max(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, 65536));
  setrlimit(RLIMIT_NOFILE, &limit);
}

// For every address, one IPv6 socket serves both families.
error_code open(Acceptor& acceptor, const tcp::endpoint& endpoint) {
  error_code error;
  acceptor.close(error);
  if (acceptor.open(endpoint.protocol(), error)) return error;
  acceptor.set_option(Acceptor::reuse_address(true), error);
  if (endpoint.address().is_v6()) acceptor.set_option(asio::ip::v6_only(false), error);
  if (!acceptor.bind(endpoint, error)) acceptor.listen(Acceptor::max_listen_connections, error);
  return error;
}

void close(OpenConnection& connection) {
  error_code ignored;
  connection.socket.close(ignored);
}

// Refusing the newcomer would let anyone who holds connections open lock others out. First goes a client that has never
// sent a request, then the one that has been silent longest. False if each is owed an answer.
bool make_room(OpenConnections& open) {
  OpenConnection* victim = nullptr;
  const auto rank = [](const OpenConnection& one) { return std::pair(one.has_sent_request, one.active_at); };
  for (OpenConnection& one : open)
    if (one.socket.is_open() && !one.awaits_answer && (victim == nullptr || rank(one) < rank(*victim))) victim = &one;
  if (victim != nullptr) close(*victim);
  return victim != nullptr;
}

void close_idle(OpenConnections& open) {
  error_code gone;
  for (OpenConnection& one : open)
    if (one.awaits_request && one.socket.available(gone) == 0) close(one);
}

// A client takes the connection that it used last, so it is unlikely to be sending on one of these just now.
void close_long_idle(OpenConnections& open) {
  const auto idle_since = std::chrono::steady_clock::now() - 100ms;
  error_code gone;
  for (OpenConnection& one : open)
    if (one.has_sent_request && one.awaits_request && one.active_at < idle_since && one.socket.available(gone) == 0)
      close(one);
}

}  // namespace

// Gives each connection to the thread that has the fewest.
class HttpsServer::Listener {
 public:
  Listener(const std::vector<Executor>& executors, const TlsIdentity& identity, RequestHandler handler,
           const HttpLimits& limits)
      : service_{.limits = limits, .identity = identity, .handler = std::move(handler)} {
    for (const Executor& executor : executors) threads_.emplace_back(executor);
    service_.close_idle = [this] {
      for (Thread& thread : threads_) asio::post(thread.executor, [&thread] { close_long_idle(thread.open); });
    };
  }

  void screen_with(RequestScreen screen) { service_.screen = std::move(screen); }
  void on_overload(OverloadHandler handler) { service_.on_overload = std::move(handler); }

  Task<std::uint16_t> listen(const HostPort& address) {
    raise_descriptor_limit();
    const Executor executor = co_await asio::this_coro::executor;
    acceptor_.emplace(executor);
    try {
      std::vector<tcp::endpoint> endpoints = co_await resolve(address);
      // For a name such as localhost, clients expect IPv4.
      if (!address.host.empty())
        std::stable_partition(endpoints.begin(), endpoints.end(), [](auto& one) { return one.address().is_v4(); });
      error_code error;
      for (const tcp::endpoint& endpoint : endpoints)
        if (error = open(*acceptor_, endpoint); !error || error == asio::error::address_in_use) break;
      if (error) throw NetworkError(error.message());
    } catch (const NetworkError& error) {
      throw BadInput(fmt::format("cannot listen on {}: {}", address.text(), error.what()));
    }
    spawn(executor, accept());
    co_return acceptor_->local_endpoint().port();
  }

  void drain() { service_.draining = true; }

  Task<> stop() {
    drain();
    acceptor_->close();
    for (Duration left = service_.limits.stop; service_.connections > 0 && left > 0s; left -= 10ms) {
      for (Thread& thread : threads_) asio::post(thread.executor, [&thread] { close_idle(thread.open); });
      co_await sleep_for(10ms);
    }
  }

 private:
  struct Thread {
    explicit Thread(Executor runs_on) : executor(std::move(runs_on)) {}

    const Executor executor;
    OpenConnections open;
    std::atomic<std::size_t> load = 0;
  };

  Task<> accept() {
    while (acceptor_->is_open()) {
      error_code error;
      co_await acceptor_->async_wait(Acceptor::wait_read, asio::redirect_error(use_task, error));
      Thread& thread =
          *std::min_element(threads_.begin(), threads_.end(), [](auto& a, auto& b) { return a.load < b.load; });
      Socket socket(thread.executor);
      if (!error) co_await acceptor_->async_accept(socket, asio::redirect_error(use_task, error));
      if (!error) {
        ++thread.load;
        spawn(thread.executor, serve(std::move(socket), thread, ++service_.connections > service_.limits.connections));
      } else if (acceptor_->is_open()) {
        // What ran out, descriptors as a rule, takes time to return.
        log_trouble(log::Level::error, error.message(),
                    "cannot accept connections, and will keep trying: " + error.message());
        co_await sleep_for(100ms);
      }
    }
  }

  Task<> serve(Socket socket, Thread& thread, bool is_one_too_many) {
    const std::shared_ptr<void> on_end(nullptr, [&](void* /*nothing*/) { --thread.load, --service_.connections; });
    if (is_one_too_many) {
      log_trouble(
          log::Level::warn, "connections",
          fmt::format("more than {} connections are open: closing the least active", service_.limits.connections));
      if (!make_room(thread.open)) co_return;
    }
    co_await serve_connection(std::move(socket), service_, thread.open);
  }

  ServerShare service_;
  std::deque<Thread> threads_;
  std::optional<Acceptor> acceptor_;
};

HttpsServer::HttpsServer(const std::vector<Executor>& executors, const TlsIdentity& identity, RequestHandler handler,
                         const HttpLimits& limits)
    : listener_(std::make_unique<Listener>(executors, identity, std::move(handler), limits)) {}

HttpsServer::~HttpsServer() = default;

void HttpsServer::screen_with(RequestScreen screen) { listener_->screen_with(std::move(screen)); }

void HttpsServer::on_overload(OverloadHandler handler) { listener_->on_overload(std::move(handler)); }

Task<std::uint16_t> HttpsServer::listen(const HostPort& address) { return listener_->listen(address); }
void HttpsServer::drain() { listener_->drain(); }
Task<> HttpsServer::stop() { return listener_->stop(); }

}  // namespace allot
