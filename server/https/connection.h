#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "server/https/exchange.h"
#include "server/https/forward.h"
#include "server/https/limits.h"
#include "server/https/message_reader.h"
#include "server/https/network_error.h"
#include "server/https/request_body.h"
#include "server/https/stream.h"
#include "server/tls/identity.h"

namespace allot {

// What the connections of one server share, over all threads.
struct ServerShare {
  const HttpLimits limits;
  const TlsIdentity& identity;
  const RequestHandler handler;

  std::atomic<bool> draining = false;
  std::atomic<std::size_t> connections = 0, large_body_bytes = 0;
};

// One client, whose requests are read, handled and answered in turn. Its time limits are counted in ticks, so that a
// request costs no timer and no look at the clock.
class Connection final : public Exchange, private MessageSink, public std::enable_shared_from_this<Connection> {
 public:
  // `on_closed` must not destroy the connection at once.
  Connection(EventLoop& loop, ServerShare& service, PeerPool& peers, std::shared_ptr<const TlsContext> tls,
             std::function<void(Connection&)> on_closed);

  void start(int descriptor);
  // Call once a second.
  void tick();
  // Closes now, unless a request is in flight.
  void close_if_idle();
  void close();

  // Higher for a client that has never sent a request, then for one that has been silent longer. Empty while we owe
  // it an answer.
  std::optional<std::pair<bool, std::int64_t>> dispensability() const;

  std::string_view method() const override { return reader_.head().method; }
  std::string_view path() const override;
  std::string_view body() const override { return body_.text(); }
  bool forwarded() const override { return reader_.head().forwarded; }
  bool client_verified() const override;
  void respond(int status, std::string_view content_type, std::string_view body) override;
  void after(std::chrono::nanoseconds delay, std::function<void()> callback) override;
  void post(std::function<void()> callback) override;
  void forward(const std::string& host_port, std::chrono::nanoseconds timeout,
               std::function<void(const ForwardResult&)> callback) override;

 private:
  enum class Phase { waiting, reading, handling, writing, lingering, closed };

  void enter(Phase phase, std::chrono::seconds limit);
  void advance();
  bool step();
  bool read_request();
  void finish_response();
  void refuse(const HttpError& error);
  void prepare_response(int status, std::string_view content_type, std::string_view body, std::string_view headers);
  template <class Callback>
  void call(const Callback& callback);

  void on_head(const MessageHead& head) override;
  void on_body(std::string_view piece) override { body_.append(piece); }

  EventLoop& loop_;
  ServerShare& service_;
  PeerPool& peers_;
  std::shared_ptr<const TlsContext> tls_;
  std::function<void(Connection&)> on_closed_;
  Stream stream_;
  MessageReader reader_;
  RequestBody body_;
  Timer delay_;
  std::unique_ptr<Forward> forward_;

  Phase phase_ = Phase::waiting;
  std::int64_t ticks_ = 0, tick_limit_ = 0;  // In this phase.
  std::atomic<std::uint64_t> answered_ = 0;
  bool owes_continue_ = false, handler_due_ = false, keep_alive_ = false;
  mutable std::optional<bool> client_verified_;
  std::string response_;
  std::string_view unsent_;
};

}  // namespace allot
