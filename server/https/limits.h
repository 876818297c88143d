#pragma once

#include <chrono>
#include <cstddef>

namespace allot {

struct HttpLimits {
  std::size_t header_bytes = std::size_t{16} << 10;
  std::size_t body_bytes = std::size_t{32} << 20;

  // Every connection may hold a usual body. Larger ones share one budget, charged as their bytes arrive.
  std::size_t usual_body_bytes = std::size_t{64} << 10;
  std::size_t large_bodies_bytes = std::size_t{96} << 20;
  // Huge bodies may not take all of that budget.
  std::size_t huge_body_bytes = std::size_t{1} << 20;
  std::size_t huge_bodies_bytes = std::size_t{80} << 20;

  std::size_t connections = 1024;  // One more closes the connection that is least likely to be missed.

  std::chrono::seconds handshake{10};
  std::chrono::seconds idle{120};    // Go closes an idle connection after 90 s, and must do so first.
  std::chrono::seconds request{10};  // From its first byte to its last.
  std::chrono::seconds write{10};
  std::chrono::seconds linger{5};  // How long a refused client may go on sending before it reads why.
  std::chrono::seconds stop{5};    // For requests in flight.
};

}  // namespace allot
