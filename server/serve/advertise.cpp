#include "server/serve/advertise.h"

#include <netdb.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "admission/base/bad_input.h"

namespace allot {

HostPort reachable_address(HostPort listening, const HostPort& api_server) {
  if (!listening.host.empty() && listening.host != "0.0.0.0" && listening.host != "::") return listening;
  const addrinfo hints{.ai_family = listening.host == "0.0.0.0" ? AF_INET : AF_UNSPEC, .ai_socktype = SOCK_DGRAM};
  addrinfo* peer = nullptr;
  std::array<char, NI_MAXHOST> host{};
  if (getaddrinfo(api_server.host.c_str(), std::to_string(api_server.port).c_str(), &hints, &peer) == 0) {
    // Connecting a datagram socket picks the route and sends nothing.
    const int probe = socket(peer->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    sockaddr_storage storage{};
    auto* own = reinterpret_cast<sockaddr*>(&storage);
    socklen_t size = sizeof storage;
    if (connect(probe, peer->ai_addr, peer->ai_addrlen) == 0 && getsockname(probe, own, &size) == 0)
      getnameinfo(own, size, host.data(), host.size(), nullptr, 0, NI_NUMERICHOST);
    close(probe);
    freeaddrinfo(peer);
  }
  if (host[0] == '\0')
    throw BadInput("found no route to " + api_server.text() +
                   ", so cannot tell this replica's address: pass --advertise HOST:PORT");
  listening.host = host.data();
  return listening;
}

}  // namespace allot
