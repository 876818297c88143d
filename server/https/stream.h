#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "server/https/event_loop.h"
#include "server/tls/session.h"

namespace allot {

// Plain text over a Socket, through TLS unless the session is null. It follows Socket's rules, and the handshake
// happens within the first reads or writes.
class Stream {
 public:
  Stream(EventLoop& loop, TlsSession tls, std::function<void()> on_ready);

  Socket& socket() { return socket_; }
  const Socket& socket() const { return socket_; }
  SSL* tls() const { return tls_.get(); }
  bool established() const;

  // What has arrived, if anything. Valid until the next read on this loop.
  std::string_view read();
  // Removes from `text` what it took. True once all of it has been sent.
  bool write(std::string_view& text);
  // Tells the other side that nothing more will come.
  void finish_sending();

 private:
  static BIO_METHOD* bio_method();
  bool flush();
  bool refill();
  [[noreturn]] void fail();

  EventLoop& loop_;
  Socket socket_;
  std::string_view received_;  // Not yet seen by OpenSSL.
  std::string unsent_;
  bool starved_ = false;  // OpenSSL's last call ended for lack of input.
  TlsSession tls_;
};

}  // namespace allot
