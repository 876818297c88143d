#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "server/https/client_connection.h"
#include "server/https/exchange.h"
#include "server/tls/identity.h"

namespace allot {

// One thread's idle connections to other replicas.
class PeerPool {
 public:
  PeerPool(EventLoop& loop, const TlsIdentity& identity) : loop_(loop), identity_(identity) {}

  // Null if there is none.
  std::unique_ptr<ClientConnection> take(const std::string& peer);
  std::unique_ptr<ClientConnection> connect(const std::string& peer);
  void give_back(const std::string& peer, std::unique_ptr<ClientConnection> connection);
  // Call once a second.
  void tick();

 private:
  struct Idle {
    std::string peer;
    std::unique_ptr<ClientConnection> connection;
    int seconds = 0;
  };

  EventLoop& loop_;
  const TlsIdentity& identity_;
  std::vector<Idle> idle_;
};

// A review on its way to another replica. Destroying it abandons the review; the callback may do so.
class Forward final : private MessageSink {
 public:
  using Callback = std::function<void(const ForwardResult&)>;

  Forward(EventLoop& loop, PeerPool& pool, std::string peer, std::string_view review, std::chrono::nanoseconds timeout,
          Callback callback);

 private:
  void send(std::unique_ptr<ClientConnection> pooled);
  void finish(const std::string& error);
  void on_head(const MessageHead& head) override;
  void on_body(std::string_view piece) override;

  PeerPool& pool_;
  std::string peer_;
  std::string_view review_;
  Callback callback_;
  Timer deadline_;
  std::unique_ptr<ClientConnection> connection_;
  ForwardResult result_;
};

}  // namespace allot
