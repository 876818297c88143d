#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace allot {

struct HostPort {
  std::string host;  // An IPv6 address has no brackets. Empty means every address.
  std::uint16_t port = 0;

  std::string text() const;
};

// Reads `host:8443`, `[::1]:8443` or `:8443`. Throws BadInput.
HostPort parse_host_port(std::string_view text);

}  // namespace allot
