#include "server/https/tcp.h"

#include <fmt/core.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <mutex>
#include <system_error>
#include <thread>

#include "server/https/network_error.h"

namespace allot {
namespace {

struct Resolved {
  std::vector<SocketAddress> addresses;
  std::string error;
};

Resolved resolve(const HostPort& server, int flags) {
  const addrinfo hints{.ai_flags = flags | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  const int error = getaddrinfo(server.host.empty() ? nullptr : server.host.c_str(),
                                std::to_string(server.port).c_str(), &hints, &first);
  if (error != 0) {
    return {.error = fmt::format("cannot resolve {}: {}", server.host,
                                 error == EAI_SYSTEM ? error_text(errno) : gai_strerror(error))};
  }
  Resolved resolved;
  for (const addrinfo* entry = first; entry != nullptr; entry = entry->ai_next) {
    SocketAddress& address = resolved.addresses.emplace_back();
    address.size = entry->ai_addrlen;
    std::memcpy(&address.storage, entry->ai_addr, entry->ai_addrlen);
  }
  freeaddrinfo(first);
  return resolved;
}

void set_option(int descriptor, int level, int option, int value) {
  setsockopt(descriptor, level, option, &value, sizeof value);
}

}  // namespace

HostPort SocketAddress::numeric() const {
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  if (getnameinfo(get(), size, host.data(), host.size(), port.data(), port.size(), NI_NUMERICHOST | NI_NUMERICSERV) !=
      0) {
    return {};
  }
  return {host.data(), static_cast<std::uint16_t>(std::stoi(port.data()))};
}

struct Lookup::State {
  std::mutex mutex;
  EventLoop* loop = nullptr;  // Null once nobody waits. Written on the loop's thread.
  Callback callback;

  static void deliver(const std::shared_ptr<State>& state, const Resolved& resolved) {
    const std::lock_guard lock(state->mutex);
    if (state->loop == nullptr) return;
    state->loop->post([state, resolved] {
      if (state->loop != nullptr) state->callback(resolved.addresses, resolved.error);
    });
  }
};

Lookup::Lookup(EventLoop& loop, const HostPort& server, Callback callback) : state_(std::make_shared<State>()) {
  state_->loop = &loop;
  state_->callback = std::move(callback);
  if (const Resolved literal = resolve(server, AI_NUMERICHOST); literal.error.empty()) {
    State::deliver(state_, literal);
    return;
  }
  try {
    std::thread([state = state_, server] { State::deliver(state, resolve(server, 0)); }).detach();
  } catch (const std::system_error& error) {
    State::deliver(state_, {.error = fmt::format("cannot start a thread: {}", error.what())});
  }
}

Lookup::~Lookup() {
  const std::lock_guard lock(state_->mutex);
  state_->loop = nullptr;
}

int open_socket(int family) {
  const int descriptor = socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (descriptor < 0) throw NetworkError(error_text(errno));
  return descriptor;
}

int open_listener(const HostPort& address) {
  auto [candidates, error] = resolve(address, AI_PASSIVE);
  // For every address, one IPv6 socket serves both families. For a name such as localhost, clients expect IPv4.
  const int preferred = address.host.empty() ? AF_INET6 : AF_INET;
  std::stable_partition(candidates.begin(), candidates.end(),
                        [&](const SocketAddress& candidate) { return candidate.storage.ss_family == preferred; });
  for (const SocketAddress& candidate : candidates) {
    int descriptor = -1;
    try {
      descriptor = open_socket(candidate.storage.ss_family);
    } catch (const NetworkError& failure) {
      error = failure.what();
      continue;
    }
    set_option(descriptor, SOL_SOCKET, SO_REUSEADDR, 1);
    if (candidate.storage.ss_family == AF_INET6) set_option(descriptor, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    if (bind(descriptor, candidate.get(), candidate.size) == 0 && listen(descriptor, SOMAXCONN) == 0) return descriptor;
    const int cause = errno;
    close(descriptor);
    error = error_text(cause);
    if (cause != EADDRNOTAVAIL) break;
  }
  throw NetworkError(error);
}

void tune_connection(int descriptor) {
  set_option(descriptor, IPPROTO_TCP, TCP_NODELAY, 1);
  set_option(descriptor, SOL_SOCKET, SO_KEEPALIVE, 1);
  set_option(descriptor, IPPROTO_TCP, TCP_KEEPIDLE, 15);
  set_option(descriptor, IPPROTO_TCP, TCP_KEEPINTVL, 5);
  set_option(descriptor, IPPROTO_TCP, TCP_KEEPCNT, 3);
}

std::string error_text(int error_number) { return std::generic_category().message(error_number); }

}  // namespace allot
