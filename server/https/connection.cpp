#include "server/https/connection.h"

#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <boost/beast/ssl/ssl_stream.hpp>

#include "server/https/request_reader.h"
#include "server/system/timer.h"
#include "server/system/trouble_log.h"
#include "server/tls/context.h"

namespace allot {
namespace {

using beast::error_code;
using std::chrono::steady_clock;

http::response<http::string_body> as_response(Answer answer, bool keep_alive) {
  http::response<http::string_body> response;
  response.result(answer.status);
  response.set(http::field::content_type, answer.content_type);
  response.content_length(answer.body.size());
  if (answer.retry_after) response.set(http::field::retry_after, std::to_string(*answer.retry_after));
  response.keep_alive(keep_alive);
  response.body() = std::move(answer.body);
  return response;
}

class Connection final : private Request {
 public:
  Connection(Socket socket, std::shared_ptr<const TlsContext> tls, asio::ssl::context settings, ServerShare& service,
             OpenConnections& open)
      : service_(service),
        limits_(service.limits),
        tls_(std::move(tls)),
        stream_(std::move(socket), settings),
        open_(open),
        entry_(open.insert(open.end(), {.socket = stream_.next_layer(), .active_at = steady_clock::now()})) {
    tune(entry_->socket);
  }
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() { open_.erase(entry_); }

  Task<> serve() {
    if (!co_await handshake()) co_return;
    for (bool keep_alive = true; keep_alive;) {
      entry_->awaits_request = true;
      deadline_.expires_at(entry_->active_at + limits_.idle);
      if (buffer_.size() == 0)
        buffer_.commit(co_await stream_.async_read_some(buffer_.prepare(read_bytes()), noting_error()));
      if (error_) co_return;

      entry_->awaits_request = false;
      deadline_.expires_at((entry_->active_at = steady_clock::now()) + limits_.request);
      Answer answer;
      try {
        error_ = co_await read_request_head(stream_, buffer_, parser_.emplace(), limits_);
        std::optional<Answer> screened;
        if (!error_ && service_.screen) screened = co_await service_.screen(*this);
        if (!error_ && !screened && !parser_->is_done())
          error_ = co_await read_request_body(stream_, buffer_, *parser_, body_, limits_);
        if (deadline_.passed())
          throw HttpError(408, fmt::format("the request took longer than {} s to arrive", limits_.request.count()));
        if (error_) co_return;
        deadline_.expires_never();
        if (screened) {
          answer = std::move(*screened);
          answer.close = true;
        } else {
          entry_->has_sent_request = entry_->awaits_answer = true;
          answer = co_await service_.handler(*this);
        }
      } catch (const HttpError& refusal) {
        answer = refuse(refusal);
      } catch (const std::exception& error) {
        // The rest of a path may be a secret.
        const std::string_view route = path().substr(0, path().find('/', 1));
        log_trouble(log::Level::error, "handler",
                    fmt::format("cannot answer a request for {}: {}", route, error.what()));
        answer = {.status = 500, .body = "internal error: see the server's log\n"};
      }
      if (answer.close_idle) {
        constexpr std::chrono::milliseconds time_to_notice{100};
        service_.close_idle();
        co_await sleep_for(time_to_notice);
      }
      entry_->awaits_answer = false;
      body_.clear();

      keep_alive = !answer.close && !service_.draining && parser_->get().version() == 11 && parser_->keep_alive();
      auto response = as_response(std::move(answer), keep_alive);
      if (method() == "HEAD") response.body().clear();
      co_await next_turn();
      deadline_.expires_at((entry_->active_at = steady_clock::now()) + limits_.write);
      co_await http::async_write(stream_, response, noting_error());
      if (error_) co_return;
    }
    co_await linger();
  }

 private:
  asio::redirect_error_t<asio::use_awaitable_t<Executor>> noting_error() {
    return asio::redirect_error(use_task, error_);
  }
  std::size_t read_bytes() const { return std::min<std::size_t>(SSL3_RT_MAX_PLAIN_LENGTH, buffer_.max_size()); }

  std::string address() const override {
    error_code gone;
    const auto endpoint = entry_->socket.remote_endpoint(gone);
    return gone ? "a client that has gone" : HostPort{endpoint.address().to_string(), endpoint.port()}.text();
  }

  Task<bool> handshake() {
    deadline_.expires_after(limits_.handshake);
    co_await stream_.async_handshake(asio::ssl::stream_base::server, noting_error());
    if (error_.category() != asio::error::get_ssl_category()) co_return !error_;
    log_trouble(log::Level::warn, "handshake",
                fmt::format("handshake with {} failed: {}", address(), describe(error_, stream_.native_handle())));
    constexpr std::string_view hint =
        "HTTP/1.1 400 Bad Request\r\nConnection: close\r\n\r\nthis port speaks TLS: use https://\n";
    if (ERR_GET_REASON(static_cast<unsigned>(error_.value())) == SSL_R_HTTP_REQUEST)
      co_await asio::async_write(entry_->socket, asio::buffer(hint), noting_error());
    co_return false;
  }

  Answer refuse(const HttpError& error) const {
    log_trouble(log::Level::warn, "request",
                fmt::format("refused a request from {} with {}: {}", address(), error.status(), error.what()));
    if (error.status() == 503 && service_.on_overload)
      if (std::optional<Answer> answer = service_.on_overload(*this)) {
        answer->close = true;
        return std::move(*answer);
      }
    return {.status = error.status(),
            .body = fmt::format("{}\n", error.what()),
            .retry_after = error.status() == 503 ? std::optional(1) : std::nullopt,
            .close = true};
  }

  // Closing with input unread would reset the connection, and the client might never see its answer.
  Task<> linger() {
    deadline_.expires_after(limits_.linger);
    SSL_set_shutdown(stream_.native_handle(), SSL_RECEIVED_SHUTDOWN);
    co_await stream_.async_shutdown(noting_error());
    entry_->socket.shutdown(Socket::shutdown_send, error_);
    for (buffer_.clear(); !error_;)
      co_await entry_->socket.async_read_some(buffer_.prepare(read_bytes()), noting_error());
  }

  std::string_view method() const override { return parser_->get().method_string(); }
  std::string_view path() const override {
    const std::string_view target = parser_->get().target();
    return target.substr(0, target.find('?'));
  }
  std::string_view header(std::string_view name) const override { return parser_->get()[name]; }
  std::string_view body() const override { return body_.text(); }
  bool is_from_trusted_client() const override {
    if (!is_trusted_) is_trusted_ = tls_->trusts_client(session_);
    return *is_trusted_;
  }
  bool is_from_peer() const override {
    if (!is_peer_) is_peer_ = tls_->is_replica(session_);
    return *is_peer_;
  }

  ServerShare& service_;
  const HttpLimits& limits_;
  const std::shared_ptr<const TlsContext> tls_;
  beast::ssl_stream<Socket> stream_;
  const SSL* const session_ = stream_.native_handle();
  OpenConnections& open_;
  const OpenConnections::iterator entry_;
  Deadline deadline_{stream_.get_executor(), [this] {
                       error_code closed;
                       entry_->socket.cancel(closed);
                     }};
  beast::flat_buffer buffer_ = request_buffer(limits_);
  RequestBody body_{limits_, service_.large_body_bytes};
  std::optional<RequestParser> parser_;
  error_code error_;
  mutable std::optional<bool> is_trusted_;
  mutable std::optional<bool> is_peer_;
};

}  // namespace

Task<> serve_connection(Socket socket, ServerShare& service, OpenConnections& open) {
  const auto tls = service.identity.context();
  if (!tls) co_return;
  Connection connection(std::move(socket), tls, as_asio_context(tls->server_settings()), service, open);
  co_await connection.serve();
}

}  // namespace allot
