#include "server/https/stream.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <utility>

#include "server/https/network_error.h"

namespace allot {
namespace {

constexpr std::string_view answer_to_plain_http =
    "HTTP/1.1 400 Bad Request\r\nConnection: close\r\n\r\nthis port speaks TLS: use https://\n";

}  // namespace

// OpenSSL reads straight from the socket's buffer, which spares the copies and calls of a BIO pair. Its writes always
// succeed, so it can only ever be waiting for input.
BIO_METHOD* Stream::bio_method() {
  static BIO_METHOD* const method = [] {
    BIO_METHOD* made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "allot stream");
    BIO_meth_set_read_ex(made, [](BIO* bio, char* out, std::size_t room, std::size_t* taken) {
      auto& stream = *static_cast<Stream*>(BIO_get_data(bio));
      *taken = stream.received_.copy(out, room);
      stream.received_.remove_prefix(*taken);
      stream.starved_ = *taken == 0;
      BIO_clear_retry_flags(bio);
      if (stream.starved_) BIO_set_retry_read(bio);
      return stream.starved_ ? 0 : 1;
    });
    BIO_meth_set_write_ex(made, [](BIO* bio, const char* bytes, std::size_t size, std::size_t* taken) {
      static_cast<Stream*>(BIO_get_data(bio))->unsent_.append(bytes, size);
      *taken = size;
      return 1;
    });
    BIO_meth_set_ctrl(made, [](BIO* /*bio*/, int command, long /*number*/, void* /*pointer*/) {
      return command == BIO_CTRL_FLUSH ? 1L : 0L;
    });
    return made;
  }();
  return method;
}

Stream::Stream(EventLoop& loop, TlsSession tls, std::function<void()> on_ready)
    : loop_(loop), socket_(loop, std::move(on_ready)), tls_(std::move(tls)) {
  if (!tls_) return;
  BIO* bio = BIO_new(bio_method());
  if (bio == nullptr) throw std::bad_alloc();
  BIO_set_data(bio, this);
  BIO_set_init(bio, 1);
  SSL_set_bio(tls_.get(), bio, bio);
}

bool Stream::established() const { return !tls_ || SSL_is_init_finished(tls_.get()) == 1; }

std::string_view Stream::read() {
  if (!tls_) return socket_.receive();
  const std::span<char> plain = loop_.scratch();
  if (received_.empty() && SSL_has_pending(tls_.get()) == 0 && !refill()) return {};
  do {
    std::size_t size = 0;
    starved_ = false;
    if (SSL_read_ex(tls_.get(), plain.data(), plain.size(), &size) == 1) return {plain.data(), size};
    if (!starved_) fail();
  } while (refill());
  return {};
}

bool Stream::write(std::string_view& text) {
  while (flush()) {
    if (text.empty()) return true;
    // A record at a time, so that a large body is never held twice.
    const std::string_view piece = text.substr(0, SSL3_RT_MAX_PLAIN_LENGTH);
    std::size_t taken = 0;
    starved_ = false;
    if (!tls_) {
      unsent_ = piece;
    } else if (SSL_write_ex(tls_.get(), piece.data(), piece.size(), &taken) != 1) {
      if (!starved_) fail();
      if (refill()) continue;
      return false;
    }
    text.remove_prefix(piece.size());
  }
  return false;
}

void Stream::finish_sending() {
  if (tls_ && established() && SSL_shutdown(tls_.get()) < 0) ERR_clear_error();
  if (flush()) socket_.finish_sending();
}

bool Stream::flush() {
  while (!unsent_.empty()) {
    const std::size_t sent = socket_.send(unsent_);
    if (sent == 0) return false;
    unsent_.erase(0, sent);
  }
  return true;
}

// Takes no input while output is stuck, or a client that never reads could make that output grow.
bool Stream::refill() {
  if (!flush()) return false;
  received_ = socket_.receive();
  return !received_.empty();
}

void Stream::fail() {
  if (ERR_peek_error() == 0) throw NetworkError::closed();
  if (ERR_GET_REASON(ERR_peek_error()) == SSL_R_HTTP_REQUEST) unsent_ = answer_to_plain_http;
  const std::string cause = describe_tls_failure(tls_.get());
  try {
    flush();  // The alert tells the other side why.
  } catch (const NetworkError&) {
    unsent_.clear();
  }
  throw NetworkError(cause, NetworkError::Cause::tls);
}

}  // namespace allot
