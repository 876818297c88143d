#include "storm.h"

#include "cluster.h"

namespace allot::simulation {
namespace {

using plain::cpu;
using plain::pods;

// A flat ClusterQuota, or one with teams a and b, and a project in team a. Namespace c is in no share.
plain::Policy random_policy(sample::Dice& dice) {
  plain::Policy policy;
  policy.namespaces = {
      {"a1", {{"team", "a"}, {"project", "x"}}}, {"a2", {{"team", "a"}}}, {"b", {{"team", "b"}}}, {"c", {}}};
  policy.root.hard = {{cpu, 1000 * dice.between(4, 12)}};
  if (dice.percent(30)) policy.root.hard[pods] = 1000 * dice.between(3, 8);
  if (dice.percent(30)) return policy;
  policy.root.shares_from = "leads";
  for (plain::Node share : {plain::Node{{"leads", "a"}, policy.root.name, {{"team", "a"}}},
                            plain::Node{{"leads", "b"}, policy.root.name, {{"team", "b"}}},
                            plain::Node{{"leads", "x"}, {"leads", "a"}, {{"project", "x"}}}}) {
    share.shares_from = "leads";
    if (dice.percent(70)) share.floor[cpu] = 1000 * dice.between(1, 4);
    if (dice.percent(40)) share.hard[cpu] = 1000 * dice.between(3, 8);
    if (dice.percent(20)) share.per_namespace[cpu] = 1000 * dice.between(2, 5);
    policy.shares[share.name] = share;
  }
  return policy;
}

// Each run has only some kinds of fault, since many at once leave no one who could allow too much.
class Storm {
 public:
  explicit Storm(Cluster& cluster) : cluster_(cluster), dice_(cluster.schedule.dice) {
    const std::vector<Fault> all{&Storm::crash,          &Storm::crash,        &Storm::terminate,
                                 &Storm::freeze,         &Storm::cut_from_api, &Storm::cut_from_peers,
                                 &Storm::cut_from_peers, &Storm::lag,          &Storm::lag,
                                 &Storm::break_watch,    &Storm::delete_lease, &Storm::edit_floor};
    for (int kinds = dice_.between(1, 4); kinds > 0; --kinds) faults_.push_back(dice_.among(all));
  }

  void rage(Duration length) {
    ends_ = cluster_.schedule.now() + length;
    cluster_.network.mishap_percent = dice_.one_of({0, 0, 1, 5});
    cluster_.network.decisive_mishap_percent = dice_.one_of({0, 30, 60});
    write(dice_.one_of({0, 20, 60}));
    strike(dice_.one_of<Duration>({1s, 3s}));
    cluster_.schedule.run_until([&] { return !cluster_.tenants.fault().empty(); }, length);

    is_over_ = true;
    cluster_.schedule.tell("faults stop");
    cluster_.network.mishap_percent = cluster_.network.decisive_mishap_percent = 0;
    for (const auto& [address, process] : cluster_.addresses) {
      process->to_api = process->to_peers = Way::sound;
      process->watch_trouble = {};
    }
    if (cluster_.running().empty()) cluster_.start();
    // What was sent late arrives, and what was lost times out and is tried again.
    cluster_.schedule.run_for(11s);
  }

 private:
  using Fault = void (Storm::*)(Process&);

  void later(Duration delay, Callback callback) {
    cluster_.schedule.after(delay, nullptr, [this, callback = std::move(callback)] {
      if (!is_over_) callback();
    });
  }
  Duration some_time() { return dice_.between(0s, dice_.one_of<Duration>({500ms, 2s, 12s})); }

  void write(int slow_percent) {
    cluster_.tenants.act_at_random(slow_percent);
    later(dice_.between(0ms, dice_.one_of<Duration>({2ms, 250ms})), [=, this] { write(slow_percent); });
  }

  void strike(Duration interval) {
    later(dice_.between(0s, 2 * interval), [=, this] {
      const std::vector<Process*> running = cluster_.running();
      Process* holder = cluster_.holder();
      if (!running.empty())
        (this->*dice_.among(faults_))(holder != nullptr && dice_.percent(40) ? *holder : *dice_.among(running));
      strike(interval);
    });
  }

  void replace(const Process& process) {
    if (!process.is_stopping()) later(some_time() / 4, [this] { cluster_.start(dice_.percent(50)); });
  }
  void crash(Process& process) {
    replace(process);
    cluster_.crash(process, dice_.percent(30));
  }
  void terminate(Process& process) {
    replace(process);
    process.terminate(dice_.one_of<Duration>({2s, 3s}));
  }
  void freeze(Process& process) { cluster_.freeze(process, std::min(some_time(), ends_ - cluster_.schedule.now())); }

  void cut(Process& process, Way& way, std::string_view from) {
    way = dice_.one_of({Way::slow, Way::silent, Way::refusing, Way::losing_answers});
    const Duration length = some_time();
    constexpr std::array names{"sound", "slow", "silent", "refusing", "losing answers"};
    cluster_.schedule.tell("the way from {} to {} is {} for {:.3f}s", process.identity(), from,
                           names.at(static_cast<std::size_t>(way)), in_seconds(length));
    later(length, [&way] { way = Way::sound; });
  }
  void cut_from_api(Process& process) { cut(process, process.to_api, "the API server"); }
  void cut_from_peers(Process& process) { cut(process, process.to_peers, "its peers"); }

  void trouble_watches(Process& process, WatchTrouble trouble, Duration length) {
    cluster_.schedule.tell("for {:.3f}s the watches of {} on \"{}\" lag {:.3f}s, flap: {}, get: {}", in_seconds(length),
                           process.identity(), trouble.resource, in_seconds(trouble.lag), trouble.flaps,
                           trouble.status);
    process.watch_trouble = std::move(trouble);
    later(length, [&process] { process.watch_trouble = {}; });
  }
  void lag(Process& process) { trouble_watches(process, {.lag = some_time()}, dice_.between(2s, 12s)); }
  void break_watch(Process& process) {
    WatchTrouble trouble{.resource = dice_.one_of({"", "pods", "clusterquotas.allot.dev"}), .flaps = dice_.percent(30)};
    if (!trouble.flaps) trouble.status = dice_.one_of({404, 410, 429, 500, 504, 403});
    trouble.refuses_lists = !trouble.flaps && dice_.percent(50);
    trouble_watches(process, trouble, some_time());
  }

  void edit_floor(Process&) { cluster_.tenants.edit_floor(); }

  void delete_lease(Process&) {
    cluster_.schedule.tell("the Lease is deleted");
    cluster_.store.lease.reset();
  }

  Cluster& cluster_;
  sample::Dice& dice_;
  std::vector<Fault> faults_;
  Instant ends_;
  bool is_over_ = false;
};

}  // namespace

Aftermath run_storm(unsigned seed, std::string* story) {
  sample::Dice dice(~seed);
  const plain::Policy policy = random_policy(dice);
  const Features features{.reserve = dice.one_of({0, 0, 1, 2}), .groups = dice.percent(40)};
  Cluster cluster(seed, policy,
                  {.lease_duration = std::chrono::seconds(dice.between(2, 4)),
                   .commit_window = std::chrono::seconds(dice.between(3, 6)),
                   .standby = dice.percent(85),
                   .piece_load = dice.one_of<std::size_t>({1, 2, 500})},
                  features);
  cluster.schedule.story = story;
  cluster.time_per_reservation = dice.one_of<Duration>({0ms, 0ms, 30ms});
  cluster.has_bookmarks = dice.percent(50);
  for (int replicas = dice.one_of({1, 2, 2, 2, 3}); replicas > 0; --replicas) cluster.start();
  Storm storm(cluster);
  storm.rage(dice.between(5s, 15s));

  Aftermath aftermath{cluster.come_to_rest_and_fill(), cluster.tenants.allowed(), cluster.tenants.refused(),
                      cluster.tenants.allowed_into_reserve(), cluster.tenants.allowed_into_kept_room()};
  using Takeover = Leadership::Takeover;
  for (const Takeover way : {Takeover::first_start, Takeover::handover, Takeover::standby, Takeover::slow})
    aftermath.takeovers[way] = cluster.takeovers(way);
  return aftermath;
}

}  // namespace allot::simulation
