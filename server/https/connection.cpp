#include "server/https/connection.h"

#include <array>
#include <charconv>
#include <utility>

#include "server/system/trouble_log.h"
#include "server/tls/context.h"

namespace allot {
namespace {

void append_number(std::string& out, std::size_t number) {
  std::array<char, 20> digits{};
  out.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr - digits.data());
}

}  // namespace

Connection::Connection(EventLoop& loop, ServerShare& service, PeerPool& peers, std::shared_ptr<const TlsContext> tls,
                       std::function<void(Connection&)> on_closed)
    : loop_(loop),
      service_(service),
      peers_(peers),
      tls_(std::move(tls)),
      on_closed_(std::move(on_closed)),
      stream_(loop, tls_->session_from_client(), [this] { advance(); }),
      reader_(MessageReader::Kind::request, service.limits.header_bytes),
      body_(service.limits, service.large_body_bytes),
      delay_(loop) {}

void Connection::start(int descriptor) {
  stream_.socket().adopt(descriptor);
  enter(Phase::waiting, service_.limits.handshake);
  stream_.socket().wake();
}

void Connection::tick() {
  if (phase_ == Phase::handling || ++ticks_ <= tick_limit_) return;
  if (phase_ != Phase::reading) return close();
  refuse(HttpError(408, fmt::format("the request took longer than {} s to arrive", service_.limits.request.count())));
  advance();
}

void Connection::close_if_idle() {
  if (phase_ == Phase::waiting && stream_.socket().quiet()) close();
}

void Connection::close() {
  if (std::exchange(phase_, Phase::closed) == Phase::closed) return;
  stream_.socket().close();
  body_.clear();
  on_closed_(*this);
}

std::optional<std::pair<bool, std::int64_t>> Connection::dispensability() const {
  if (phase_ == Phase::handling || phase_ == Phase::closed) return std::nullopt;
  return std::pair(answered_ == 0, ticks_);
}

void Connection::enter(Phase phase, std::chrono::seconds limit) {
  phase_ = phase;
  ticks_ = 0;
  tick_limit_ = limit.count();
}

void Connection::advance() {
  try {
    while (step()) {
    }
  } catch (const NetworkError& error) {
    if (error.cause() == NetworkError::Cause::tls && answered_ == 0) {
      log_trouble(log::Level::warn, "handshake",
                  fmt::format("handshake with {} failed: {}", stream_.socket().peer_address(), error.what()));
    }
    close();
  }
}

// False when it has to wait. Reading, handling and writing each take a turn of the event loop, so under load every
// ready connection passes one stage before any starts the next, and that stage's code stays in the processor's caches.
bool Connection::step() {
  switch (phase_) {
    case Phase::waiting:
    case Phase::reading:
      try {
        if (!read_request()) return false;
      } catch (const HttpError& error) {
        refuse(error);
        return true;
      }
      phase_ = Phase::handling;
      keep_alive_ = reader_.head().keep_alive;
      handler_due_ = true;
      stream_.socket().wake();
      return false;
    case Phase::handling:
      if (std::exchange(handler_due_, false)) call([this] { service_.handler(*this); });
      return false;
    case Phase::writing:
      body_.clear();
      if (!stream_.write(unsent_)) return false;
      finish_response();
      // A read now would find nothing. Under load, the next request has come by this connection's next turn.
      stream_.socket().wake();
      return false;
    case Phase::lingering:
      // Closing with input unread would reset the connection, and the client might never see its answer.
      while (!stream_.socket().receive().empty()) {
      }
      return false;
    case Phase::closed:
      break;
  }
  return false;
}

// True once a request is whole.
bool Connection::read_request() {
  if (reader_.started() && reader_.feed({}, *this)) return true;
  for (;;) {
    if (phase_ == Phase::waiting && reader_.started()) enter(Phase::reading, service_.limits.request);
    if (std::exchange(owes_continue_, false)) unsent_ = "HTTP/1.1 100 Continue\r\n\r\n";
    if (!unsent_.empty() && !stream_.write(unsent_)) return false;

    const bool was_established = answered_ > 0 || stream_.established();
    const std::string_view bytes = stream_.read();
    if (!was_established && stream_.established()) enter(Phase::waiting, service_.limits.idle);
    if (bytes.empty()) return false;
    if (reader_.feed(bytes, *this)) return true;
  }
}

void Connection::on_head(const MessageHead& head) {
  body_.expect(head.content_length);
  owes_continue_ = head.expects_continue;
}

void Connection::finish_response() {
  if (response_.capacity() > service_.limits.usual_body_bytes) std::string().swap(response_);
  if (keep_alive_) {
    reader_.next();
    enter(Phase::waiting, service_.limits.idle);
  } else {
    stream_.finish_sending();
    enter(Phase::lingering, service_.limits.linger);
  }
}

void Connection::refuse(const HttpError& error) {
  log_trouble(log::Level::warn, "request",
              fmt::format("refused a request from {} with {}: {}", stream_.socket().peer_address(), error.status(),
                          error.what()));
  keep_alive_ = false;
  // With this header the API server sends the review again, and does not count the call as failed.
  const std::string_view headers = error.status() == 503 ? "Retry-After: 1\r\n" : "";
  prepare_response(error.status(), plain_text, fmt::format("{}\n", error.what()), headers);
}

void Connection::prepare_response(int status, std::string_view content_type, std::string_view body,
                                  std::string_view headers) {
  if (service_.draining.load(std::memory_order_relaxed)) keep_alive_ = false;
  response_ = "HTTP/1.1 ";
  append_number(response_, status);
  response_.append(" ").append(reason_phrase(status)).append("\r\nContent-Type: ").append(content_type);
  response_.append("\r\nContent-Length: ");
  append_number(response_, body.size());
  response_.append("\r\n").append(headers).append(keep_alive_ ? "\r\n" : "Connection: close\r\n\r\n");
  if (phase_ != Phase::handling || method() != "HEAD") response_ += body;
  unsent_ = response_;
  owes_continue_ = false;
  enter(Phase::writing, service_.limits.write);
}

template <class Callback>
void Connection::call(const Callback& callback) {
  try {
    callback();
  } catch (const std::exception& error) {
    log_trouble(log::Level::error, "handler", fmt::format("cannot answer a request for {}: {}", path(), error.what()));
    respond(500, plain_text, "internal error: see allot's log\n");
  }
}

std::string_view Connection::path() const {
  const std::string_view target = reader_.head().target;
  return target.substr(0, target.find('?'));
}

bool Connection::client_verified() const {
  if (!client_verified_) client_verified_ = tls_->trusts_client(stream_.tls());
  return *client_verified_;
}

// The answer is sent after the caller returns, and so outside any lock that it holds.
void Connection::respond(int status, std::string_view content_type, std::string_view body) {
  if (phase_ != Phase::handling) return;
  prepare_response(status, content_type, body, {});
  ++answered_;
  delay_.cancel();
  forward_.reset();
  stream_.socket().wake();
}

void Connection::after(std::chrono::nanoseconds delay, std::function<void()> callback) {
  delay_.set(delay, [this, callback = std::move(callback)] { call(callback); });
}

void Connection::post(std::function<void()> callback) {
  loop_.post([weak = weak_from_this(), answered = answered_.load(), callback = std::move(callback)] {
    const auto self = weak.lock();
    if (self && self->answered_ == answered && self->phase_ == Phase::handling) self->call(callback);
  });
}

void Connection::forward(const std::string& host_port, std::chrono::nanoseconds timeout,
                         std::function<void(const ForwardResult&)> callback) {
  forward_ = std::make_unique<Forward>(
      loop_, peers_, host_port, body(), timeout,
      [this, callback = std::move(callback)](const ForwardResult& result) { call([&] { callback(result); }); });
}

}  // namespace allot
