#include "server/webhook/rules/cache/trust.h"

#include <catch2/catch.hpp>

namespace allot::trust_test {

using namespace std::chrono_literals;
using Currency = Trust::Currency;

const std::string shares = "quotashares.allot.dev";

struct Watches {
  Watches() {
    for (const std::string resource : {"pods", "nodes", shares.c_str()}) trust.add(resource);
  }

  void list(const std::string& resource, ResourceVersion version = 10) {
    trust.find(resource)->next(now, 0);
    trust.find(resource)->on_listed(version, now);
    trust.reassess(now, state);
  }
  void list_all() {
    for (const auto& [resource, watch] : trust.watches()) list(resource);
  }
  void fail(const std::string& resource, int status) {
    trust.find(resource)->on_failure({status, false, "cannot watch " + resource});
    trust.reassess(now, state);
  }

  Instant now{1h};
  State state;
  Notes notes;
  Trust trust{30s, notes};
};

TEST_CASE_METHOD(Watches, "a cache is stale until each essential kind is listed, and each other one is tried") {
  list(shares);
  fail("pods", 500);
  fail("nodes", 500);
  CHECK(trust.currency(now) == Currency::stale);
  CHECK(trust.why_stale() == "cannot watch pods");
  list("pods");
  CHECK(trust.currency(now) == Currency::current);
  CHECK(state.is_complete("pods"));
  CHECK(!state.is_complete("nodes"));
}

TEST_CASE_METHOD(Watches, "a cache that is cut off is in doubt at once, and stale when patience ends") {
  list_all();
  fail("pods", 0);
  CHECK(trust.currency(now + 29s) == Currency::doubtful);
  // It need not have looked again: a frozen process has not.
  CHECK(trust.currency(now += 30s) == Currency::stale);

  trust.reassess(now, state);
  trust.reassess(now, state);
  list_all();
  CHECK(trust.currency(now) == Currency::current);
  const std::vector<Note> said = notes.take();
  REQUIRE(said.size() == 2);
  CHECK(said[0].text == "not ready, and not reserving, since the watch of pods stays broken");
  CHECK(said[1].text == "ready again: every watch works");
}

TEST_CASE_METHOD(Watches, "trouble with a kind that is not essential costs only that kind") {
  list_all();
  fail("nodes", 500);
  now += 1min;
  list("pods");
  list(shares);
  CHECK(trust.currency(now) == Currency::current);
  CHECK(state.coverage("nodes") == Coverage{Coverage::Level::syncing, "cannot watch nodes"});
}

TEST_CASE_METHOD(Watches, "shares are essential, also to a role that may not list them") {
  list("pods");
  list("nodes");
  fail(shares, 500);
  CHECK(trust.currency(now) == Currency::stale);
  fail(shares, 403);
  CHECK(trust.currency(now) == Currency::stale);
  list(shares);
  fail(shares, 500);
  CHECK(trust.currency(now) == Currency::doubtful);
}

TEST_CASE_METHOD(Watches, "a new leader is behind from the moment that something is required of its cache") {
  list_all();
  REQUIRE(trust.is_caught_up());
  SECTION("versions, which hold up only their own kind if it is not essential") {
    trust.require_versions({{"pods", 11}, {"nodes", 11}, {"unwatched", 11}}, now);
    CHECK(!trust.is_caught_up());
    trust.find("pods")->on_event(11, now);
    trust.reassess(now, state);
    CHECK(!state.is_complete("nodes"));
    trust.reassess(now += 2s, state);
    CHECK(trust.take_interrupted() == std::set<std::string>{"nodes"});
  }
  SECTION("lists") {
    trust.require_lists(now);
    CHECK(!trust.is_caught_up());
    CHECK(trust.take_interrupted().size() == 3);
    now += 1ms;
    list("pods");
    CHECK(!trust.is_caught_up());
    list(shares);
  }
  CHECK(trust.is_caught_up());
}

}  // namespace allot::trust_test
