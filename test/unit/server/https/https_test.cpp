#include <array>
#include <boost/beast/_experimental/test/stream.hpp>
#include <catch2/catch.hpp>
#include <future>
#include <list>

#include "admission/base/bad_input.h"
#include "local_server.h"
#include "server/https/request_reader.h"
#include "server/kube/client.h"
#include "server/system/signal.h"
#include "server/webhook/replica/peers.h"

using namespace allot;
using namespace std::chrono_literals;
using Catch::Contains;

namespace {

std::string read_requests(const std::string& bytes, std::size_t piece_size) {
  Loop loop;
  beast::test::stream stream(loop.executor().context(), bytes);
  stream.read_size(piece_size);
  stream.close_remote();
  const HttpLimits limits{.header_bytes = 200};
  std::atomic<std::size_t> large_bytes = 0;
  beast::flat_buffer buffer = request_buffer(limits);
  try {
    for (std::string text;;) {
      RequestBody body(limits, large_bytes);
      RequestParser parser;
      if (loop.run_task(read_request_head(stream, buffer, parser, limits))) return text;
      if (!parser.is_done() && loop.run_task(read_request_body(stream, buffer, parser, body, limits))) return text;
      text += fmt::format("[{} {}]{};", std::string(parser.get().method_string()), std::string(parser.get().target()),
                          body.text());
    }
  } catch (const HttpError& error) {
    return std::to_string(error.status());
  }
}

KeyPair leaf_of(const KeyPair& authority, const std::string& name = "allot.ns.svc") {
  return make_leaf(authority, {name, "localhost"}, wall_now(), 1h);
}

// A client, and the loop that its calls run on.
struct Caller {
  explicit Caller(ClusterConfig config) : target(std::move(config)) {}
  ApiResponse call(const ApiRequest& request) { return loop.run_task(client.call(request)); }

  Loop loop;
  ApiServer target;
  Client client{target};
};

// Its routes show what the transport does.
struct Replica {
  explicit Replica(const KeyPair& pair, std::string peer_authority = "", std::string client_authority = "")
      : peers(std::move(peer_authority)), clients(std::move(client_authority)) {
    use(pair);
    restart();
  }

  void use(const KeyPair& pair) { identity.install({pair.certificate, pair.key, peers, clients}); }
  void restart() {
    server.emplace(
        identity, [this](const Request& request) { return handle(request); }, port),
        port = server->port();
  }
  std::string address() const { return "127.0.0.1:" + std::to_string(port); }

  Task<Answer> handle(const Request& request) {
    Answer answer;
    if (request.path() == "/validate") {
      answer.body = std::string(request.header(forwarded_header).empty() ? "direct" : "forwarded") +
                    (request.is_from_trusted_client() ? " verified" : "");
    } else if (request.path() == "/later") {
      co_await sleep_for(1ms);
      answer.body = request.body();
    } else if (request.path() == "/hold") {
      held.set_value();
      co_await released.wait(0, 1h);
      answer.body = "released";
    } else {
      throw std::runtime_error("no such route");
    }
    co_return answer;
  }

  ClusterConfig config() const { return {.server = parse_server_url(address()), .insecure_skip_tls_verify = true}; }

  std::string post(const std::string& path, const std::string& body = "") const {
    return Caller(config()).call({.method = "POST", .path = path, .body = body}).body;
  }
  std::string ask(const std::string& other, std::string_view path = review_path, Duration timeout = 30s) const try {
    return loop.run_task(calls.post(other, path, "", timeout)).body;
  } catch (const NetworkError& error) {
    return error.what();
  }
  std::string ask(const Replica& other) const { return ask(other.address()); }

  std::string peers, clients;
  TlsIdentity identity;
  mutable Loop loop;
  mutable Peers calls{identity};
  std::promise<void> held;
  Signal released;
  std::uint16_t port = 0;
  std::optional<LocalServer> server;
};

}  // namespace

TEST_CASE("HOST:PORT") {
  for (const char* text : {"127.0.0.1:8443", "[::1]:0", ":8443", "allot-0.allot:65535"}) {
    CHECK(parse_host_port(text).text() == text);
  }
  CHECK(parse_host_port("[::1]:1").host == "::1");
  for (const char* text : {"", "8443", "host:", "host:65536", "host:-1", "::1:80", "[::1]", "a\r\nb:80"}) {
    CHECK_THROWS_AS(parse_host_port(text), BadInput);
  }
}

TEST_CASE("requests read the same however they are cut") {
  const std::string chunked = "POST /c HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n";
  std::string many_headers = "GET / HTTP/1.1\r\n";
  for (int i = 0; i < 40; ++i) many_headers += "A: b\r\n";
  const std::pair<std::string, std::string> rows[] = {
      {"POST /a HTTP/1.1\r\nContent-Length: 2\r\n\r\nhiGET /b HTTP/1.0\r\n\r\n", "[POST /a]hi;[GET /b];"},
      {chunked + "2;x=y\r\nhi\r\n1\r\n!\r\n0\r\nTrailer: 1\r\n\r\nGET /d HTTP/1.1\r\n\r\n", "[POST /c]hi!;[GET /d];"},
      {chunked + "1\r\na\r\n0\r\n\r\n", "[POST /c]a;"},
      {chunked + "zz\r\n", "400"},
      {chunked + "1;" + std::string(500, 'x'), "431"},
      {many_headers + "\r\n", "431"},
      {"POST / HTTP/1.1\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\n", "400"},
      {"POST / HTTP/1.1\r\nContent-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n", "400"},
      {"POST / HTTP/1.1\r\nTransfer-Encoding: gzip\r\n\r\n", "501"},
      {"POST / HTTP/1.1\r\nContent-Length: 99999999999\r\n\r\n", "413"},
      {chunked + "0\r\n" + many_headers.substr(16) + many_headers.substr(16) + "\r\n", "431"},
      {chunked + "FFFFFFFF\r\nx", "413"},
      {"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", "400"},
  };
  for (const auto& [bytes, expected] : rows) {
    for (std::size_t size = 1; size <= bytes.size(); ++size) {
      INFO(bytes << " in pieces of " << size);
      REQUIRE(read_requests(bytes, size) == expected);
    }
  }
}

TEST_CASE("large bodies share a budget that leaves room for smaller ones") {
  const HttpLimits limits{.body_bytes = 1000,
                          .usual_body_bytes = 10,
                          .large_bodies_bytes = 1100,
                          .huge_body_bytes = 100,
                          .huge_bodies_bytes = 1000};
  std::atomic<std::size_t> used = 0;
  const auto status = [](RequestBody& body, std::size_t announced, std::size_t sent) {
    body.clear();
    body.expect(announced);
    return body.append(std::string(sent, 'x')) ? 200 : 503;
  };
  RequestBody first(limits, used), second(limits, used), third(limits, used);
  CHECK(status(first, 1000, 5) == 200);
  CHECK(used == 0);
  CHECK(status(first, 1000, 1000) == 200);
  CHECK(status(second, 101, 101) == 503);
  CHECK(status(second, 100, 100) == 200);
  CHECK(status(third, 11, 11) == 503);
  CHECK(status(third, 10, 10) == 200);
  first.clear();
  CHECK(used == 100);
}

TEST_CASE("an answer may come later, from another thread, or from an exception") {
  Replica replica(self_signed());
  const std::string large(3'000'000, 'x');
  CHECK((replica.post("/later?query", large) == large));
  CHECK_THAT(replica.post("/absent"), Contains("internal error"));

  auto answer = std::async([&] { return replica.post("/hold"); });
  replica.held.get_future().get();
  replica.released.notify();
  CHECK(answer.get() == "released");
}

TEST_CASE("a port that is taken is bad input") {
  Replica replica(self_signed());
  CHECK_THROWS_WITH(LocalServer(replica.identity, {}, replica.port),
                    "cannot listen on " + replica.address() + ": Address already in use");
}

TEST_CASE("a call ends at its deadline or when it is cancelled, and its answer outlives the client") {
  Replica replica(self_signed());
  Caller caller(replica.config());
  auto held = replica.held.get_future();
  if (GENERATE(true, false)) {
    CHECK_THROWS_WITH(caller.call({.path = "/hold", .timeout = 500ms}), Contains("timed out"));
  } else {
    const std::jthread stopper(
        [&] { held.wait(), asio::post(caller.loop.executor(), [&] { caller.client.cancel(); }); });
    CHECK_THROWS_WITH(caller.call({.path = "/hold", .timeout = 1h}), Contains("stopped"));
  }
  replica.released.notify();
  CHECK(caller.call({.path = "/validate"}).body == "direct");
}

TEST_CASE("the client streams lines, and connects again after its server has restarted") {
  Replica replica(self_signed());
  Caller caller(replica.config());
  std::string seen;
  const auto note = [&](std::string_view line) { return seen += line, line != "b"; };
  caller.loop.run_task(
      caller.client.stream({.method = "POST", .path = "/later", .body = "a\nb\nc\n"}, note, [&] { seen += "open "; }));
  CHECK(seen == "open ab");
  CHECK(caller.loop.run_task(caller.client.stream({.path = "/absent"}, note, {})).status == 500);

  replica.restart();
  CHECK(caller.call({.method = "POST", .path = "/validate"}).body == "direct");
  replica.server.reset();
  CHECK_THROWS_WITH(caller.call({.path = "/validate"}), Contains("Connection refused"));
}

TEST_CASE("the client checks the server's authority and name") {
  const KeyPair authority = make_authority(wall_now(), 1h);
  const Replica replica(leaf_of(authority));
  const auto call = [&](const std::string& host, const std::string& trusted, const std::string& name) {
    Caller target({.server = parse_server_url(host + ":" + std::to_string(replica.port)),
                   .certificate_authority = {.data = trusted},
                   .tls_server_name = name});
    return target.call({.path = "/validate"}).body;
  };
  CHECK(call("localhost", authority.certificate, "") == "direct");
  CHECK(call("127.0.0.1", authority.certificate, "allot.ns.svc") == "direct");
  CHECK_THROWS_WITH(call("127.0.0.1", authority.certificate, ""), Contains("IP address mismatch"));
  CHECK_THROWS_WITH(call("localhost", authority.certificate, "other.ns.svc"), Contains("hostname mismatch"));
  CHECK_THROWS_WITH(call("localhost", authority.certificate, "127.0.0.1.ns.svc"), Contains("hostname mismatch"));
  CHECK_THROWS_WITH(call("localhost", authority.certificate, ".ns.svc"), Contains("cannot verify the server name"));
  CHECK_THROWS_WITH(call("localhost", self_signed().certificate, ""), Contains("certificate verify failed"));
}

TEST_CASE("a replica holds our certificate, or one from our authority with one of our names") {
  const KeyPair authority = make_authority(wall_now(), 1h);
  const KeyPair ours = leaf_of(authority);
  const std::string client_ca = self_signed().certificate;
  const Replica bare(ours, "", client_ca), with_authority(ours, authority.certificate, client_ca);

  CHECK(bare.post("/validate") == "direct");
  CHECK(bare.ask(with_authority) == "forwarded verified");
  CHECK(with_authority.ask(Replica(leaf_of(authority), authority.certificate, client_ca)) == "forwarded verified");
  CHECK_THAT(with_authority.ask(Replica(leaf_of(authority, "other.ns.svc"))), Contains("hostname mismatch"));
  CHECK_THAT(with_authority.ask(Replica(self_signed("allot.ns.svc"))), Contains("certificate verify failed"));
  CHECK(Replica(leaf_of(authority, "other.ns.svc"), ours.certificate, client_ca).ask(with_authority) ==
        "TLS: certificate verify failed: hostname mismatch");
  CHECK(Replica(self_signed("allot.ns.svc"), authority.certificate).ask(with_authority) == "forwarded");
}

TEST_CASE("replicas with no authority in common reach each other while only one has the new certificate") {
  const KeyPair authority = make_authority(wall_now(), 1h);
  const bool signed_by_authority = GENERATE(true, false);
  const auto make = [&] { return signed_by_authority ? leaf_of(authority) : self_signed(); };
  const KeyPair old_pair = make();
  const std::string client_ca = self_signed().certificate;
  Replica early(old_pair, "", client_ca), late(old_pair, "", client_ca);
  early.use(make());
  CHECK(early.ask(late) == "forwarded verified");
  CHECK(late.ask(early) == "forwarded verified");
}

TEST_CASE("a forward that fails says why") {
  const KeyPair pair = self_signed();
  const Replica follower(pair);
  Replica leader(pair);
  CHECK(follower.ask(leader) == "forwarded");
  leader.restart();
  CHECK(follower.ask(leader) == "forwarded");
  CHECK_THAT(follower.ask(leader.address(), "/hold", 50ms), Contains("timed out"));
  leader.server.reset();
  CHECK(follower.ask(leader) == "Connection refused");
  CHECK_THAT(follower.ask("nonsense"), Contains("is not HOST:PORT"));
}

TEST_CASE("connections are spread over the threads, so that a heavy request delays only some of the others") {
  const KeyPair pair = self_signed();
  TlsIdentity identity;
  identity.install({pair.certificate, pair.key, "", ""});
  std::array<Loop, 2> loops;
  const RequestHandler name_thread = [&](const Request&) -> Task<Answer> {
    Answer answer{.body = loops[0].executor().running_in_this_thread() ? "1" : "2"};
    co_return answer;
  };
  HttpsServer server({loops[0].executor(), loops[1].executor()}, identity, name_thread, {});
  const std::string address = "127.0.0.1:" + std::to_string(loops[0].run_task(server.listen({"127.0.0.1", 0})));
  for (Loop& loop : loops) loop.start("test-server");

  std::list<Caller> callers;
  std::string threads;
  for (int count = 0; count < 7; ++count) {
    const ClusterConfig config{.server = parse_server_url(address), .insecure_skip_tls_verify = true};
    threads += callers.emplace_back(config).call({.path = "/"}).body;
  }
  for (Loop& loop : loops) loop.halt();
  for (Loop& loop : loops) loop.shut_down();
  CHECK(threads == "1212121");
}
