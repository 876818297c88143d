#include <catch2/catch.hpp>
#include <future>
#include <thread>

#include "admission/base/bad_input.h"
#include "certs/certificate.h"
#include "server/https/message_reader.h"
#include "server/https/network_error.h"
#include "server/https/request_body.h"
#include "server/https/server.h"
#include "server/kube/client.h"
#include "server/system/clock.h"

using namespace allot;
using namespace std::chrono_literals;
using Catch::Contains;

namespace {

struct Transcript final : MessageSink {
  void on_head(const MessageHead& head) override { text += "[" + head.method + " " + head.target + "]"; }
  void on_body(std::string_view piece) override { text += piece; }
  std::string text;
};

std::string read_requests(const std::string& bytes, std::size_t piece_size) {
  MessageReader reader(MessageReader::Kind::request, 200);
  Transcript transcript;
  try {
    for (std::size_t at = 0; at < bytes.size(); at += piece_size) {
      for (bool whole = reader.feed(bytes.substr(at, piece_size), transcript); whole;
           whole = reader.feed({}, transcript)) {
        transcript.text += ";";
        reader.next();
      }
    }
  } catch (const HttpError& error) {
    return std::to_string(error.status());
  }
  return transcript.text;
}

KeyPair self_signed(const std::string& name = "127.0.0.1") { return make_self_signed({name}, wall_now(), 1h); }

KeyPair leaf_of(const KeyPair& authority, const std::string& name = "allot.ns.svc") {
  return make_leaf(authority, {name, "localhost"}, wall_now(), 1h);
}

// Its routes show what the transport does. /to/PEER forwards to that replica.
struct Replica {
  explicit Replica(const KeyPair& pair, std::string peer_authority = "", std::string client_authority = "")
      : peers(std::move(peer_authority)), clients(std::move(client_authority)) {
    use(pair);
  }

  void use(const KeyPair& pair) { identity.install({pair.certificate, pair.key, peers, clients}); }
  std::string address() const { return "127.0.0.1:" + std::to_string(server->port()); }

  void handle(Exchange& exchange) {
    const std::string path(exchange.path());
    const auto answer = [&exchange](std::string_view text) { exchange.respond(200, "text/plain", text); };
    if (path == "/validate") {
      answer(std::string(exchange.forwarded() ? "forwarded" : "direct") +
             (exchange.client_verified() ? " verified" : ""));
    } else if (path.starts_with("/to/")) {
      exchange.forward(path.substr(4), exchange.body() == "hurry" ? 50ms : 30s,
                       [=](const ForwardResult& result) { answer(result.body + result.error); });
    } else if (path == "/later") {
      exchange.after(1ms, [=, &exchange] { answer(exchange.body()); });
    } else if (path == "/hold") {
      held.set_value(&exchange);
    } else {
      throw std::runtime_error("no such route");
    }
  }

  ClusterConfig config() const { return {.server = parse_server_url(address()), .insecure_skip_tls_verify = true}; }

  std::string post(const std::string& path, const std::string& body = "") const {
    ApiServer target(config());
    return Client(target).call({.method = "POST", .path = path, .body = body}).body;
  }
  std::string ask(const Replica& other) const { return post("/to/" + other.address()); }

  std::string peers, clients;
  TlsIdentity identity;
  std::promise<Exchange*> held;
  std::optional<HttpsServer> server{std::in_place, HttpsOptions{.host = "127.0.0.1", .threads = 2}, identity,
                                    [this](Exchange& exchange) { handle(exchange); }};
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
      {chunked + "1;" + std::string(300, 'x'), "431"},
      {many_headers + "\r\n", "431"},
      {"POST / HTTP/1.1\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\n", "400"},
      {"POST / HTTP/1.1\r\nContent-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n", "400"},
      {"POST / HTTP/1.1\r\nTransfer-Encoding: gzip\r\n\r\n", "501"},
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
    try {
      body.clear();
      body.expect(announced);
      body.append(std::string(sent, 'x'));
      return 200;
    } catch (const HttpError& error) {
      return error.status();
    }
  };
  RequestBody first(limits, used), second(limits, used), third(limits, used);
  CHECK(status(first, 1001, 0) == 413);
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
  Exchange* exchange = replica.held.get_future().get();
  exchange->post([=] { exchange->respond(200, "text/plain", "released"); });
  CHECK(answer.get() == "released");
}

TEST_CASE("a port that is taken is bad input") {
  Replica replica(self_signed());
  CHECK_THROWS_WITH(HttpsServer({.host = "127.0.0.1", .port = replica.server->port()}, replica.identity, {}),
                    "cannot listen on " + replica.address() + ": Address already in use");
}

TEST_CASE("a call ends at its deadline or on a stop request, and its exchange outlives the client") {
  Replica replica(self_signed());
  ApiServer target(replica.config());
  std::stop_source stop;
  Client client(target, stop.get_token());
  auto held = replica.held.get_future();
  if (GENERATE(true, false)) {
    CHECK_THROWS_WITH(client.call({.path = "/hold", .timeout = 500ms}), Contains("timed out"));
    CHECK(client.call({.path = "/validate"}).body == "direct");
  } else {
    const std::jthread stopper([&] { held.wait(), stop.request_stop(); });
    CHECK_THROWS_WITH(client.call({.path = "/hold", .timeout = 1h}), Contains("stopped"));
  }
  Exchange* exchange = held.get();
  exchange->post([=] { exchange->respond(200, "text/plain", exchange->path()); });
}

TEST_CASE("the client streams lines, and connects again after its server has restarted") {
  Replica replica(self_signed());
  ApiServer target(replica.config());
  Client client(target);
  std::string seen;
  const auto note = [&](std::string_view line) { return seen += line, line != "b"; };
  client.stream({.method = "POST", .path = "/later", .body = "a\nb\nc\n"}, note, [&] { seen += "open "; });
  CHECK(seen == "open ab");
  CHECK(client.stream({.path = "/absent"}, note).status == 500);

  const HttpsOptions same_port{.host = "127.0.0.1", .port = replica.server->port()};
  replica.server.emplace(same_port, replica.identity, [&](Exchange& exchange) { replica.handle(exchange); });
  CHECK(client.call({.method = "POST", .path = "/validate"}).body == "direct");
  replica.server.reset();
  CHECK_THROWS_WITH(client.call({.path = "/validate"}), Contains("Connection refused"));
}

TEST_CASE("the client checks the server's authority and name") {
  const KeyPair authority = make_authority(wall_now(), 1h);
  const Replica replica(leaf_of(authority));
  const auto call = [&](const std::string& host, const std::string& trusted, const std::string& name) {
    ApiServer target({.server = parse_server_url(host + ":" + std::to_string(replica.server->port())),
                      .certificate_authority = {.data = trusted},
                      .tls_server_name = name});
    return Client(target).call({.path = "/validate"}).body;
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
  Replica owner(pair);
  const std::string route = "/to/" + owner.address();
  CHECK(follower.post(route) == "forwarded");

  owner.server.emplace(HttpsOptions{.host = "127.0.0.1", .port = owner.server->port()}, owner.identity,
                       [](Exchange& exchange) {
                         exchange.after(exchange.body().empty() ? 0ms : 500ms,
                                        [&] { exchange.respond(200, "text/plain", "restarted"); });
                       });
  CHECK(follower.post(route) == "restarted");
  CHECK(follower.post(route, "hurry") == "no answer within 50 ms");
  owner.server.reset();
  CHECK(follower.post(route) == "Connection refused");
  CHECK_THAT(follower.post("/to/nonsense"), Contains("is not HOST:PORT"));
}
