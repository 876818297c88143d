#include <atomic>
#include <catch2/catch.hpp>

#include "server/https/network_error.h"
#include "server/https/socket.h"
#include "server/system/loop.h"

namespace allot::resolve_test {

const HostPort by_name{"api.example", 443};
std::atomic<bool> may_answer = false;

Endpoints stall(const HostPort& server) {
  may_answer.wait(false);
  return {{asio::ip::address_v4::loopback(), server.port}};
}

TEST_CASE("a name lookup that stalls holds up neither its call, nor the end of its loop") {
  int polls = 0;
  const std::function<bool()> gives_up = [&] { return ++polls == 3; };
  CHECK(Loop().run_task(resolve(by_name, &gives_up, stall)).empty());

  may_answer = true;
  may_answer.notify_all();
  CHECK(Loop().run_task(resolve(by_name, nullptr, stall)).size() == 1);
}

TEST_CASE("a name lookup that fails passes its cause on") {
  const LookUp fail = [](const HostPort&) -> Endpoints { throw NetworkError("no such name"); };
  CHECK_THROWS_WITH(Loop().run_task(resolve(by_name, nullptr, fail)), "no such name");
}

}  // namespace allot::resolve_test
