// Months of random events, with a plain recount beside the replicas.

#include "dice.h"
#include "recorded_cluster.h"

namespace allot::usage_simulation_test {

using namespace sample;
using namespace std::chrono_literals;
using std::chrono::seconds;

// By share, namespace, key, and the start of the day or of a member's month.
using Figures = std::map<std::tuple<std::string, std::string, std::string, WallTime>, std::pair<double, double>>;

class Months {
 public:
  explicit Months(unsigned seed, std::string its_hours = "") : dice(seed), hours_(std::move(its_hours)) {
    cluster.put_quota(hours_);
    for (const char* ns : {"a", "b", "c"}) relabel(ns, true);
    cluster.start_replica();
    cluster.start_replica();
  }

  // Lets time pass, but no further than the next deadline, at which the kubelet ends the pod.
  void pass(seconds time) {
    for (const auto& [name, pod] : pods_)
      if (pod.deadline && pod.started && !pod.ended) time = std::min(time, last_moment(pod) - cluster.now);
    recount({cluster.now, cluster.now + time});
    cluster.pass(time);
    for (auto& [name, pod] : pods_)
      if (pod.deadline && pod.started && !pod.ended && last_moment(pod) == cluster.now) finish(pod);
  }
  void pass_some_time() { pass(seconds(dice.between(1, dice.one_of({5, 200, 4000, 100'000})))); }

  void add_pod() {
    TimedPod pod{"p" + std::to_string(++made_), dice.among(namespaces_).first, dice.one_of({1, 250, 1000, 7000})};
    if (dice.percent(70)) pod.started = cluster.now;
    if (hours_.empty()) {
      cluster.put(pod);
    } else {
      pod.deadline = dice.between(60, 200'000);
      pod.grace = dice.one_of({0, 30});
      const Verdict verdict = cluster.create(pod);
      refused += verdict.code == 403 ? 1 : 0;
      if (!verdict.allowed()) return;
    }
    pods_[pod.name] = pod;
  }
  void change_pod() {
    if (pods_.empty()) return;
    TimedPod& pod = dice.among(pods_).second;
    if (!pod.started) {
      pod.started = cluster.now;
      cluster.put(pod);
    } else if (!pod.ended && dice.percent(50)) {
      finish(pod);
    } else {
      remove(pod.name);
    }
  }
  // Under a budget no namespace joins with its pods, since those are outside the promise.
  void change_tree() {
    const std::string ns = dice.among(namespaces_).first;
    const std::string share = dice.one_of({"s1", "s2"});
    const int choice = dice.below(5);
    if (choice == 0) return relabel(ns, !hours_.empty() || dice.percent(70));
    if (choice == 1) return replace_namespace(ns);
    if (choice == 2) return cluster.put_quota(hours_, fmt::format("'cpu':'{}','pods':'900'", dice.between(500, 900)));
    if (choice == 3 && shares_.erase(share) != 0) return cluster.erase("quotashares.allot.dev", "leads", share);
    cluster.put_share(share, shares_[share] = dice.one_of({"g1", "g2"}));
  }
  // A replica that began after the last record has not seen all that the leader has, so that leader stops in order.
  void take_over() {
    const bool has_seen_all = cluster.months().back().counted.until >= cluster.replicas.back().started;
    if (has_seen_all)
      cluster.kill_leader();
    else
      cluster.stop_leader();
    kills += has_seen_all ? 1 : 0;
    cluster.start_replica();
  }

  Figures stored() const {
    Figures figures;
    for (const UsageMonth& month : cluster.months())
      for (const auto& [key, row] : month.rows)
        for (std::size_t index = 0; index < row.cells.size(); ++index)
          if (const Cell& cell = row.cells[index]; cell != Cell())
            figures[{*key.share, *key.ns, *key.resource, month.start + std::chrono::days(index)}] = {cell.seconds,
                                                                                                     cell.peak};
    return figures;
  }
  double truly_spent(const Interval& period) const {
    double sum = 0;
    for (WallTime day = period.from; day < period.until; day += 24h)
      if (const auto* cell = find_in(truth, Figures::key_type("", "", "requests.cpu", day))) sum += cell->first;
    return sum;
  }

  Dice dice;
  RecordedCluster cluster;
  Figures truth;
  int kills = 0;
  int refused = 0;

 private:
  struct Labelled {
    bool is_member = false;
    std::string group;
  };

  static WallTime last_moment(const TimedPod& pod) { return *pod.started + seconds(*pod.deadline + pod.grace); }

  void finish(TimedPod& pod) {
    pod.ended = cluster.now;
    cluster.put(pod);
  }
  void remove(std::string name) {
    cluster.erase("pods", pods_.at(name).ns, name);
    pods_.erase(name);
  }
  void relabel(const std::string& ns, bool is_member) {
    const Labelled& labels = namespaces_[ns] = {is_member, dice.one_of({"g1", "g2", "none"})};
    cluster.put(team_namespace(ns, fmt::format("'team':'{}','group':'{}'", is_member ? "x" : "y", labels.group)));
  }
  void replace_namespace(const std::string& ns) {
    for (const auto& [name, pod] : std::map(pods_))
      if (pod.ns == ns) remove(name);
    cluster.erase("namespaces", "", ns);
    namespaces_.erase(ns);
    relabel("n" + std::to_string(++made_), true);
  }

  void recount(Interval time) {
    std::map<std::tuple<std::string, std::string, std::string>, double> rates;
    for (const auto& [name, pod] : pods_) {
      const Labelled& labels = namespaces_.at(pod.ns);
      if (!labels.is_member || !pod.started || pod.ended) continue;
      std::string share;
      for (const auto& [its_name, group] : shares_)
        if (share.empty() && group == labels.group) share = "leads/" + its_name;
      for (const auto& [key, amount] : {std::pair("requests.cpu", pod.millicores), std::pair("pods", 1000)}) {
        rates[{share, pod.ns, key}] += amount;
        rates[{"", "", key}] += amount;
        if (!share.empty()) rates[{share, "", key}] += amount;
      }
    }
    while (!time.empty()) {
      const WallTime day = std::chrono::floor<std::chrono::days>(time.from);
      const WallTime end = std::min(time.until, day + 24h);
      for (const auto& [who, rate] : rates) {
        const auto& [share, ns, key] = who;
        auto& [sum, peak] = truth[{share, ns, key, ns.empty() ? day : start_of_month(day)}];
        sum += rate * static_cast<double>((end - time.from).count());
        peak = std::max(peak, rate);
      }
      time.from = end;
    }
  }

  const std::string hours_;
  std::map<std::string, Labelled> namespaces_;
  std::map<std::string, std::string> shares_;
  std::map<std::string, TimedPod> pods_;
  int made_ = 0;
};

TEST_CASE("records equal a plain recount, through takeovers, deleted namespaces, changed trees and failed writes") {
  const unsigned seed = GENERATE(range(1U, 7U));
  CAPTURE(seed);
  Months run(seed);
  while (run.cluster.now < at_time("2027-02-03T00:00:00Z")) {
    if (run.dice.percent(70)) run.pass_some_time();
    const int choice = run.dice.below(100);
    if (choice < 30)
      run.add_pod();
    else if (choice < 80)
      run.change_pod();
    else if (choice < 92)
      run.change_tree();
    else if (choice < 96 || run.cluster.store_is_down)
      run.cluster.store_is_down = !run.cluster.store_is_down;
    else
      run.take_over();
  }
  run.cluster.store_is_down = false;
  run.pass(1h);
  run.cluster.stop_leader();

  const Figures stored = run.stored();
  for (const auto& [cell, figures] : run.truth) {
    INFO(std::get<0>(cell) << " " << std::get<1>(cell) << " " << std::get<2>(cell) << " "
                           << format_day(std::get<3>(cell)));
    REQUIRE(stored.contains(cell));
    REQUIRE(stored.at(cell).first == figures.first);
    REQUIRE(stored.at(cell).second == figures.second);
  }
  CHECK(stored.size() == run.truth.size());
  CHECK(run.kills > 0);
  REQUIRE(run.cluster.months().size() == 4);
  for (const UsageMonth& month : run.cluster.months()) CHECK(month.gaps.empty());
}

TEST_CASE("admitted pods never spend more than a budget, and a loss of all replicas is charged within its promise") {
  const unsigned seed = GENERATE(range(1U, 7U));
  CAPTURE(seed);
  constexpr double hard = 300 * milli_seconds_per_hour;
  Months run(seed, "'hours':{'period':'Week','hard':{'cpu':'300'}},");
  RecordedCluster& cluster = run.cluster;
  std::map<WallTime, double> most_overcharged;  // By week.
  int losses = 0;
  while (cluster.now < at_time("2027-01-10T00:00:00Z")) {
    run.pass_some_time();
    const int choice = run.dice.below(100);
    if (choice < 50) {
      run.add_pod();
    } else if (choice < 88) {
      run.change_pod();
    } else if (choice < 94) {
      run.change_tree();
    } else if (choice < 97) {
      run.take_over();
    } else {
      ++losses;
      cluster.replicas.clear();
      const UsageMonth last = cluster.months().back();
      for (int count = 0; count < 3; ++count) {
        run.pass(seconds(run.dice.between(1, 3000)));
        run.change_pod();
      }
      cluster.start_replica();
      cluster.start_replica();
      const Promise& promise = last.promises.begin()->second;
      const Interval gap{last.counted.until, cluster.now};
      most_overcharged[period_around(Period::week, cluster.now).from] +=
          promise.lease + std::min(promise.committed, promise.rate * gap.seconds());
      REQUIRE(cluster.months().back().gaps.back().until == cluster.now);
    }
    const Interval week = period_around(Period::week, cluster.now);
    const double truth = run.truly_spent(week);
    CAPTURE(format_timestamp(cluster.now));
    REQUIRE(truth <= hard);
    REQUIRE(cluster.budget().spent >= truth);
    REQUIRE(cluster.budget().spent <= truth + most_overcharged[week.from]);
  }
  CHECK(losses > 0);
  CHECK(run.refused > 0);
}

}  // namespace allot::usage_simulation_test
