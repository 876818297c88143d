#include "server/https/proxy.h"

#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <boost/asio/ip/address.hpp>
#include <boost/asio/ip/network_v4.hpp>
#include <boost/asio/ip/network_v6.hpp>

#include "admission/base/bad_input.h"
#include "admission/base/text.h"

namespace allot {
namespace {

namespace ip = boost::asio::ip;

std::optional<ip::address> as_address(const std::string& host) {
  boost::system::error_code error;
  const ip::address address = ip::make_address(host, error);
  return error ? std::nullopt : std::optional(address);
}

bool is_in_network(const ip::address& address, const std::string& text) {
  boost::system::error_code error;
  if (address.is_v4()) {
    const auto network = ip::make_network_v4(text, error);
    return !error && ip::network_v4(address.to_v4(), network.prefix_length()).network() == network.network();
  }
  const auto network = ip::make_network_v6(text, error);
  return !error && ip::network_v6(address.to_v6(), network.prefix_length()).network() == network.network();
}

// "example.com" covers its subdomains too, and ".example.com" only those.
bool is_covered_by(const HostPort& server, std::string entry) {
  const std::string host = lower_case(server.host);
  const auto address = as_address(host);
  if (entry == "*") return true;
  if (entry.find('/') != entry.npos) return address && is_in_network(*address, entry);
  if (const std::size_t colon = entry.rfind(':'); colon != entry.npos && !as_address(entry)) {
    if (parse_whole<std::uint16_t>(std::string_view(entry).substr(colon + 1)) != server.port) return false;
    entry = entry.starts_with('[') ? entry.substr(1, colon - 2) : entry.substr(0, colon);
  }
  if (address) return as_address(entry) == address;
  if (entry.starts_with("*.")) entry.erase(0, 1);
  return !entry.empty() && (host == entry || host.ends_with(entry.starts_with('.') ? entry : "." + entry));
}

}  // namespace

Url parse_proxy_url(std::string_view text) {
  const auto url = parse_url(text, "http");
  if (!url || (url->scheme != "http" && url->scheme != "https" && url->scheme != "socks5" && url->scheme != "socks5h"))
    throw BadInput("is not a proxy's URL (write it like http://host:3128, https://host or socks5://host:1080)");
  return *url;
}

std::optional<Url> proxy_from_environment(const Url& url, const Environment& environment) {
  const auto either_case = [&](const char* name) {
    const std::string value = environment(name);
    return value.empty() ? environment(lower_case(name).c_str()) : value;
  };
  const char* variable = url.scheme == "https" ? "HTTPS_PROXY" : "HTTP_PROXY";
  const std::string proxy = either_case(variable);
  const auto address = as_address(url.address.host);
  if (proxy.empty() || url.address.host == "localhost" || (address && address->is_loopback())) return std::nullopt;
  std::vector<std::string> exceptions;
  boost::algorithm::split(exceptions, lower_case(either_case("NO_PROXY")), [](char letter) { return letter == ','; });
  for (const std::string& entry : exceptions)
    if (is_covered_by(url.address, boost::algorithm::trim_copy(entry))) return std::nullopt;
  try {
    return parse_proxy_url(proxy);
  } catch (const BadInput& error) {
    throw BadInput(std::string(variable) + " " + error.what());
  }
}

}  // namespace allot
