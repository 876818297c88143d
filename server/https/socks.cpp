#include "server/https/socks.h"

#include <fmt/core.h>

#include <boost/asio/read.hpp>
#include <boost/asio/write.hpp>

#include "server/https/network_error.h"

namespace allot {
namespace {

// RFC 1928 and RFC 1929.
constexpr char version = 5;
constexpr char no_login = 0;
constexpr char by_password = 2;
constexpr char ipv4 = 1;
constexpr char domain = 3;
constexpr char ipv6 = 4;

std::string with_length(const std::string& text) {
  if (text.size() > 255) throw NetworkError("a name is too long for SOCKS5");
  return static_cast<char>(text.size()) + text;
}

std::string address_of(const HostPort& server) {
  boost::system::error_code is_name;
  const auto address = asio::ip::make_address(server.host, is_name);
  const auto with_type = [](char type, const auto& bytes) { return type + std::string(bytes.begin(), bytes.end()); };
  const std::string host = is_name           ? domain + with_length(server.host)
                           : address.is_v4() ? with_type(ipv4, address.to_v4().to_bytes())
                                             : with_type(ipv6, address.to_v6().to_bytes());
  return host + static_cast<char>(server.port >> 8) + static_cast<char>(server.port);
}

Task<std::string> ask(Socket& socket, const std::string& question, std::size_t answer_bytes) {
  co_await asio::async_write(socket, asio::buffer(question), use_task);
  std::string answer(answer_bytes, '\0');
  co_await asio::async_read(socket, asio::buffer(answer), use_task);
  co_return answer;
}

}  // namespace

Task<> connect_through_socks(Socket& socket, const Url& proxy, const HostPort& server) {
  std::string question =
      proxy.login ? std::string{version, 2, no_login, by_password} : std::string{version, 1, no_login};
  std::string answer = co_await ask(socket, question, 2);
  if (answer[1] == by_password && proxy.login) {
    question = '\1' + with_length(proxy.login->first) + with_length(proxy.login->second);
    answer = co_await ask(socket, question, 2);
  }
  if (answer[1] != 0) throw NetworkError("the SOCKS5 proxy refused our login");

  question = std::string{version, 1, 0} + address_of(server);
  answer = co_await ask(socket, question, 5);
  if (answer[1] != 0) throw NetworkError(fmt::format("the SOCKS5 proxy could not connect (code {})", int{answer[1]}));
  // The rest of the address that it connected from, and the port.
  question.clear();
  const std::size_t rest = answer[3] == ipv4 ? 3 : answer[3] == ipv6 ? 15 : static_cast<unsigned char>(answer[4]);
  co_await ask(socket, question, rest + 2);
}

}  // namespace allot
