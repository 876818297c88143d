#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "server/https/host_port.h"

// All that we use of Asio. An object here belongs to its loop's thread, must not outlive the loop, and calls nothing
// once it is destroyed, which it may be from within its own callback.
namespace allot {

class EventLoop {
 public:
  EventLoop();
  ~EventLoop();

  // Waits for one event and handles it.
  void run_one();
  // Until `stop`.
  void run();

  // These two may be called from any thread.
  void post(std::function<void()> callback);
  void stop();

  // Room for one TLS record's plain text, for use until the callback in progress returns.
  std::span<char> scratch();

 private:
  friend class Timer;
  friend class Socket;
  friend class Acceptor;
  struct State;
  std::unique_ptr<State> state_;
};

class Timer {
 public:
  explicit Timer(EventLoop& loop);
  Timer(const Timer&) = delete;
  ~Timer();

  // Replaces an earlier callback.
  void set(std::chrono::nanoseconds delay, std::function<void()> callback);
  void cancel();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

// A TCP connection that never blocks: when a call can make no progress, `on_ready` runs once it is worth repeating.
// Failures, and the other side's close, are thrown as NetworkError by the next `receive` or `send`.
class Socket {
 public:
  Socket(EventLoop& loop, std::function<void()> on_ready);
  Socket(const Socket&) = delete;
  ~Socket();

  void adopt(int descriptor);
  void connect(const HostPort& server);

  // What has arrived, if anything. Valid until the next call.
  std::string_view receive();
  // How many bytes were taken.
  std::size_t send(std::string_view bytes);
  // Runs `on_ready` soon.
  void wake();

  // Nothing has arrived since the last `receive`, not even a close.
  bool quiet() const;
  std::string peer_address() const;
  void finish_sending();
  void close();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

class Acceptor {
 public:
  // Throws NetworkError. After `on_error` it pauses, since what ran out (descriptors, as a rule) takes time to return.
  Acceptor(EventLoop& loop, const HostPort& address, std::function<void(int descriptor)> on_connection,
           std::function<void(const std::string& cause)> on_error);
  Acceptor(const Acceptor&) = delete;
  ~Acceptor();

  std::uint16_t port() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace allot
