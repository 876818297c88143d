#include "server/webhook/serve/advertise.h"

#include <boost/asio/ip/udp.hpp>

#include "admission/base/bad_input.h"
#include "server/https/socket.h"

namespace allot {

Task<HostPort> reachable_address(HostPort listening, const HostPort& api_server) {
  if (!listening.host.empty() && listening.host != "0.0.0.0" && listening.host != "::") co_return listening;
  const Executor executor = co_await asio::this_coro::executor;
  std::string cause = "it has no address of that family";
  try {
    for (const auto& peer : co_await resolve(api_server)) {
      if (listening.host == "0.0.0.0" && !peer.address().is_v4()) continue;
      // Connecting a datagram socket picks the route and sends nothing.
      asio::ip::udp::socket probe(executor);
      probe.connect({peer.address(), peer.port()});
      listening.host = probe.local_endpoint().address().to_string();
      co_return listening;
    }
  } catch (const std::runtime_error& error) {
    cause = error.what();
  }
  throw BadInput("found no route to " + api_server.text() + " (" + cause +
                 "), so cannot tell this replica's address: pass --advertise HOST:PORT");
}

}  // namespace allot
