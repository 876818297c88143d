#pragma once

#include <boost/asio/ssl/stream.hpp>
#include <boost/beast/core/flat_buffer.hpp>

#include "server/https/client.h"
#include "server/https/gatherer.h"
#include "server/https/socket.h"
#include "server/system/timer.h"

namespace allot {

// Our end of a connection to an HTTP server, for one call at a time.
class ClientConnection {
 public:
  ClientConnection(const Executor& executor, Route route);

  // Connects first, if it has not. Throws NetworkError.
  Task<Reply> exchange(const Call& call, Timer::time_point deadline, const BodySink* sink);
  void cancel();

  // The last call ended well, and the server did not ask to close.
  bool is_kept_alive() const { return kept_alive_; }
  // It has not been idle for so long that the server may be about to close it.
  bool is_fresh() const;
  bool follows(const Route& route) const;
  // Nothing has arrived since the last answer, not even a close.
  bool is_quiet();
  // After an error: the server seems to have closed an idle connection just as the request set out.
  bool was_stale() const { return was_stale_; }

 private:
  using Tls = asio::ssl::stream<Socket&>;

  // Calls `use` with the outermost stream so far.
  auto with_stream(auto use);

  Task<> connect();
  Task<> start_tls(const TlsPlan& plan);
  template <class Stream>
  Task<Reply> talk(Stream& stream, const Call& call, const BodySink* sink);

  const Route route_;
  Socket socket_;
  std::optional<Tls> tls_;
  std::optional<asio::ssl::stream<Tls&>> inner_tls_;
  Deadline deadline_;
  Gatherer gatherer_{socket_};
  boost::beast::flat_buffer buffer_;
  std::unique_ptr<char[]> piece_;
  Timer::time_point idle_since_;
  bool kept_alive_ = false;
  bool was_stale_ = false;
  bool cancelled_ = false;
};

}  // namespace allot
