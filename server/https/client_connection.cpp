#include "server/https/client_connection.h"

#include <utility>

#include "server/https/network_error.h"

namespace allot {
namespace {

constexpr std::size_t max_response_header_bytes = std::size_t{256} << 10;
constexpr std::size_t max_joined_body_bytes = std::size_t{15} << 10;

}  // namespace

ClientConnection::ClientConnection(EventLoop& loop, const HostPort& server, TlsSession tls)
    : stream_(loop, std::move(tls), [this] { advance(); }),
      reader_(MessageReader::Kind::response, max_response_header_bytes) {
  stream_.socket().connect(server);
}

void ClientConnection::send(std::string head, std::string_view body, MessageSink& sink, Done done) {
  head_ = std::move(head);
  // A small request leaves in one record and one packet.
  if (body.size() <= max_joined_body_bytes) head_ += std::exchange(body, {});
  unsent_head_ = head_;
  unsent_body_ = body;
  sink_ = &sink;
  done_ = std::move(done);
  keep_alive_ = false;
  stream_.socket().wake();
}

void ClientConnection::advance() {
  if (!done_) return;
  std::string error;
  try {
    if (!exchange()) return;
    keep_alive_ = reader_.head().keep_alive;
    answered_before_ = true;
    reader_.next();
    if (reader_.started()) keep_alive_ = false;  // More came than was asked for.
  } catch (const NetworkError& failure) {
    if (failure.cause() != NetworkError::Cause::closed || !reader_.ends_at_close()) error = failure.what();
  } catch (const HttpError& failure) {
    error = failure.what();
  }
  std::exchange(done_, nullptr)(error);
}

// True once the response is whole.
bool ClientConnection::exchange() {
  if (!stream_.write(unsent_head_) || !stream_.write(unsent_body_)) return false;
  for (std::string_view bytes = stream_.read(); !bytes.empty(); bytes = stream_.read()) {
    if (reader_.feed(bytes, *sink_)) return true;
  }
  return false;
}

}  // namespace allot
