#include "server/https/proxy.h"

#include <catch2/catch.hpp>
#include <map>

namespace proxy_test {

using namespace allot;

// The proxy's host, or nothing.
std::string proxy_for(std::string_view url, std::map<std::string, std::string> variables) {
  const auto proxy =
      proxy_from_environment(*parse_url(url, "https"), [&](const char* name) { return variables[name]; });
  return proxy ? proxy->address.text() : "";
}

TEST_CASE("the scheme chooses the proxy's variable, upper case first, and loopback has none") {
  CHECK(proxy_for("https://api", {{"HTTPS_PROXY", "a:1"}, {"https_proxy", "b:1"}, {"HTTP_PROXY", "c:1"}}) == "a:1");
  CHECK(proxy_for("https://api", {{"https_proxy", "socks5://b"}}) == "b:1080");
  CHECK(proxy_for("http://api", {{"HTTPS_PROXY", "a:1"}, {"http_proxy", "http://c"}}) == "c:80");
  CHECK(proxy_for("https://api", {{"HTTP_PROXY", "c:1"}}).empty());
  for (const char* url : {"localhost:6443", "127.0.0.2", "[::1]"})
    CHECK(proxy_for(url, {{"HTTPS_PROXY", "a:1"}}).empty());
}

TEST_CASE("NO_PROXY takes names, domains, ports, addresses and networks") {
  const auto [url, entries, is_direct] = GENERATE(table<const char*, const char*, bool>({
      {"api.a.test", "*", true},
      {"api.a.test", "b.test, A.TEST ,", true},
      {"api.a.test", ".a.test", true},
      {"api.a.test", "*.a.test", true},
      {"a.test", ".a.test", false},
      {"banana.test", "a.test", false},
      {"a.test", ",,", false},
      {"a.test:6443", "a.test:6443", true},
      {"a.test", "a.test:6443", false},
      {"a.test", "a.test:443", true},
      {"10.1.2.3", "10.1.2.3", true},
      {"10.1.2.3", "1.2.3", false},
      {"10.1.2.3", "10.9.9.9/8", true},
      {"11.1.2.3", "10.0.0.0/8", false},
      {"10.1.2.3", "10.0.0.0/33,/,fd00::/8", false},
      {"a.test", "0.0.0.0/0", false},
      {"[fd00::1]", "fd00:0::1", true},
      {"[fd00::1]:6443", "[fd00::1]:6443", true},
      {"[fd00::1]", "fd00::/8", true},
      {"[fd00::1]", "10.0.0.0/8,[:443", false},
  }));
  CAPTURE(url, entries);
  CHECK(proxy_for(url, {{"HTTPS_PROXY", "p:1"}, {"no_proxy", entries}}).empty() == is_direct);
}

TEST_CASE("a proxy's URL that is wrong is refused without its password") {
  CHECK_THROWS_WITH(proxy_for("api", {{"HTTPS_PROXY", "ftp://ann:secret@p"}}),
                    Catch::StartsWith("HTTPS_PROXY is not a proxy's URL") && !Catch::Contains("secret"));
}

}  // namespace proxy_test
