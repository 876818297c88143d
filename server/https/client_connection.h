#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "server/https/message_reader.h"
#include "server/https/stream.h"

namespace allot {

// Our end of a connection to an HTTP server, for one request at a time. Destroying it abandons the request.
class ClientConnection {
 public:
  // `error` is empty if the whole response has been given to the sink. It may destroy the connection.
  using Done = std::function<void(const std::string& error)>;

  ClientConnection(EventLoop& loop, const HostPort& server, TlsSession tls);

  // `head` ends in its empty line. `body` and `sink` must last until `done`, which never runs within this call.
  void send(std::string head, std::string_view body, MessageSink& sink, Done done);

  // The last request ended well, and the server did not ask to close.
  bool kept_alive() const { return keep_alive_; }
  // Nor has the server closed the connection since.
  bool reusable() const { return keep_alive_ && stream_.socket().quiet(); }
  // After an error: the server seems to have closed an idle connection just as the request set out.
  bool was_stale() const { return answered_before_ && !reader_.started(); }

 private:
  void advance();
  bool exchange();

  Stream stream_;
  MessageReader reader_;
  std::string head_;
  std::string_view unsent_head_, unsent_body_;
  MessageSink* sink_ = nullptr;
  Done done_;
  bool keep_alive_ = false, answered_before_ = false;
};

}  // namespace allot
