#pragma once

#include <sys/socket.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "server/https/event_loop.h"
#include "server/https/host_port.h"

// Addresses and descriptors. Every descriptor is non-blocking and is not inherited by credential plugins.
namespace allot {

struct SocketAddress {
  sockaddr_storage storage{};
  socklen_t size = sizeof storage;

  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&storage); }
  sockaddr* get() { return reinterpret_cast<sockaddr*>(&storage); }
  HostPort numeric() const;
};

// Resolves a name off the loop's thread. getaddrinfo cannot be interrupted, so a lookup that is destroyed is left to
// end by itself, and holds up neither a deadline nor a shutdown.
class Lookup {
 public:
  // Gets addresses, or else the reason for none.
  using Callback = std::function<void(std::vector<SocketAddress> addresses, const std::string& error)>;

  Lookup(EventLoop& loop, const HostPort& server, Callback callback);
  Lookup(const Lookup&) = delete;
  ~Lookup();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

// These throw NetworkError.
int open_socket(int family);
int open_listener(const HostPort& address);

// Sends without delay, and notices within half a minute that the other host has vanished.
void tune_connection(int descriptor);

std::string error_text(int error_number);

}  // namespace allot
