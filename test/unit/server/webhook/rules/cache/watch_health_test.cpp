#include "server/webhook/rules/cache/watch_health.h"

#include <catch2/catch.hpp>

namespace allot::watch_health_test {

using namespace std::chrono_literals;
using Action = WatchHealth::Step::Action;
using Found = WatchHealth::Found;
using Level = Coverage::Level;
using Need = WatchHealth::Need;

constexpr Duration patience = 30s;

// One that has just been listed, at version 10.
struct Watched {
  explicit Watched(std::string resource = "pods", Need need = Need::essential)
      : health(std::move(resource), need, true, patience) {
    list(10);
  }

  Action next() { return health.next(now, 0.5).action; }
  void list(ResourceVersion version) {
    REQUIRE(next() == Action::list);
    health.on_listed(version, now);
  }
  WatchHealth::Step open() {
    const WatchHealth::Step step = health.next(now, 0.5);
    REQUIRE(step.action == Action::watch);
    health.on_opened(now);
    return step;
  }
  bool is_current() const { return now < health.current_until(); }

  Instant now{1h};
  WatchHealth health;
};

TEST_CASE_METHOD(Watched, "a quiet watch proves that it lives by ending on time") {
  for (int round = 0; round < 10; ++round) {
    const WatchHealth::Step step = open();
    CHECK(step.from == 10);
    now += step.length;
    CHECK(is_current());
    CHECK(health.on_ended(now));
  }
  CHECK(health.current_until() == now + patience);
}

TEST_CASE_METHOD(Watched, "a watch that opens and ends at once, again and again, proves nothing") {
  const Instant listed = now;
  while (now < listed + patience) {
    CHECK(is_current());
    open();
    health.on_event(10, now);
    CHECK(!health.on_ended(now += 1ms));
    health.on_failure({});
    now += 1s;
  }
  open();
  CHECK(!is_current());
  CHECK(health.heard() == listed);
}

TEST_CASE_METHOD(Watched, "what a process reads on waking from a freeze does not make its cache current") {
  open();
  now += 10min;
  health.on_event(11, now);
  health.on_ended(now);
  CHECK(!is_current());
  open();
  health.on_event(12, now);
  CHECK(is_current());
}

TEST_CASE_METHOD(Watched, "only a watch that has opened can go silent, so one that is queued is not listed again") {
  REQUIRE(next() == Action::watch);
  health.on_failure({.timed_out = true});
  open();
  health.on_failure({.timed_out = true});
  CHECK(next() == Action::list);
}

TEST_CASE_METHOD(Watched, "a failure leads to a new list only if events may be lost") {
  const auto [status, action, is_failing] = GENERATE(table<int, Action, bool>({
      {0, Action::watch, true},
      {429, Action::watch, true},
      {500, Action::watch, true},
      {403, Action::list, true},
      {410, Action::list, false},
      {504, Action::list, true},
  }));
  INFO(status);
  open();
  health.on_failure({status});
  CHECK(next() == action);
  CHECK(health.is_failing() == is_failing);
}

TEST_CASE("one of allot's kinds is listed again when its watch ends early, as it does after a change of its CRD") {
  for (const auto& [resource, expected] :
       {std::pair("clusterquotas.allot.dev", Action::list), {"pods", Action::watch}}) {
    Watched watched(resource);
    watched.now += watched.open().length;
    watched.health.on_ended(watched.now);
    watched.open();
    watched.health.on_event(11, watched.now);
    CHECK(watched.health.on_ended(watched.now += 2s));
    CHECK(watched.next() == expected);
  }
}

TEST_CASE("a 404 never empties the cache of a built-in kind, whatever discovery says") {
  SECTION("an essential one is just watched again") {
    Watched pods;
    pods.health.on_failure({404});
    CHECK(pods.next() == Action::watch);
    CHECK(pods.health.is_failing());
  }
  SECTION("any other is in trouble until it is back") {
    Watched nodes("nodes", Need::optional);
    nodes.health.on_failure({404});
    REQUIRE(nodes.next() == Action::discover);
    nodes.health.on_discovered(Found::absent, "not served", nodes.now);
    CHECK(nodes.next() == Action::discover);
    CHECK(nodes.health.is_failing());
    CHECK(nodes.health.reached() == 10);
  }
}

TEST_CASE("a 404 proves that a custom kind is gone only if discovery agrees") {
  Watched quotas("clusterquotas.allot.dev");
  WatchHealth& health = quotas.health;
  health.on_failure({404});
  REQUIRE(quotas.next() == Action::discover);
  SECTION("it does not") {
    health.on_discovered(Found::served, "", quotas.now);
    CHECK(quotas.open().from == 10);
  }
  SECTION("it does, and later the kind is back") {
    health.on_discovered(Found::absent, "not served", quotas.now);
    REQUIRE(quotas.next() == Action::clear);
    health.on_cleared(quotas.now);
    CHECK(quotas.is_current());
    REQUIRE(quotas.next() == Action::discover);
    health.on_discovered(Found::served, "", quotas.now);
    CHECK(quotas.next() == Action::list);
  }
}

TEST_CASE_METHOD(Watched, "a long list keeps a cache current, and one that starts over does not") {
  health.on_failure({410});
  REQUIRE(next() == Action::list);
  for (int page = 0; page < 10; ++page) health.on_page(now += 10s);
  CHECK(is_current());
  health.on_failure({410});
  REQUIRE(next() == Action::list);
  for (int page = 0; page < 3; ++page) health.on_page(now += 10s);
  CHECK(!is_current());
}

TEST_CASE("a slow list that a new leader must make keeps only usage current, and only until it fails") {
  for (const auto& [resource, stays_current] : {std::pair("pods", true), {"resourcequotas", false}}) {
    Watched watched(resource);
    watched.health.require_list(watched.now);
    REQUIRE(watched.next() == Action::list);
    watched.now += 60s;
    CHECK(watched.is_current() == stays_current);
    CHECK(watched.health.is_listing_again(watched.now));

    watched.health.on_failure({429});
    REQUIRE(watched.next() == Action::list);
    CHECK(!watched.is_current());
    CHECK(watched.health.is_listing_again(watched.now));
    CHECK(!watched.health.is_listing_again(watched.now + 5min));
  }
}

TEST_CASE_METHOD(Watched, "retries stay quick through an outage, and start afresh with each new status") {
  const auto [status, longest] = GENERATE(table<int, Duration>({{0, 1s}, {429, 1s}, {503, 1s}, {403, 5s}, {500, 5s}}));
  for (int count = 0; count < 10; ++count) health.on_failure({status});
  CHECK(health.retry_pause(1) == longest);
  CHECK(health.retry_pause(0) == longest / 2);
  health.on_failure({410});
  CHECK(health.retry_pause(1) == 200ms);
}

TEST_CASE_METHOD(Watched, "a version that is required is reached by the watch, or after a second by a list") {
  open();
  health.require_version(12, now);
  health.on_event(11, now);
  CHECK(health.is_behind());
  CHECK(health.version_to_hand_over() == 12);
  CHECK(!health.gives_up_waiting(now += 1s));
  SECTION("the watch") { health.on_event(12, now); }
  SECTION("a list, even of an etcd that was restored") {
    CHECK(health.gives_up_waiting(now += 1ms));
    CHECK(!health.gives_up_waiting(now += 1ms));
    list(5);
  }
  CHECK(!health.is_behind());
}

TEST_CASE_METHOD(Watched, "a list that is required must begin afterwards") {
  health.on_failure({410});
  REQUIRE(next() == Action::list);
  health.require_list(now += 1s);
  health.on_listed(20, now += 1s);
  CHECK(health.is_behind());
  CHECK(health.version_to_hand_over() == std::numeric_limits<ResourceVersion>::max());
  list(30);
  CHECK(!health.is_behind());
}

TEST_CASE_METHOD(Watched, "a watch that misses a stored write is listed again, but not over and over") {
  open();
  CHECK(health.on_lag(now));
  list(20);
  open();
  CHECK(!health.on_lag(now += patience - 1s));
  CHECK(health.on_lag(now += 1s));
}

TEST_CASE("a counted kind whose watch stays broken makes its writes wait, and pass only if it is forbidden") {
  const auto [status, level] = GENERATE(table<int, Level>({{500, Level::syncing}, {403, Level::unavailable}}));
  Watched widgets("widgets.example.com", Need::optional);
  widgets.health.on_failure({status, false, "the cause"});
  CHECK(widgets.health.coverage(widgets.now + patience - 1s) == Coverage{Level::complete});
  CHECK(widgets.health.coverage(widgets.now + patience) == Coverage{level, "the cause"});
}

}  // namespace allot::watch_health_test
