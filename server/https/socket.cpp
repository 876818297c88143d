#include "server/https/socket.h"

#include <fmt/core.h>

#include <boost/asio/redirect_error.hpp>
#include <boost/asio/ssl/error.hpp>
#include <boost/beast/http/error.hpp>

#include "server/https/network_error.h"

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

Task<std::vector<tcp::endpoint>> resolve(const HostPort& server) {
  std::vector<tcp::endpoint> found;
  error_code error;
  if (server.host.empty()) {
    found.emplace_back(tcp::v6(), server.port);
    found.emplace_back(tcp::v4(), server.port);
  } else if (const auto address = asio::ip::make_address(server.host, error); !error) {
    found.emplace_back(address, server.port);
  } else {
    asio::ip::basic_resolver<tcp, Executor> resolver(co_await asio::this_coro::executor);
    const std::string port = std::to_string(server.port);
    const auto results = co_await resolver.async_resolve(server.host, port, tcp::resolver::numeric_service,
                                                         asio::redirect_error(use_task, error));
    if (error) throw NetworkError(fmt::format("cannot resolve {}: {}", server.host, error.message()));
    for (const auto& result : results) found.push_back(result.endpoint());
  }
  co_return found;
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
