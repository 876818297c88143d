#include "leader.h"

namespace allot::reporting_test {

using Names = std::vector<std::string>;

// Namespaces a and b share a ClusterQuota, which a pod named hog fills. A controller that is woken asks for its pods.
struct FullTeam : Leader {
  struct Shape {
    std::string name;
    std::string ns = "a";
    std::string cpu = "1";
    int replicas = 1;
    std::string resource = "replicasets.apps";
    std::string more_spec;
    std::string status;
    std::string real_cpu = cpu;  // After an injector that allot does not know.
    int group_size = 0;
    int made = 0;
  };
  std::map<std::string, Shape> shapes;
  Names removed;  // The workloads whose condition was.
  int version = 0;

  FullTeam() {
    for (const std::string ns : {"a", "b"}) judge.state.put(member_of("team", ns));
    set_hard("10");
    judge.state.put(sample::pod({"hog", "10", "b"}));
    run(1s);
  }

  void set_hard(const std::string& cpu, const std::string& more_spec = "") {
    judge.state.put(cluster_quota("team", more_spec + "'hard':{'requests.cpu':'" + cpu + "'}"));
  }

  void add(const Shape& shape) {
    shapes[shape.name] = shape;
    judge.state.put(sample::object(
        shape.resource,
        fmt::format("{{'metadata':{{'name':'{0}','namespace':'{1}','uid':'{0}','resourceVersion':'{2}'}},'spec':{{{3}"
                    "'replicas':{4},'parallelism':{4},'template':{{'metadata':{{{7}}},'spec':{{'containers':[{{'name':'"
                    "c','resources':"
                    "{{'requests':{{'cpu':'{5}'}}}}}}]}}}}}},'status':{{{6}}}}}",
                    shape.name, shape.ns, ++version, shape.more_spec, shape.replicas, shape.cpu, shape.status,
                    shape.group_size == 0
                        ? ""
                        : fmt::format("'annotations':{{'allot.dev/group-size':'{}'}}", shape.group_size))));
  }

  // `is_seen` says whether the reviews reach this replica.
  void ask_for_pods(const std::string& name, bool is_seen = false) {
    for (Shape& shape = shapes.at(name); shape.made < shape.replicas; ++shape.made) {
      const std::string pod_name = fmt::format("{}-{}", name, shape.made);
      Review review = sample::create({pod_name, shape.real_cpu, shape.ns, pod_name, 0, name});
      review.workload = "ReplicaSet/" + name;
      const Verdict verdict = judge.judge(review, {.now = now});
      if (is_seen) reports.on_verdict(review, verdict, {});
      if (!verdict.allowed()) return;
      judge.store(review);
    }
  }

  // Returns those that were woken, in order. Their controllers take `delay` to answer.
  Names run(Duration time, Duration delay = 100ms) {
    Names woken;
    std::multimap<Instant, std::string> answers;
    const auto write = [&](const WakeJob& job) {
      const bool wakes = job.does == WakeJob::Does::wake;
      (wakes ? woken : removed).push_back(job.workload->name);
      if (wakes) answers.emplace(now + delay, job.workload->name);
      return WriteResult();
    };
    publish(reports.wakes(), time, write, [&] {
      for (; !answers.empty() && answers.begin()->first <= now; answers.erase(answers.begin()))
        ask_for_pods(answers.begin()->second);
      if (auto job = reports.wakes().next_to_model(now)) {
        job->run();
        reports.wakes().on_modelled(std::move(*job));
      }
    });
    return woken;
  }
};

TEST_CASE("each of the four kinds is woken once, when a pod in another namespace ends") {
  FullTeam team;
  team.add({.name = "set"});
  team.add({.name = "stateful", .resource = "statefulsets.apps"});
  team.add({.name = "daemons", .resource = "daemonsets.apps", .status = "'desiredNumberScheduled':1"});
  team.add({.name = "job", .resource = "jobs.batch"});
  team.add({.name = "suspended", .resource = "jobs.batch", .more_spec = "'suspend':true,"});
  team.add({.name = "too-large", .cpu = "11"});
  CHECK(team.run(90s).empty());

  team.judge.state.erase("pods", "b", "hog");
  CHECK(team.run(1s) == Names{"set", "stateful", "daemons", "job"});
  CHECK(team.run(60s).empty());
  CHECK(team.reports.wakes().woken().at("Job") == 1);
}

TEST_CASE("of a thousand blocked workloads, room for one wakes only the one that has waited longest") {
  FullTeam team;
  team.add({.name = "the-first", .ns = "b"});
  team.run(1s);
  for (int number = 0; number < 999; ++number) team.add({.name = fmt::format("set-{}", number)});
  CHECK(team.run(2s).empty());
  team.set_hard("11");
  CHECK(team.run(3s, 1s) == Names{"the-first"});
  team.set_hard("13");
  CHECK(team.run(3s, 1s) == Names{"set-0", "set-1"});
}

TEST_CASE("a workload that lacks many pods is promised the room for them") {
  FullTeam team;
  team.add({.name = "many", .replicas = 5});
  team.add({.name = "one"});
  team.run(2s);
  team.set_hard("13");
  CHECK(team.run(5s, 1s) == Names{"many"});
  team.set_hard("14");
  CHECK(team.run(5s, 1s) == Names{"one"});
}

TEST_CASE("a group is woken when all of it fits, and of two only one") {
  FullTeam team;
  for (const std::string name : {"first", "second"})
    team.add({.name = name, .replicas = 8, .resource = "jobs.batch", .group_size = 8});
  team.set_hard("17");
  CHECK(team.run(5s).empty());
  team.set_hard("20");
  CHECK(team.run(5s, 1s) == Names{"first"});
}

TEST_CASE("room in the reserve wakes a workload that replaces a pod, and none that grows") {
  FullTeam team;
  const std::string reserve = "'reserve':{'amounts':{'requests.cpu':'2'}},";
  team.set_hard("11", reserve);
  team.add({.name = "grows"});
  team.add({.name = "replaces"});
  const auto leaving = std::make_shared<Pod>(*as<Pod>(sample::pod({"replaces-old", "1", "a", "old", 0, "replaces"})));
  leaving->deleting = true;
  team.judge.state.put(leaving);
  CHECK(team.run(5s).empty());
  team.set_hard("13", reserve);
  CHECK(team.run(2s, 1h) == Names{"replaces"});
}

TEST_CASE("wakes keep to their rate, and each namespace has its share") {
  FullTeam team;
  for (int number = 0; number < 100; ++number) team.add({.name = fmt::format("set-{}", number)});
  team.add({.name = "last", .ns = "b"});
  team.run(3s);
  team.set_hard("1000");
  const Names woken = team.run(1s, 0s);
  CHECK(woken.size() >= 20);
  CHECK(woken.size() <= WakeQueue::burst + 20);
  CHECK(std::count(woken.begin(), woken.end(), "last") == 1);
}

TEST_CASE("a workload that was not refused for room is left alone, but for one wake after a takeover") {
  FullTeam team;
  team.set_hard("20");
  team.add({.name = "set"});
  CHECK(team.run(10s).empty());
  team.term = 2;
  CHECK(team.run(60s, 1h) == Names{"set"});
  team.set_hard("30");
  CHECK(team.run(60s, 1h).empty());
}

TEST_CASE("the pod that was refused counts, and not its template") {
  FullTeam team;
  team.add({.name = "set", .real_cpu = "2"});
  team.ask_for_pods("set", true);
  team.set_hard("11");
  CHECK(team.run(10s).empty());
  team.set_hard("12");
  CHECK(team.run(1s) == Names{"set"});
}

TEST_CASE("after a wake that brought no pod, the next waits for more room") {
  FullTeam team;
  team.add({.name = "set", .real_cpu = "2"});
  team.run(2s);
  team.set_hard("11");
  CHECK(team.run(60s) == Names{"set"});
  team.set_hard("12");
  CHECK(team.run(1s) == Names{"set"});
  CHECK(team.shapes["set"].made == 1);
}

TEST_CASE("a ResourceQuota counts though the API server enforces it, and a quota in warn mode does not") {
  FullTeam team;
  team.judge.settings.quota.enforce_resource_quota = false;
  team.judge.state.put(member_of("team", "a", ",'allot.dev/mode':'warn'"));
  team.judge.state.put(sample::quota("'pods':'0'"));
  team.add({.name = "set"});
  CHECK(team.run(5s).empty());
  team.judge.state.erase(Quota::resource_name, "a", "q");
  CHECK(team.run(1s) == Names{"set"});
}

TEST_CASE("a StatefulSet is woken when the claim of its next pod fits") {
  FullTeam team;
  team.set_hard("20");
  team.judge.state.put(sample::quota("'requests.storage':'1Gi'"));
  team.add({.name = "db",
            .resource = "statefulsets.apps",
            .more_spec = "'volumeClaimTemplates':[{'metadata':{'name':'data'},'spec':{'resources':{'requests':"
                         "{'storage':'2Gi'}}}}],"});
  CHECK(team.run(5s).empty());
  team.judge.state.put(sample::quota("'requests.storage':'2Gi'"));
  CHECK(team.run(1s) == Names{"db"});
}

TEST_CASE("the condition is removed after a while, also one that another leader left") {
  FullTeam team;
  team.term = GENERATE(0, 1);
  team.run(1s);
  team.add({.name = "set", .replicas = 0, .status = "'conditions':[{'type':'allot.dev/RoomFreed'}]"});
  team.term = 2;
  team.run(2s);
  CHECK(team.removed.empty());
  team.run(10s);
  CHECK(team.removed == Names{"set"});
}

}  // namespace allot::reporting_test
