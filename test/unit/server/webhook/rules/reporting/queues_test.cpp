// Whatever tenants do, the writes that report on it stay within their rates, and reach every other tenant in time.

#include "leader.h"

namespace allot::reporting_test {

Refusal refusal_of(const std::string& ns, int number, Mode mode) {
  const QuotaRef team{Quota::cluster_resource_name, "", "team"};
  return {{ns, fmt::format("Job/job-{}", number), team, "pods", mode}, 1, {}, Uid::from("owner"), "full"};
}

// Members ns-0, ns-1 and so on of one ClusterQuota.
struct TeamLeader : Leader {
  std::map<std::string, std::vector<Instant>> written;  // By the namespace of an AppliedQuota, or a status's name.
  std::map<std::string, Quantity> in_flight;            // As last written there.
  std::string unwritable;                               // A ClusterQuota whose AppliedQuotas the API server refuses.

  TeamLeader(int namespaces, const std::string& cpu, const std::string& more_spec = "") {
    judge.load({}, [&] {
      for (int number = 0; number < namespaces; ++number)
        judge.state.put(member_of("team", fmt::format("ns-{}", number)));
      judge.state.put(cluster_quota("team", more_spec + "'hard':{'requests.cpu':'" + cpu + "'}"));
    });
    reports.applied_quotas().begin_list();
  }

  void add_shop() {
    judge.state.put(member_of("shop", "shop-web"));
    judge.state.put(member_of("shop", "shop-idle"));
    judge.state.put(cluster_quota("shop", "'hard':{'requests.cpu':'10'}"));
  }

  int publish_applied(Duration time, const std::function<void()>& meanwhile = {}) {
    const auto write = [&](const AppliedJob& job) {
      if (job.name == unwritable) return WriteResult{WriteResult::Is::refused};
      written[job.applied ? job.ns : "deleted " + job.ns].push_back(now);
      if (job.applied) in_flight[job.ns] = job.applied->view.path.back().lines.at(0).in_flight;
      return WriteResult();
    };
    return publish(reports.applied_quotas(), time, write, meanwhile);
  }

  int publish_statuses(Duration time, const std::function<void()>& meanwhile = {}) {
    const auto write = [&](const StatusJob& job) {
      written[job.quota().name].push_back(now);
      in_flight[job.quota().name] = job.view.lines.at(0).in_flight;
      return WriteResult();
    };
    return publish(reports.statuses(), time, write, meanwhile);
  }
};

TEST_CASE("AppliedQuotas are first written at twenty a second, and then left alone") {
  TeamLeader leader(300, "1000");
  CHECK(leader.publish_applied(10s) == 200);
  CHECK(leader.publish_applied(10s) == 100);
  CHECK(leader.written.size() == 300);
  CHECK(leader.publish_applied(10s) == 0);
}

TEST_CASE("while members write, AppliedQuotas take six writes a second, and each writer's is fresh within five") {
  TeamLeader leader(300, "1000");
  leader.publish_applied(20s);
  leader.written.clear();
  const auto one_writes = [&] { leader.add_pod(fmt::format("ns-{}", leader.pods % 20)); };
  CHECK(leader.publish_applied(30s, one_writes) <= 6 * 30 + 1);
  for (int number = 0; number < 20; ++number) {
    const std::vector<Instant>& times = leader.written[fmt::format("ns-{}", number)];
    REQUIRE(times.size() >= 5);
    for (std::size_t index = 1; index < times.size(); ++index)
      CHECK((times[index] - times[index - 1] >= 4s && times[index] - times[index - 1] <= 5s));
  }
}

TEST_CASE("an idle member is rewritten when its room moves by a twentieth, or to zero, or after ten minutes") {
  TeamLeader leader(2, "100");
  leader.publish_applied(5s);
  const auto idle_writes_after = [&](const std::string& cpu) {
    leader.written.clear();
    leader.add_pod("ns-0", cpu);
    leader.publish_applied(5s);
    CHECK(leader.written["ns-0"].size() == 1);
    return leader.written["ns-1"].size();
  };
  CHECK(idle_writes_after("4") == 0);
  CHECK(idle_writes_after("1") == 1);
  CHECK(idle_writes_after("1") == 0);
  leader.judge.advance_to(WallTime() + 10min);
  CHECK(leader.publish_applied(5s) == 1);
  CHECK(idle_writes_after("93") == 1);
  CHECK(idle_writes_after("1") == 1);
}

TEST_CASE("an idle member hears when the end of a raise comes near") {
  TeamLeader leader(1, "1", "'raises':[{'by':{'requests.cpu':9},'until':'1970-01-05T00:00:00Z'}],");
  leader.add_pod("ns-0", "2");
  leader.publish_applied(5s);
  CHECK_FALSE(leader.reports.events().next(leader.now));
  leader.judge.advance_to(WallTime() + 24h);
  CHECK(leader.publish_applied(10s) == 1);
  const auto event = leader.reports.events().next(leader.now);
  REQUIRE(event);
  CHECK((event->ns == "ns-0" && event->reason == "RaiseEnding"));
}

TEST_CASE("hours are reported again as time passes, with no write at all") {
  TeamLeader budgeted(1, "10", "'hours':{'hard':{'requests.cpu':'100'}},");
  TeamLeader plain(2, "10");
  plain.add_pod("ns-0");
  for (TeamLeader* leader : {&budgeted, &plain}) {
    leader->publish_applied(5s);
    leader->publish_statuses(5s);
    leader->judge.advance_to(WallTime() + 10min);
  }
  CHECK(budgeted.publish_statuses(15s) == 1);
  CHECK(budgeted.publish_applied(5s) == 1);
  CHECK(plain.publish_statuses(15s) == 0);
  CHECK(plain.publish_applied(5s) == 0);

  plain.judge.advance_to(WallTime() + 6h);
  CHECK(plain.publish_applied(5s) == 1);
  CHECK(plain.written["ns-0"].size() == 2);
}

TEST_CASE("an AppliedQuota is deleted once when its namespace leaves") {
  TeamLeader leader(2, "100");
  leader.publish_applied(5s);
  leader.judge.state.put(sample::team_namespace("ns-1", ""));
  leader.publish_applied(20s);
  CHECK(leader.written["deleted ns-1"].size() == 1);
  CHECK(leader.written["deleted ns-0"].empty());
}

TEST_CASE("AppliedQuotas that cannot be written hold up no other team's") {
  TeamLeader leader(100, "1000");
  leader.unwritable = "team";
  leader.add_shop();
  const auto one_writes = [&] { leader.add_pod(fmt::format("ns-{}", leader.pods % 100), "1m"); };
  leader.publish_applied(10s, one_writes);
  leader.written.clear();
  leader.add_pod("shop-web");
  leader.publish_applied(1500ms, one_writes);
  CHECK(leader.written["shop-web"].size() == 1);
  CHECK(leader.written["shop-idle"].size() == 1);

  leader.unwritable.clear();
  leader.publish_applied(40s);
  CHECK(leader.written.size() == 102);
}

TEST_CASE("the statuses of one lead's shares hold up neither another team's, nor their own ClusterQuota's") {
  TeamLeader leader(1, "100", "'sharesFrom':'ns-0',");
  leader.add_shop();
  leader.judge.load({}, [&] {
    for (int number = 0; number < 200; ++number)
      leader.judge.state.put(sample::object(
          Quota::share_resource_name,
          fmt::format(
              "{{'metadata':{{'name':'s{}','namespace':'ns-0'}},'spec':{{'parent':{{'kind':'ClusterQuota','name':"
              "'team'}},'namespaceSelector':{{'matchLabels':{{'no':'one'}}}},'hard':{{'requests.cpu':1}}}}}}",
              number)));
  });
  CHECK(leader.publish_statuses(3s) == 30);
  leader.written.clear();
  leader.add_pod("shop-web");
  leader.add_pod("ns-0");
  CHECK(leader.publish_statuses(500ms) == 5);
  CHECK(leader.written["shop"].size() == 1);
  CHECK(leader.written["team"].size() == 1);
}

TEST_CASE("room that stays held is reported, and so is its end, but not the room of an ordinary create") {
  const bool of_statuses = GENERATE(true, false);
  const std::string watched = of_statuses ? "team" : "ns-1";
  TeamLeader leader(2, "1000");
  const auto publish = [&](Duration time) {
    leader.written.clear();
    return of_statuses ? leader.publish_statuses(time) : leader.publish_applied(time);
  };
  publish(5s);

  const ObjectPtr stored = sample::pod({"stored", "1", "ns-0"});
  leader.judge.ledger.reserve({stored, 0, leader.now});
  CHECK(publish(1s) == 0);
  leader.judge.state.put(stored);
  CHECK(publish(6s) == 1);

  leader.judge.ledger.reserve({sample::pod({"lost", "3", "ns-0"}), 0, leader.now});
  publish(30s);
  CHECK(leader.written[watched].size() == 1);
  CHECK(leader.in_flight[watched].to_string() == "3");
  leader.judge.ledger.drop_reservations();
  publish(2s);
  CHECK(leader.written[watched].size() == 1);
  CHECK(leader.in_flight[watched].is_zero());
}

TEST_CASE("a flood of refusals gives a burst of Events and then one a second, and drowns no one else's") {
  EventQueue queue("home");
  std::map<std::string, int> landed;
  int number = 0;
  for (Instant now = start; now < start + 60s; now += 10ms) {
    ++number;
    queue.add_refusal(refusal_of(fmt::format("noisy-{}", number % 100), number, Mode::enforce), "team", now);
    if (now == start + 55s) {
      queue.add_refusal(refusal_of("quiet", 0, Mode::enforce), "shop", now);
      queue.add_copy({"AppliedQuota", "idle", "shop"}, {"NearlyFull", "pods", "full"}, "shop", now);
    }
    while (const auto event = queue.next(now)) {
      ++landed[event->ns.substr(0, event->ns.find('-'))];
      queue.on_done(*event, {}, now);
    }
  }
  CHECK(landed == std::map<std::string, int>{{"idle", 1}, {"quiet", 1}, {"noisy", EventQueue::burst + 59 - 2}});
}

TEST_CASE("an Event lands with the tenant, except in audit mode") {
  EventQueue queue("home");
  for (const auto& [mode, ns] : {std::pair(Mode::enforce, "a"), {Mode::warn, "a"}, {Mode::audit, "home"}}) {
    queue.add_refusal(refusal_of("a", 0, mode), "team", start);
    const auto event = queue.next(start);
    REQUIRE(event);
    CHECK(event->ns == ns);
    queue.on_done(*event, {}, start);
  }
}

TEST_CASE("under a flood, a status is written once a second, and its summary stays bounded and fair") {
  TeamLeader leader(2, "100");
  StatusQueue& statuses = leader.reports.statuses();
  statuses.add_refusal(refusal_of("ns-1", 0, Mode::audit));
  std::vector<WouldRefuse> summary;
  int writes = 0;
  int number = 0;
  for (Instant now = start; now < start + 10s; now += 20ms) {
    statuses.add_refusal(refusal_of("ns-0", ++number, Mode::audit));
    auto job = statuses.next({}, now);
    if (!job) continue;
    REQUIRE(job->patch());
    statuses.on_done(*job, {}, now);
    summary = job->facts.would_refuse;
    ++writes;
  }
  CHECK(writes == 10);
  REQUIRE(summary.size() == max_would_refuse);
  CHECK(summary.back().ns == "ns-1");
}

}  // namespace allot::reporting_test
