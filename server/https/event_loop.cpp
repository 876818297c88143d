#include "server/https/event_loop.h"

#include <array>
#include <boost/asio/basic_waitable_timer.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <optional>
#include <utility>

#include "server/https/network_error.h"
#include "server/https/tcp.h"

namespace allot {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;
using Executor = asio::io_context::executor_type;
using Clock = std::chrono::steady_clock;
using TcpSocket = asio::basic_stream_socket<asio::ip::tcp, Executor>;

constexpr std::size_t tls_record_bytes = 16384;
constexpr std::size_t tls_record_overhead = 256;
constexpr std::chrono::seconds patience_per_address{2};
constexpr std::chrono::milliseconds accept_pause{100};

// Asio only waits on these descriptors and reads from them, so the protocol that it is told does not matter.
void assign(TcpSocket& socket, int descriptor) {
  error_code error;
  socket.assign(asio::ip::tcp::v4(), descriptor, error);
  if (!error) return;
  ::close(descriptor);
  throw NetworkError(error.message());
}

void close_quietly(TcpSocket& socket) {
  error_code ignored;
  socket.close(ignored);
}

}  // namespace

struct EventLoop::State {
  asio::io_context context{1};
  asio::executor_work_guard<Executor> work{context.get_executor()};
  std::array<char, tls_record_bytes> scratch;
};

// Buffers are left uninitialised, so that their pages cost nothing until they are used.
EventLoop::EventLoop() : state_(std::make_unique_for_overwrite<State>()) {}
EventLoop::~EventLoop() = default;

void EventLoop::run_one() { state_->context.run_one(); }
void EventLoop::run() { state_->context.run(); }
void EventLoop::post(std::function<void()> callback) { asio::post(state_->context, std::move(callback)); }
void EventLoop::stop() { state_->context.stop(); }
std::span<char> EventLoop::scratch() { return state_->scratch; }

struct Timer::State {
  explicit State(asio::io_context& context) : timer(context.get_executor()) {}

  asio::basic_waitable_timer<Clock, asio::wait_traits<Clock>, Executor> timer;
  std::function<void()> callback;
  std::uint64_t setting = 0;  // Asio cannot cancel a wait that has expired and is queued.
};

Timer::Timer(EventLoop& loop) : state_(std::make_shared<State>(loop.state_->context)) {}
Timer::~Timer() { cancel(); }

void Timer::set(std::chrono::nanoseconds delay, std::function<void()> callback) {
  state_->callback = std::move(callback);
  state_->timer.expires_after(delay);
  state_->timer.async_wait([state = state_, setting = ++state_->setting](error_code /*error*/) {
    if (setting == state->setting) std::exchange(state->callback, nullptr)();
  });
}

void Timer::cancel() {
  if (!state_->callback) return;
  ++state_->setting;
  state_->callback = nullptr;
  state_->timer.cancel();
}

struct Socket::State : std::enable_shared_from_this<State> {
  State(EventLoop& owner, std::function<void()> callback)
      : loop(owner), socket(owner.state_->context.get_executor()), on_ready(std::move(callback)) {}

  void notify() const {
    if (!closed) on_ready();
  }

  void try_next_address(std::string last_error) {
    while (!addresses.empty()) {
      const SocketAddress address = addresses.front();
      addresses.erase(addresses.begin());
      try {
        return start_connecting(address);
      } catch (const NetworkError& error) {
        last_error = error.what();
      }
    }
    failure.emplace(last_error);
    connecting = false;
    notify();
  }

  void start_connecting(const SocketAddress& address) {
    close_quietly(socket);
    const int descriptor = open_socket(address.storage.ss_family);
    tune_connection(descriptor);
    if (::connect(descriptor, address.get(), address.size) != 0 && errno != EINPROGRESS) {
      const int cause = errno;
      ::close(descriptor);
      throw NetworkError(error_text(cause));
    }
    assign(socket, descriptor);
    socket.async_wait(TcpSocket::wait_write,
                      [self = shared_from_this(), left = addresses.size()](error_code /*error*/) {
                        if (!self->closed && left == self->addresses.size()) self->finish_connecting();
                      });
    if (addresses.empty()) return;
    attempt.emplace(loop).set(patience_per_address,
                              [self = this] { self->shared_from_this()->try_next_address(error_text(ETIMEDOUT)); });
  }

  void finish_connecting() {
    attempt.reset();
    int error = 0;
    socklen_t size = sizeof error;
    if (getsockopt(socket.native_handle(), SOL_SOCKET, SO_ERROR, &error, &size) != 0) error = errno;
    if (error != 0) return try_next_address(error_text(error));
    connecting = false;
    notify();
  }

  EventLoop& loop;
  TcpSocket socket;
  std::function<void()> on_ready;
  std::optional<NetworkError> failure;
  bool connecting = false, receiving = false, awaiting_room = false, closed = false;

  std::optional<Lookup> lookup;
  std::vector<SocketAddress> addresses;  // Not tried yet.
  std::optional<Timer> attempt;

  std::size_t received = 0;
  std::array<char, tls_record_bytes + tls_record_overhead> buffer;
};

Socket::Socket(EventLoop& loop, std::function<void()> on_ready) try
    : state_(std::make_shared<State>(loop, std::move(on_ready))) {
} catch (const boost::system::system_error& error) {
  // A loop takes its own descriptors with its first socket.
  throw NetworkError(error.code().message());
}
Socket::~Socket() { close(); }

void Socket::adopt(int descriptor) {
  tune_connection(descriptor);
  assign(state_->socket, descriptor);
}

void Socket::connect(const HostPort& server) {
  state_->connecting = true;
  state_->lookup.emplace(state_->loop, server,
                         [state = state_.get()](std::vector<SocketAddress> addresses, const std::string& error) {
                           state->addresses = std::move(addresses);
                           state->shared_from_this()->try_next_address(error);
                         });
}

std::string_view Socket::receive() {
  State& state = *state_;
  if (state.received > 0) return {state.buffer.data(), std::exchange(state.received, 0)};
  if (state.failure) throw NetworkError(*state.failure);
  if (state.connecting || state.receiving) return {};

  // Reading through Asio, rather than waiting until readable, saves an epoll_ctl for each request.
  state.receiving = true;
  state.socket.async_receive(asio::buffer(state.buffer), [self = state_](error_code error, std::size_t size) {
    self->receiving = false;
    self->received = size;
    if (error) self->failure = error == asio::error::eof ? NetworkError::closed() : NetworkError(error.message());
    self->notify();
  });
  return {};
}

std::size_t Socket::send(std::string_view bytes) {
  State& state = *state_;
  if (state.failure) throw NetworkError(*state.failure);
  if (state.connecting || state.awaiting_room) return 0;
  const ssize_t sent = ::send(state.socket.native_handle(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
  if (sent >= 0) return static_cast<std::size_t>(sent);
  if (errno != EAGAIN) throw NetworkError(error_text(errno));

  state.awaiting_room = true;
  state.socket.async_wait(TcpSocket::wait_write, [self = state_](error_code /*error*/) {
    self->awaiting_room = false;
    self->notify();
  });
  return 0;
}

void Socket::wake() {
  state_->loop.post([self = state_] { self->notify(); });
}

bool Socket::quiet() const {
  char byte = 0;
  return state_->received == 0 && !state_->failure && recv(state_->socket.native_handle(), &byte, 1, MSG_PEEK) < 0 &&
         errno == EAGAIN;
}

std::string Socket::peer_address() const {
  SocketAddress address;
  if (getpeername(state_->socket.native_handle(), address.get(), &address.size) != 0) return "a client that has gone";
  return address.numeric().text();
}

void Socket::finish_sending() { shutdown(state_->socket.native_handle(), SHUT_WR); }

void Socket::close() {
  state_->closed = true;
  state_->lookup.reset();
  state_->attempt.reset();
  close_quietly(state_->socket);
}

struct Acceptor::State : std::enable_shared_from_this<State> {
  explicit State(EventLoop& loop) : socket(loop.state_->context.get_executor()), pause(loop) {}

  void wait() {
    socket.async_wait(TcpSocket::wait_read, [self = shared_from_this()](error_code /*error*/) {
      if (self->socket.is_open()) self->accept();
    });
  }

  // One for each turn of the loop, so that a flood of connections does not starve requests. Asio's own accept would
  // leave out close-on-exec.
  void accept() {
    const int descriptor = accept4(socket.native_handle(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (descriptor < 0 && errno != EAGAIN && errno != ECONNABORTED) {
      const std::string cause = error_text(errno);
      pause.set(accept_pause, [this] { wait(); });
      return on_error(cause);
    }
    wait();
    if (descriptor >= 0) on_connection(descriptor);
  }

  TcpSocket socket;
  Timer pause;
  std::function<void(int)> on_connection;
  std::function<void(const std::string&)> on_error;
};

Acceptor::Acceptor(EventLoop& loop, const HostPort& address, std::function<void(int)> on_connection,
                   std::function<void(const std::string&)> on_error)
    : state_(std::make_shared<State>(loop)) {
  state_->on_connection = std::move(on_connection);
  state_->on_error = std::move(on_error);
  assign(state_->socket, open_listener(address));
  state_->wait();
}

Acceptor::~Acceptor() {
  state_->pause.cancel();
  close_quietly(state_->socket);
}

std::uint16_t Acceptor::port() const {
  SocketAddress address;
  getsockname(state_->socket.native_handle(), address.get(), &address.size);
  return address.numeric().port;
}

}  // namespace allot
