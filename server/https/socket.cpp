#include "server/https/socket.h"

#include <fmt/core.h>

#include <boost/asio/redirect_error.hpp>
#include <boost/asio/ssl/error.hpp>
#include <boost/beast/http/error.hpp>
#include <future>
#include <thread>

#include "server/https/network_error.h"
#include "server/system/timer.h"

namespace allot {
namespace {

using asio::ip::tcp;
using boost::system::error_code;

// Asio's SettableSocketOption.
struct TcpOption {
  int option;
  int value;

  int level(const tcp& /*protocol*/) const { return IPPROTO_TCP; }
  int name(const tcp& /*protocol*/) const { return option; }
  const int* data(const tcp& /*protocol*/) const { return &value; }
  std::size_t size(const tcp& /*protocol*/) const { return sizeof value; }
};

}  // namespace

Endpoints look_up_name(const HostPort& server) {
  asio::io_context context;
  error_code error;
  const auto results =
      tcp::resolver(context).resolve(server.host, std::to_string(server.port), tcp::resolver::numeric_service, error);
  if (error) throw NetworkError(fmt::format("cannot resolve {}: {}", server.host, error.message()));
  return {results.begin(), results.end()};
}

Task<Endpoints> resolve(const HostPort& server, const std::function<bool()>* gives_up, LookUp look_up) {
  Endpoints found;
  error_code error;
  if (server.host.empty()) {
    found.emplace_back(tcp::v6(), server.port);
    found.emplace_back(tcp::v4(), server.port);
  } else if (const auto address = asio::ip::make_address(server.host, error); !error) {
    found.emplace_back(address, server.port);
  } else {
    // The thread may outlive the event loop, so it cannot wake this coroutine.
    constexpr std::chrono::milliseconds poll_interval{2};
    std::packaged_task<Endpoints(const HostPort&)> lookup(look_up);
    std::future<Endpoints> answer = lookup.get_future();
    std::thread(std::move(lookup), server).detach();
    while (answer.wait_for(Duration()) != std::future_status::ready) {
      if (gives_up != nullptr && (*gives_up)()) co_return found;
      co_await sleep_for(poll_interval);
    }
    found = answer.get();
  }
  co_return found;
}

Task<bool> refuses_connections(const HostPort& server, Duration timeout) {
  const Executor executor = co_await asio::this_coro::executor;
  Socket socket(executor);
  Deadline deadline(executor, [&socket] {
    error_code ignored;
    socket.close(ignored);
  });
  deadline.expires_after(timeout);
  const std::function<bool()> gives_up = [&deadline] { return deadline.passed(); };
  const Endpoints endpoints = co_await resolve(server, &gives_up);
  for (const tcp::endpoint& endpoint : endpoints) {
    error_code error;
    socket.close(error);
    co_await socket.async_connect(endpoint, asio::redirect_error(use_task, error));
    if (error != asio::error::connection_refused) co_return false;
  }
  co_return !endpoints.empty();
}

void tune(Socket& socket) {
  error_code gone;
  socket.set_option(tcp::no_delay(true), gone);
  socket.set_option(Socket::keep_alive(true), gone);
  for (const TcpOption option : {TcpOption{TCP_KEEPIDLE, 15}, {TCP_KEEPINTVL, 5}, {TCP_KEEPCNT, 3}})
    socket.set_option(option, gone);
}

asio::ssl::context as_asio_context(const TlsSettings& settings) {
  SSL_CTX_up_ref(settings.get());
  return asio::ssl::context(settings.get());
}

std::string describe(const error_code& error, const SSL* session) {
  namespace http = boost::beast::http;
  if (error == asio::error::eof || error == asio::ssl::error::stream_truncated || error == http::error::end_of_stream ||
      error == http::error::partial_message)
    return "the other side closed the connection";
  if (error.category() != asio::error::get_ssl_category()) return error.message();
  const auto code = static_cast<unsigned>(error.value());
  const char* reason = ERR_reason_error_string(code);
  std::string cause = "TLS: " + (reason != nullptr ? reason : error.message());
  if (session != nullptr && ERR_GET_REASON(code) == SSL_R_CERTIFICATE_VERIFY_FAILED)
    cause.append(": ").append(X509_verify_cert_error_string(SSL_get_verify_result(session)));
  return cause;
}

}  // namespace allot
