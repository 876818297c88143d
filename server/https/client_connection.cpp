#include "server/https/client_connection.h"

#include <fmt/core.h>

#include <boost/asio/redirect_error.hpp>
#include <boost/asio/ssl/error.hpp>
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/span_body.hpp>
#include <boost/beast/http/write.hpp>

#include "certs/base64.h"
#include "server/https/gunzip.h"
#include "server/https/socks.h"

namespace allot {
namespace {

namespace beast = boost::beast;
namespace http = beast::http;
using namespace std::chrono_literals;
using beast::error_code;
using Cause = NetworkError::Cause;

constexpr std::size_t max_header_bytes = std::size_t{256} << 10;
constexpr std::size_t piece_bytes = 16 << 10;
constexpr Duration patience_per_address = 2s;
constexpr Duration longest_idle = 60s;

NamedValues proxy_login(const Url& proxy) {
  if (!proxy.login) return {};
  return {{"Proxy-Authorization", "Basic " + to_base64(proxy.login->first + ":" + proxy.login->second)}};
}

// A proxy is asked for plain HTTP by the whole URL, and for TLS by a tunnel.
bool is_relayed(const Route& route) {
  return route.proxy && route.proxy->scheme.starts_with("http") && !route.tls.settings;
}

http::request<http::span_body<const char>> request_for(const Route& route, const Call& call) {
  http::request<http::span_body<const char>> request;
  const std::string host = route.address.text();
  request.method_string(call.method);
  request.target(is_relayed(route) ? "http://" + host + std::string(call.target) : std::string(call.target));
  request.set(http::field::host, host);
  for (const auto& [name, value] : call.headers) request.insert(name, value);
  if (is_relayed(route))
    for (const auto& [name, value] : proxy_login(*route.proxy)) request.insert(name, value);
  request.body() = {call.body.data(), call.body.size()};
  if (call.method != "GET" && call.method != "CONNECT") request.content_length(call.body.size());
  return request;
}

Reply head_of(const http::response_header<>& head) {
  Reply reply{.status = static_cast<int>(head.result_int()), .location = head[http::field::location]};
  if (const auto seconds = parse_whole<std::uint32_t>(head[http::field::retry_after]))
    reply.retry_after = std::chrono::seconds(*seconds);
  return reply;
}

}  // namespace

std::string_view reason_phrase(int status) { return http::obsolete_reason(static_cast<http::status>(status)); }

ClientConnection::ClientConnection(const Executor& executor, Route route)
    : route_(std::move(route)),
      socket_(executor),
      deadline_(executor,
                [this] {
                  error_code ignored;
                  socket_.close(ignored);
                }),
      buffer_(2 * max_header_bytes),
      piece_(std::make_unique_for_overwrite<char[]>(piece_bytes)) {
  buffer_.reserve(piece_bytes);  // Beast reads no more at once than there is room for.
}

void ClientConnection::cancel() {
  cancelled_ = true;
  error_code ignored;
  socket_.close(ignored);
}

bool ClientConnection::is_fresh() const { return Timer::clock_type::now() - idle_since_ < longest_idle; }

bool ClientConnection::follows(const Route& route) const {
  return route.address.host == route_.address.host && route.address.port == route_.address.port &&
         route.tls.settings == route_.tls.settings;
}

bool ClientConnection::is_quiet() {
  error_code error;
  char byte = 0;
  if (!socket_.non_blocking()) socket_.non_blocking(true, error);
  socket_.receive(asio::buffer(&byte, 1), Socket::message_peek, error);
  return error == asio::error::would_block;
}

auto ClientConnection::with_stream(auto use) {
  return inner_tls_ ? use(*inner_tls_) : tls_ ? use(*tls_) : use(socket_);
}

Task<> ClientConnection::start_tls(const TlsPlan& plan) {
  asio::ssl::context settings = as_asio_context(plan.settings);
  if (tls_) {
    plan.prepare(inner_tls_.emplace(*tls_, settings).native_handle());
    co_await inner_tls_->async_handshake(Tls::client, use_task);
  } else {
    plan.prepare(tls_.emplace(socket_, settings).native_handle());
    co_await tls_->async_handshake(Tls::client, use_task);
  }
}

Task<> ClientConnection::connect() {
  const std::optional<Url>& proxy = route_.proxy;
  const HostPort& first_hop = proxy ? proxy->address : route_.address;
  const std::function<bool()> gives_up = [this] { return deadline_.passed() || cancelled_; };
  const Endpoints endpoints = co_await resolve(first_hop, &gives_up);
  error_code error = asio::error::timed_out;
  for (std::size_t index = 0; error && index < endpoints.size() && !gives_up(); ++index) {
    Deadline attempt(socket_.get_executor(), [this] {
      error_code ignored;
      socket_.close(ignored);
    });
    if (index + 1 < endpoints.size()) attempt.expires_after(patience_per_address);
    socket_.close(error);
    co_await socket_.async_connect(endpoints[index], asio::redirect_error(use_task, error));
  }
  if (error && proxy && !gives_up()) throw NetworkError(fmt::format("proxy {}: {}", first_hop.text(), error.message()));
  if (error) throw boost::system::system_error(error);
  tune(socket_);

  if (proxy && proxy->scheme == "https") co_await start_tls(route_.proxy_tls);
  if (proxy && proxy->scheme.starts_with("socks")) {
    co_await connect_through_socks(socket_, *proxy, route_.address);
  } else if (proxy && !is_relayed(route_)) {
    const std::string target = route_.address.text();
    const Call tunnel{.method = "CONNECT", .target = target, .headers = proxy_login(*proxy)};
    const Reply reply = co_await with_stream([&](auto& stream) { return talk(stream, tunnel, nullptr); });
    if (reply.status != 200)
      throw NetworkError(
          fmt::format("proxy {}: HTTP {}: {}", first_hop.text(), reply.status, reason_phrase(reply.status)));
  }
  if (route_.tls.settings) co_await start_tls(route_.tls);
}

template <class Stream>
Task<Reply> ClientConnection::talk(Stream& stream, const Call& call, const BodySink* sink) {
  auto request = request_for(route_, call);
  co_await http::async_write(stream, request, use_task);

  http::response_parser<http::buffer_body> parser;
  parser.header_limit(max_header_bytes);
  parser.body_limit(boost::none);
  parser.skip(call.method == "CONNECT");
  co_await http::async_read_header(stream, buffer_, parser, use_task);
  was_stale_ = false;
  if (call.body_timeout) deadline_.expires_after(*call.body_timeout);

  Reply reply = head_of(parser.get());
  const BodySink collect = [&](std::string_view piece) {
    if (reply.body.append(piece).size() <= call.max_body_bytes) return true;
    throw NetworkError(fmt::format("the answer is larger than {} MiB", call.max_body_bytes >> 20), Cause::too_large);
  };
  const BodySink& take = sink != nullptr && reply.status == 200 ? *sink : collect;
  std::optional<Gunzip> gunzip;
  if (parser.get()[http::field::content_encoding] == "gzip") gunzip.emplace();

  bool wants_more = take({});
  while (wants_more && !parser.is_done()) {
    parser.get().body() = {piece_.get(), piece_bytes};
    error_code error;
    co_await http::async_read_some(stream, buffer_, parser, asio::redirect_error(use_task, error));
    // Few servers end TLS properly.
    if (error == asio::ssl::error::stream_truncated && parser.need_eof()) break;
    if (error && error != http::error::need_buffer) throw boost::system::system_error(error);
    const std::string_view piece(piece_.get(), piece_bytes - parser.get().body().size);
    if (piece.empty()) continue;
    if (call.body_timeout) gatherer_.on_piece(Timer::clock_type::now());
    wants_more = gunzip ? gunzip->feed(piece, take) : take(piece);
  }
  if (gunzip && wants_more) gunzip->finish();
  kept_alive_ = parser.is_done() && parser.keep_alive() && buffer_.size() == 0;
  co_return reply;
}

Task<Reply> ClientConnection::exchange(const Call& call, Timer::time_point deadline, const BodySink* sink) {
  const auto start = Timer::clock_type::now();
  was_stale_ = std::exchange(kept_alive_, false);
  deadline_.expires_at(deadline);
  try {
    if (!was_stale_) co_await connect();
    Reply reply = co_await with_stream([&](auto& stream) { return talk(stream, call, sink); });
    deadline_.expires_never();
    idle_since_ = Timer::clock_type::now();
    co_return reply;
  } catch (const boost::system::system_error& error) {
    kept_alive_ = false;
    if (cancelled_) throw NetworkError("the call was stopped", Cause::cancelled);
    if (deadline_.passed())
      throw NetworkError(fmt::format("timed out after {:.1f} s", in_seconds(Timer::clock_type::now() - start)),
                         Cause::timed_out);
    throw NetworkError(describe(error.code(), inner_tls_ ? inner_tls_->native_handle()
                                              : tls_     ? tls_->native_handle()
                                                         : nullptr));
  } catch (const CertificateError& error) {
    throw NetworkError(error.what());
  }
}

}  // namespace allot
