// Whatever tenants do, the writes that report on it stay within their rates.

#include <catch2/catch.hpp>

#include "reviews.h"
#include "server/webhook/rules/reporting/applied_quota_queue.h"
#include "server/webhook/rules/reporting/status_queue.h"

namespace allot::queues_test {

using namespace std::chrono_literals;

const Instant start = Instant() + 1h;

Refusal refusal_of(const std::string& ns, int number, Mode mode) {
  static const ObjectPtr quota = sample::team_quota("");
  const QuotaRef team = as<Quota>(quota)->ref();
  return {{ns, fmt::format("Job/job-{}", number), team, "pods", mode}, 1, {}, Uid::from("owner"), "full"};
}

// Members ns-0, ns-1 and so on of one ClusterQuota.
struct Office {
  Judge judge;
  EventQueue events{"home"};
  StatusQueue statuses{judge, events};
  AppliedQuotaQueue applied{judge, events};
  Instant now = start;
  int pods = 0;
  std::map<std::string, std::vector<Instant>> written;

  Office(int namespaces, const std::string& cpu) {
    judge.load({}, [&] {
      for (int number = 0; number < namespaces; ++number)
        judge.state.put(sample::team_namespace(fmt::format("ns-{}", number)));
      judge.state.put(sample::team_quota("'requests.cpu':'" + cpu + "'"));
    });
    applied.begin_list();
  }

  void add_pod(const std::string& ns, const std::string& cpu = "1") {
    judge.state.put(sample::pod({fmt::format("pod-{}", ++pods), cpu, ns}));
    applied.on_active(ns, now);
  }

  // As the publisher does, with an API server that answers at once. Returns the number of writes.
  int publish(
      Duration time, const std::function<void()>& meanwhile = [] {}) {
    int writes = 0;
    for (const Instant end = now + time; now < end; now += applied.pause(now)) {
      meanwhile();
      const auto job = applied.next(now);
      if (!job) continue;
      applied.on_done(*job, {}, now);
      written[job->applied ? job->ns : "deleted " + job->ns].push_back(now);
      ++writes;
    }
    return writes;
  }
};

TEST_CASE("AppliedQuotas are first written at twenty a second, and then left alone") {
  Office office(300, "1000");
  CHECK(office.publish(10s) == 200);
  CHECK(office.publish(10s) == 100);
  CHECK(office.written.size() == 300);
  CHECK(office.publish(10s) == 0);
}

TEST_CASE("while members write, AppliedQuotas take six writes a second, and each writer's is fresh within five") {
  Office office(300, "1000");
  office.publish(20s);
  office.written.clear();
  CHECK(office.publish(30s, [&] { office.add_pod(fmt::format("ns-{}", office.pods % 20)); }) <= 6 * 30 + 1);
  for (int number = 0; number < 20; ++number) {
    const std::vector<Instant>& times = office.written[fmt::format("ns-{}", number)];
    REQUIRE(times.size() >= 5);
    for (std::size_t index = 1; index < times.size(); ++index)
      CHECK((times[index] - times[index - 1] >= 4s && times[index] - times[index - 1] <= 5s));
  }
}

TEST_CASE("an idle member is rewritten when its room moves by a twentieth, or to zero, or after ten minutes") {
  Office office(2, "100");
  office.publish(5s);
  const auto idle_writes_after = [&](const std::string& cpu) {
    office.written.clear();
    office.add_pod("ns-0", cpu);
    office.publish(5s);
    CHECK(office.written["ns-0"].size() == 1);
    return office.written["ns-1"].size();
  };
  CHECK(idle_writes_after("4") == 0);
  CHECK(idle_writes_after("1") == 1);
  CHECK(idle_writes_after("1") == 0);
  office.judge.advance_to(WallTime() + 10min);
  CHECK(office.publish(5s) == 1);
  CHECK(idle_writes_after("93") == 1);
  CHECK(idle_writes_after("1") == 1);
}

TEST_CASE("an idle member hears when the end of a raise comes near") {
  Office office(1, "1");
  office.judge.state.put(sample::object("clusterquotas.allot.dev",
                                        "{'metadata':{'name':'team'},'spec':{'namespaceSelector':{},'hard':{'cpu':1},"
                                        "'raises':[{'by':{'requests.cpu':9},'until':'1970-01-05T00:00:00Z'}]}}"));
  office.add_pod("ns-0", "2");
  office.publish(5s);
  CHECK_FALSE(office.events.next(office.now));
  office.judge.advance_to(WallTime() + 24h);
  CHECK(office.publish(10s) == 1);
  const auto event = office.events.next(office.now);
  REQUIRE(event);
  CHECK((event->ns == "ns-0" && event->reason == "RaiseEnding"));
}

TEST_CASE("an AppliedQuota is deleted once when its namespace leaves") {
  Office office(2, "100");
  office.publish(5s);
  office.judge.state.put(sample::team_namespace("ns-1", ""));
  office.publish(20s);
  CHECK(office.written["deleted ns-1"].size() == 1);
  CHECK(office.written["deleted ns-0"].empty());
}

TEST_CASE("a flood of refusals gives a burst of Events and then one a second, and drowns no other namespace") {
  EventQueue queue("home");
  std::map<std::string, int> landed;
  int number = 0;
  for (Instant now = start; now < start + 60s; now += 10ms) {
    queue.add_refusal(refusal_of("noisy", ++number, Mode::enforce), now);
    if (now >= start + 45s) queue.add_refusal(refusal_of("quiet", 0, Mode::enforce), now);
    while (const auto event = queue.next(now)) ++landed[event->ns];
  }
  CHECK(landed["quiet"] == 1);
  CHECK(landed["noisy"] + landed["quiet"] == EventQueue::burst + 60);
}

TEST_CASE("an Event lands with the tenant, except in audit mode") {
  EventQueue queue("home");
  for (const auto& [mode, ns] : {std::pair(Mode::enforce, "a"), {Mode::warn, "a"}, {Mode::audit, "home"}}) {
    queue.add_refusal(refusal_of("a", 0, mode), start);
    const auto event = queue.next(start);
    REQUIRE(event);
    CHECK(event->ns == ns);
  }
}

TEST_CASE("under a flood, a status is written once a second, and its summary stays bounded and fair") {
  Office office(2, "100");
  office.statuses.add_refusal(refusal_of("ns-1", 0, Mode::audit));
  std::vector<WouldRefuse> summary;
  int writes = 0;
  int number = 0;
  for (Instant now = start; now < start + 10s; now += 20ms) {
    office.statuses.add_refusal(refusal_of("ns-0", ++number, Mode::audit));
    auto job = office.statuses.next({}, now);
    if (!job) continue;
    office.statuses.on_done(*job, job->patch().has_value(), now);
    summary = job->facts.would_refuse;
    ++writes;
  }
  CHECK(writes == 10);
  REQUIRE(summary.size() == max_would_refuse);
  CHECK(summary.back().ns == "ns-1");
}

}  // namespace allot::queues_test
