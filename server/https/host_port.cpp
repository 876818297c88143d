#include "server/https/host_port.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "admission/base/bad_input.h"
#include "admission/base/text.h"

namespace allot {

std::string HostPort::text() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port) : fmt::format("[{}]:{}", host, port);
}

HostPort parse_host_port(std::string_view text) {
  const auto bad = [&](std::string_view cause) {
    return BadInput(fmt::format("{} is not HOST:PORT: {}", in_quotes(text), cause));
  };
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos || text.ends_with(']')) throw bad("write it like 127.0.0.1:8443 or :8443");

  const auto port = parse_whole<std::uint16_t>(text.substr(colon + 1));
  if (!port) throw bad("the port must be a number from 0 to 65535");

  std::string_view host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) {
    host = host.substr(1, host.size() - 2);
  } else if (host.find(':') != std::string_view::npos) {
    throw bad("put an IPv6 address in brackets, like [::1]:8443");
  }
  const auto allowed = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '.' || c == '-' || c == '_' || c == ':' || c == '%';
  };
  if (!std::all_of(host.begin(), host.end(), allowed)) throw bad("the host must be a name or an IP address");
  return {std::string(host), *port};
}

}  // namespace allot
