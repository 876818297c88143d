// One fault at a time, in the simulation and with the default flags. Its clock is exact, so pauses can be asserted.

#include <catch2/catch.hpp>

#include "simulation/cluster.h"

namespace allot::failover_test {

using namespace std::chrono_literals;
using Call = simulation::Network::Call;
using Mishap = simulation::Network::Mishap;
using Write = simulation::Tenants::Write;
using simulation::Process;
using simulation::Way;
using Takeover = Leadership::Takeover;

auto seeds() { return Catch::Generators::range(1U, 6U); }

// Replicas under a quota of 40 pods, with 20 slow writes in flight.
struct Busy : simulation::Cluster {
  explicit Busy(unsigned seed, int replicas = 2, LeadershipOptions options = {})
      : Cluster(seed, {.root = {.name = {"", "org"}, .hard = {{plain::pods, 40'000}}}, .namespaces = {{"a", {}}}},
                std::move(options)),
        seed_(seed) {
    for (int count = 0; count < replicas; ++count) start();
    REQUIRE(come_to_rest());
    leader = holder();
    for (Process* process : running())
      if (process != leader) follower = process;
    schedule.run_for(schedule.dice.between(0s, 2s));
    for (int count = 0; count < 20; ++count)
      REQUIRE(write({.ns = "a", .commit_delay = schedule.dice.between(5s, 34s)}) == 200);
  }

  Duration time_until(const std::function<bool()>& is_so) {
    const Instant began = schedule.now();
    while (!is_so()) {
      if (schedule.now() - began > 3min) FAIL("with seed " << seed_ << ", what the test waits for never happens");
      schedule.run_for(10ms);
    }
    return schedule.now() - began;
  }
  // As a controller that tries again and again.
  Duration time_to_create(Process* replica = nullptr) {
    return time_until([&] { return write({.ns = "a", .replica = replica}) == 200; });
  }
  Duration time_until_follower_leads() {
    return time_until([&] { return follower->role() == Role::leader; });
  }
  // Creates and deletes a pod at each replica in turn. Returns the longest time that no create succeeded.
  Duration longest_pause_over(Duration length) {
    Duration longest{};
    for (const Instant end = schedule.now() + length; schedule.now() < end; schedule.run_for(100ms))
      for (Process* replica : running()) {
        const Write probe{.ns = "a", .name = fmt::format("probe-{}", ++probes_), .replica = replica};
        longest = std::max(longest, time_until([&] { return write(probe) == 200; }));
        schedule.run_for(5ms);
        store.erase(store.all("pods").objects.at({probe.ns, probe.name}));
      }
    return longest;
  }
  void send_slow_writes_to_leader() {
    for (int count = 0; count < 5; ++count) {
      tenants.send({.ns = "a", .commit_delay = 30s, .replica = leader});
      schedule.run_for(10ms);
    }
  }
  void expect_exact(std::uint64_t slow_takeovers = 0) {
    INFO("seed " << seed_);
    // An owner would be held back before the last of the room.
    for (int count = 0; count < 30; ++count) tenants.send({.ns = "a", .from_controller = false});
    schedule.run_for(3s);
    CHECK(come_to_rest_and_fill() == "");
    CHECK(store.all("pods").objects.size() == 40);
    CHECK(takeovers(Takeover::slow) == slow_takeovers);
  }

  Process* leader = nullptr;
  Process* follower = nullptr;

 private:
  unsigned seed_;
  int probes_ = 0;
};

TEST_CASE("a killed leader hardly pauses creates, ten times in a row", "[simulation]") {
  Busy cluster(GENERATE(seeds()));
  for (int round = 0; round < 10; ++round) {
    cluster.crash(*cluster.holder());
    CHECK(cluster.time_to_create() < 200ms);
    cluster.start(round % 2 == 0);
    CHECK(cluster.time_until([&] { return cluster.standby() != nullptr; }) < 2s);
  }
  cluster.expect_exact();
}

TEST_CASE("the standby of a leader that falls silent reserves within three seconds", "[simulation]") {
  Busy cluster(GENERATE(seeds()));
  SECTION("its machine is gone") { cluster.crash(*cluster.leader, true); }
  SECTION("it is frozen, and wakes") { cluster.freeze(*cluster.leader, cluster.schedule.dice.between(2s, 4s)); }
  SECTION("it is cut off from all") { cluster.leader->to_api = cluster.leader->to_peers = Way::silent; }
  SECTION("it is cut off from the API server alone") { cluster.leader->to_api = Way::silent; }
  CHECK(cluster.time_until_follower_leads() < 3s);
  cluster.leader->to_api = cluster.leader->to_peers = Way::sound;
  cluster.expect_exact();
}

TEST_CASE("a leader that has lost the API server, and then the Lease, forwards to its standby", "[simulation]") {
  Busy cluster(GENERATE(seeds()));
  cluster.leader->to_api = Way::silent;
  cluster.time_until_follower_leads();
  CHECK(cluster.time_until([&] { return cluster.leader->role() == Role::follower; }) < 1500ms);
  CHECK(cluster.time_to_create(cluster.leader) < 100ms);
}

TEST_CASE("no replica answers 429 for ever on a connection that the API server keeps", "[simulation]") {
  Busy cluster(GENERATE(seeds()));
  const Way way = GENERATE(Way::silent, Way::refusing);
  SECTION("it is cut off from all") { cluster.leader->to_api = cluster.leader->to_peers = way; }
  SECTION("the link between the two breaks") { cluster.leader->to_peers = way; }
  cluster.schedule.run_for(6s);
  for (Process* replica : cluster.running()) CHECK(cluster.time_to_create(replica) < 1s);
  cluster.leader->to_api = cluster.leader->to_peers = Way::sound;
  cluster.expect_exact();
}

TEST_CASE("a standby that is lost delays writes once, and hardly at all if its machine lives", "[simulation]") {
  Busy cluster(GENERATE(seeds()));
  const bool vanishes = GENERATE(false, true);
  cluster.crash(*cluster.follower, vanishes);
  CHECK(cluster.time_to_create() < (vanishes ? 1300ms : 250ms));
  for (int count = 0; count < 5; ++count) CHECK(cluster.time_to_create() < 20ms);
  cluster.expect_exact();
}

TEST_CASE("a standby catches up on any number of reservations, and no write waits for that", "[simulation]") {
  simulation::Cluster cluster(
      1, {.root = {.name = {"", "org"}, .hard = {{plain::pods, 9'000'000}}}, .namespaces = {{"a", {}}}}, {});
  cluster.time_per_reservation = 4ms;
  Process& leader = cluster.start();
  REQUIRE(cluster.come_to_rest());
  const Write slow{.ns = "a", .from_controller = false, .commit_delay = 39s, .replica = &leader};
  std::size_t open = 1200;
  for (std::size_t count = 0; count < open; ++count) cluster.tenants.send(slow);
  cluster.schedule.run_for(100ms);

  Process& follower = cluster.start();
  const Instant began = cluster.schedule.now();
  for (; cluster.standby() == nullptr; ++open) {
    const Instant asked = cluster.schedule.now();
    REQUIRE(asked - began < 8s);
    REQUIRE(cluster.write(slow) == 200);
    REQUIRE(cluster.schedule.now() - asked < 100ms);
    cluster.schedule.run_for(100ms);
  }
  CHECK(cluster.schedule.now() - began > 4s);

  cluster.crash(leader);
  CHECK(cluster.schedule.run_until([&] { return follower.role() == Role::leader; }, 200ms));
  CHECK(follower.replica().judge().ledger.reservations().size() == open);
}

TEST_CASE("a slow network or a busy machine costs no standby", "[simulation]") {
  Busy cluster(GENERATE(seeds()));
  SECTION("a round trip takes 400 ms") { cluster.delay_between_replicas = 200ms; }
  SECTION("the standby runs for a tenth of each second") {
    for (int second = 0; second < 12; ++second)
      cluster.schedule.after(second * 1s, nullptr, [&] { cluster.freeze(*cluster.follower, 900ms); });
  }
  const std::string session = cluster.store.lease->standby;
  CHECK(cluster.longest_pause_over(12s) < 1s);
  CHECK(cluster.store.lease->standby == session);
  cluster.crash(*cluster.leader);
  CHECK(cluster.time_until_follower_leads() < 200ms);
  cluster.expect_exact();
}

TEST_CASE("a review that the standby forwards takes one round trip", "[simulation]") {
  Busy cluster(GENERATE(seeds()));
  cluster.delay_between_replicas = 100ms;
  CHECK(cluster.time_to_create(cluster.follower) < 220ms);
  for (int count = 0; count < 5; ++count)
    cluster.tenants.send({.ns = "a", .commit_delay = 30s, .replica = cluster.follower});
  cluster.schedule.run_for(cluster.schedule.dice.between(100ms, 250ms));
  cluster.crash(*cluster.leader);
  cluster.time_until_follower_leads();
  cluster.expect_exact();
}

TEST_CASE("an API server that is slow with the Lease pauses no create, and changes no leader", "[simulation]") {
  using What = Mishap::What;
  Busy cluster(GENERATE(seeds()));
  const What what = GENERATE(What::answer_late, What::request_late);
  cluster.network.script = [&](const Call& call) { return call.is_write ? Mishap{what, 3s} : Mishap(); };
  CHECK(cluster.longest_pause_over(40s) < 100ms);
  CHECK(cluster.holder() == cluster.leader);
  CHECK(cluster.takeovers(Takeover::standby) == 0);
  cluster.network.script = nullptr;
  cluster.expect_exact();
}

TEST_CASE("an API server that answers every call after 3 s is no outage", "[simulation]") {
  Busy cluster(GENERATE(seeds()));
  cluster.network.script = [&](const Call& call) {
    return call.to == &cluster.store ? Mishap{Mishap::What::answer_late, 3s} : Mishap();
  };
  cluster.schedule.run_for(15s);
  CHECK(!cluster.schedule.run_until([&] { return cluster.leader->role() != Role::leader; }, 1min));
  CHECK(cluster.time_to_create() < 100ms);
}

TEST_CASE("a successor whose list is slow keeps its Lease and stays ready", "[simulation]") {
  Busy cluster(GENERATE(seeds()), 3, {.standby = false});
  const Duration delay = cluster.list_delay = GENERATE(32s, 58s);
  cluster.crash(*cluster.leader);
  const Duration pause = cluster.time_until([&] {
    for (const Process* replica : cluster.running()) REQUIRE(replica->is_ready());
    cluster.schedule.run_for(200ms);
    return cluster.holder() != nullptr && cluster.holder()->role() == Role::leader;
  });
  CHECK(pause < 52s + delay);
  cluster.expect_exact(1);
}

TEST_CASE("after an outage of the API server, creates succeed within three seconds", "[simulation]") {
  Busy cluster(GENERATE(seeds()));
  const Way way = GENERATE(Way::refusing, Way::silent);
  cluster.schedule.run_for(35s);
  cluster.leader->to_api = cluster.follower->to_api = way;
  cluster.schedule.run_for(cluster.schedule.dice.between(40s, 60s));
  cluster.leader->to_api = cluster.follower->to_api = Way::sound;
  // Here a call that was lost must time out. TCP would send it again.
  CHECK(cluster.time_to_create() < (way == Way::silent ? 8s : 3s));
  cluster.expect_exact();
}

TEST_CASE("when both replicas are lost, the successor takes the slow way", "[simulation]") {
  Busy cluster(GENERATE(seeds()));
  cluster.crash(*cluster.follower);
  cluster.schedule.run_for(cluster.schedule.dice.between(0s, 2s));
  cluster.crash(*cluster.leader);
  cluster.follower = &cluster.start(true);
  const Duration pause = cluster.time_until_follower_leads();
  CHECK(pause > 50s);
  CHECK(pause < 52s);
  cluster.expect_exact(1);
}

TEST_CASE("a successor whose watch lags lists again before it reserves", "[simulation]") {
  Busy cluster(GENERATE(seeds()), 2, {.standby = false});
  cluster.follower->watch_trouble = {.lag = 70s};
  cluster.crash(*cluster.leader);
  cluster.time_until_follower_leads();
  cluster.schedule.after(3s, nullptr, [&] { cluster.follower->watch_trouble = {}; });
  cluster.expect_exact(1);
}

TEST_CASE("a standby whose watch lags catches up before it reserves", "[simulation]") {
  Busy cluster(GENERATE(seeds()), 1);
  cluster.leader->to_peers = Way::refusing;
  cluster.follower = &cluster.start();
  cluster.schedule.run_for(1s);
  cluster.follower->watch_trouble = {.lag = 20s};
  cluster.time_to_create(cluster.leader);
  cluster.schedule.run_for(100ms);
  cluster.leader->to_peers = Way::sound;
  cluster.time_until([&] { return cluster.standby() != nullptr; });
  cluster.crash(*cluster.leader);
  cluster.time_until_follower_leads();
  cluster.schedule.after(3s, nullptr, [&] { cluster.follower->watch_trouble = {}; });
  cluster.expect_exact();
}

TEST_CASE("a write that names the standby and is stored late costs no exactness", "[simulation]") {
  Busy cluster(GENERATE(seeds()), 1);
  cluster.network.script = [](const Call& call) {
    return call.decisive ? Mishap{Mishap::What::request_late, 1500ms, 1ms} : Mishap();
  };
  cluster.follower = &cluster.start();
  cluster.time_until([&] { return cluster.follower->replica().leadership().is_standby(); });
  cluster.schedule.run_for(10ms);
  cluster.leader->to_peers = Way::silent;
  cluster.send_slow_writes_to_leader();
  cluster.schedule.run_for(1250ms);
  cluster.network.script = nullptr;
  cluster.crash(*cluster.leader, true);
  cluster.schedule.run_for(2s);
  cluster.expect_exact(1);
}

TEST_CASE("an update that is lost with its connection costs no exactness", "[simulation]") {
  Busy cluster(GENERATE(seeds()));
  bool is_lost = false;
  cluster.network.script = [&](const Call& call) {
    return call.repeatable && !std::exchange(is_lost, true) ? Mishap{Mishap::What::answer_lost, 0s, 25ms} : Mishap();
  };
  cluster.time_until([&] { return is_lost; });
  cluster.send_slow_writes_to_leader();
  cluster.schedule.run_for(3s);
  cluster.crash(*cluster.leader);
  cluster.time_until_follower_leads();
  cluster.expect_exact();
}

TEST_CASE("with --after-crash admit, the successor reserves as soon as it has the Lease", "[simulation]") {
  Busy cluster(GENERATE(seeds()), 1, {.after_crash = LeadershipOptions::AfterCrash::admit});
  cluster.crash(*cluster.leader);
  cluster.start();
  CHECK(cluster.time_to_create() < 12s);
  CHECK(cluster.takeovers(Takeover::admit) == 1);
}

TEST_CASE("deleting the Lease after a crash skips no wait", "[simulation]") {
  Busy cluster(GENERATE(seeds()), 1);
  cluster.crash(*cluster.leader);
  cluster.store.lease.reset();
  cluster.follower = &cluster.start();
  CHECK(cluster.time_until_follower_leads() > 50s);
  cluster.expect_exact(1);
}

TEST_CASE("on SIGTERM a leader hands over at once", "[simulation]") {
  const auto [replicas, has_standby, way] = GENERATE(table<int, bool, Takeover>({
      {2, true, Takeover::standby},
      {2, false, Takeover::handover},
      {1, true, Takeover::handover},
  }));
  Busy cluster(GENERATE(seeds()), replicas, {.standby = has_standby});
  cluster.leader->terminate(100ms);
  if (replicas == 1) cluster.start();
  CHECK(cluster.time_to_create() < 1s);
  CHECK(cluster.takeovers(way) == 1);
  cluster.expect_exact();
}

TEST_CASE("watches that stay broken cost a replica its readiness and its Lease, and no exactness", "[simulation]") {
  using Trouble = simulation::WatchTrouble;
  const Trouble trouble =
      GENERATE(Trouble{.resource = "pods", .status = 404}, Trouble{.resource = "pods", .flaps = true},
               Trouble{.resource = "clusterquotas.allot.dev", .status = 404});
  Busy cluster(GENERATE(seeds()));
  cluster.leader->watch_trouble = trouble;
  // The watch that is open may still end well, and patience runs from there.
  CHECK(cluster.time_until_follower_leads() < 18s + 31s);
  CHECK(!cluster.leader->is_ready());
  CHECK(cluster.time_to_create(cluster.leader) < 1s);
  cluster.leader->watch_trouble = {};
  cluster.expect_exact();
}

TEST_CASE("a follower that is cut off does not judge from its old cache", "[simulation]") {
  Busy cluster(GENERATE(seeds()));
  cluster.store.erase(cluster.store.find(*cluster.policy.root.object()));
  cluster.schedule.run_for(1s);
  cluster.follower->to_api = Way::silent;
  cluster.follower->to_peers = GENERATE(Way::sound, Way::silent);
  cluster.store.put(plain::Node{.name = {"", "new"}, .hard = {{plain::cpu, 0}}}.object());
  cluster.schedule.run_for(cluster.flags.commit_window);
  CHECK(cluster.write({.ns = "a", .replica = cluster.follower}) == 403);
}

}  // namespace allot::failover_test
