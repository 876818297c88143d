#include "server/webhook/rules/replica.h"

#include <catch2/catch.hpp>

#include "reviews.h"
#include "simulation/store.h"

namespace allot::replica_test {

using namespace sample;
using namespace std::chrono_literals;
using Next = Ruling::Next;

ObjectPtr quota_with_keys(int count, int pods) {
  std::string keys = fmt::format("'pods':'{}'", pods);
  for (int key = 0; key < count; ++key) keys += fmt::format(",'requests.example.com/r{}':'1'", key);
  return quota(keys);
}

// A replica that leads, and whose watches are all current.
struct Leading {
  Leading() {
    state.put(team_namespace("a"));
    pass(0s);
    REQUIRE(replica.role(now) == Role::leader);
  }

  void pass(Duration time) {
    now += time;
    replica.tick(now, {});
    for (const auto& [resource, watch] : replica.trust().watches())
      cache.report(resource, now, [&](WatchHealth& health) {
        health.next(now, 0);
        health.on_listed(10, now);
      });
    while (replica.tick(now, {})) {
    }
    using Action = Leadership::Step::Action;
    for (auto step = replica.next_lease_step(now); step.action != Action::pause; step = replica.next_lease_step(now)) {
      if (step.action == Action::read) replica.leadership().on_read(store.lease, now);
      if (step.action == Action::write) replica.leadership().on_written(store.write_lease(step.lease), now);
      if (step.action == Action::mark) replica.leadership().on_marked(false, now);
    }
  }

  // Waits as long as it is told to.
  Verdict answer(Review review) {
    Case open{.review = std::move(review), .started = now};
    for (;;) {
      Ruling ruling = replica.rule(open, now, {});
      if (ruling.next == Next::answer) return ruling.verdict;
      if (ruling.next == Next::advise) {
        open.advice = ruling.excerpt->judge(open.review);
        continue;
      }
      REQUIRE(ruling.next == Next::wait);
      now += ruling.limit;
    }
  }

  std::vector<Cache::Lookup> overdue() {
    Cache::Scan scan;
    while (cache.scan_overdue(now - replica.leadership().commit_window(), now, scan)) {
    }
    return scan.lookups;
  }

  Instant now{1h};
  simulation::Schedule unused{0};
  simulation::Store store{unused};
  Replica replica{{}, Replica::Options{.leadership = {.identity = "a_1"}, .resources = {"pods", "namespaces"}}};
  Cache& cache = replica.cache();
  State& state = replica.judge().state;
};

TEST_CASE("ClusterQuotas are listed again after a watch that showed an edit, which a changing CRD may have pruned") {
  using Action = WatchHealth::Step::Action;
  const std::string resource(Quota::cluster_resource_name);
  Replica replica{{}, Replica::Options{.leadership = {.identity = "a_1"}, .resources = {resource}}};
  Cache& cache = replica.cache();
  Instant now{1h};
  ResourceVersion version = 10;
  const auto report = [&](const std::function<void(WatchHealth&)>& event) { cache.report(resource, now, event); };
  const auto step_after_watching = [&](std::int64_t generation) {
    const auto quota = std::make_shared<Quota>(*as<Quota>(team_quota("'pods':'1'")));
    quota->generation = generation;
    report([&](WatchHealth& health) { health.on_listed(version, now); });
    const auto watch = cache.next_step(resource, now);
    report([&](WatchHealth& health) { health.on_opened(now); });
    cache.on_event(resource, quota, false, ++version, now);
    report([&](WatchHealth& health) { health.on_ended(now += watch->length); });
    return cache.next_step(resource, now)->action;
  };

  replica.tick(now, {});
  REQUIRE(cache.next_step(resource, now));
  CHECK(step_after_watching(1) == Action::list);
  CHECK(step_after_watching(1) == Action::watch);
  CHECK(step_after_watching(2) == Action::list);
}

TEST_CASE("a missing Lease is no first start if a status was written from the namespace that allot runs in") {
  const std::string home_uid = "00000000-0000-0000-0000-000000000001";
  const std::string writer = GENERATE(Catch::Generators::as<std::string>(), "00000000-0000-0000-0000-000000000001",
                                      "00000000-0000-0000-0000-000000000002");
  Replica replica{{}, Replica::Options{.leadership = {.identity = "a_1"}, .home = "allot", .resources = {"pods"}}};
  const Instant now{1h};
  State& state = replica.judge().state;
  state.put(object("namespaces", "{'metadata':{'name':'allot','uid':'" + home_uid + "'}}"));
  state.put(object(Quota::cluster_resource_name,
                   "{'metadata':{'name':'q'},'spec':{},'status':{'writer':{'namespaceUID':'" + writer + "'}}}", true));
  replica.tick(now, {});
  replica.cache().report("pods", now, [&](WatchHealth& health) { health.on_listed(10, now); });
  while (replica.tick(now, {})) {
  }

  replica.next_lease_step(now);
  replica.leadership().on_read(std::nullopt, now);
  CHECK((replica.next_lease_step(now).action == Leadership::Step::Action::write) == (writer != home_uid));
}

TEST_CASE_METHOD(Leading, "a controller hears 429 within 100 ms and no request to retry, and a person waits a second") {
  state.put(quota("'pods':'1'"));
  SECTION("for a reservation") { REQUIRE(answer(create({"first"})).allowed()); }
  SECTION("for a leader") { replica.leadership().stand_down(); }

  const Instant began = now;
  const Verdict to_controller = answer(create({.name = "made", .owner = "rs"}));
  CHECK(to_controller.code == 429);
  CHECK(!to_controller.client_retries);
  CHECK(now - began <= 100ms);

  const Instant asked = now;
  const Verdict to_person = answer(create({"by-hand"}));
  CHECK(to_person.code == 429);
  CHECK(to_person.client_retries);
  CHECK(now - asked == 1s);
}

TEST_CASE_METHOD(Leading, "a replica whose cache is stale sends even a write under no quota elsewhere") {
  Case open{.review = create({"p"}), .started = now};
  CHECK(replica.rule(open, now + 29s, {}).next == Next::answer);
  CHECK(replica.rule(open, now + 30s, {}).next == Next::elsewhere);
}

TEST_CASE_METHOD(Leading, "a leader that cannot reach the Lease sends writes elsewhere once it may not reserve") {
  state.put(quota("'pods':'9'"));
  replica.next_lease_step(now += 2s);
  CHECK(answer(create({"in-its-term"})).allowed());
  Case open{.review = create({"after"}), .started = now += 6s};
  CHECK(replica.rule(open, now, {}).next == Next::elsewhere);
}

TEST_CASE_METHOD(Leading, "a flood of failed creates is settled by one list, and those of one name by one lookup") {
  state.put(quota("'pods':'1000'"));
  const bool has_one_name = GENERATE(false, true);
  for (int count = 0; count < 500; ++count) {
    const std::string uid = std::to_string(count);
    REQUIRE(answer(create({.name = has_one_name ? "p" : uid, .uid = uid})).allowed());
  }
  pass(40s);
  CHECK(overdue().empty());
  pass(1s);
  const std::vector<Cache::Lookup> lookups = overdue();
  REQUIRE(lookups.size() == 1);
  CHECK(lookups[0].by_list == !has_one_name);
  CHECK(lookups[0].overdue.size() == (has_one_name ? 1 : 500));
  for (const Reservation& one : lookups[0].overdue) cache.settle(one, nullptr);
  CHECK(replica.judge().ledger.reservations().size() == 0);
}

TEST_CASE_METHOD(Leading, "a namespace whose quotas have thousands of keys takes turns, and no other does") {
  state.put(quota_with_keys(3000, 9));
  state.put(team_namespace("b"));
  state.put(quota("'pods':'9'", "b"));
  pass(0s);
  const auto time_for = [&](const std::string& ns) {
    const Instant began = now;
    for (const std::string name : {"p", "q", "r"}) REQUIRE(answer(create({.name = name, .ns = ns})).allowed());
    return now - began;
  };
  CHECK(time_for("a") >= 60ms);
  CHECK(time_for("b") == 0ms);
}

TEST_CASE_METHOD(Leading, "a paced review is judged in every mode, once its turn has come") {
  const Mode mode = replica.judge().settings.mode = GENERATE(Mode::enforce, Mode::warn, Mode::audit);
  state.put(quota_with_keys(3000, 0));
  pass(0s);
  const Instant began = now;
  for (const std::string name : {"p", "q", "r"}) {
    const Verdict verdict = answer(create({name}));
    const Findings& found = mode == Mode::enforce ? verdict.denials : verdict.let_pass;
    REQUIRE(found.size() == 1);
    CHECK(found[0].rule == Rule::exceeded_quota);
  }
  CHECK(now - began >= 60ms);
}

TEST_CASE_METHOD(Leading, "a controller's paced review that gets no turn in time never passes in silence") {
  using Lines = std::vector<std::string>;
  const std::string unjudged = "this is not judged, since its namespace's quotas have too many keys";
  const Mode mode = replica.judge().settings.mode = GENERATE(Mode::enforce, Mode::warn, Mode::audit);
  state.put(quota_with_keys(9000, 9));
  pass(0s);
  REQUIRE(answer(create({"first"})).allowed());

  const Instant began = now;
  const Verdict verdict = answer(create({.name = "second", .owner = "rs"}));
  CHECK(now == began);
  CHECK(verdict.code == (mode == Mode::enforce ? 429 : 200));
  CHECK(verdict.told() == (mode == Mode::warn ? Lines{unjudged + " (warn mode: nothing was refused)"} : Lines()));
  CHECK(verdict.audited() == (mode == Mode::audit ? Lines{unjudged} : Lines()));
}

TEST_CASE_METHOD(Leading, "one namespace cannot displace another's counted kind, and what is left out passes") {
  state.put(team_namespace("b"));
  state.put(quota("'count/zebras.example.com':'0'", "b"));
  std::string keys = "'pods':'9'";
  for (std::size_t kind = 0; kind < CountedKinds::max_kinds; ++kind)
    keys += fmt::format(",'count/k{:03}s.example.com':'0'", kind);
  const auto create_in = [&](const std::string& ns, std::string_view resource) {
    return answer(write(resource, "{'metadata':{'name':'x','uid':'x','namespace':'" + ns + "'}}"));
  };
  state.put(quota("'count/k127s.example.com':'0'"));
  pass(0s);
  CHECK(create_in("a", "k127s.example.com").code == 403);

  state.put(quota(keys));
  pass(0s);
  CHECK(create_in("b", "zebras.example.com").code == 403);
  CHECK(create_in("a", "k126s.example.com").code == 403);
  const Verdict displaced = create_in("a", "k127s.example.com");
  CHECK(displaced.allowed());
  CHECK(displaced.told() ==
        std::vector<std::string>{
            "the quota on k127s.example.com is not enforced by allot: quotas count more than 128 kinds"});
}

}  // namespace allot::replica_test
