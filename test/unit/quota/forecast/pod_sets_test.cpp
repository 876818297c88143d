#include <random>

#include "quota/forecast/cluster.h"

// A DaemonSet's pods are charged to the pools of their own nodes.
namespace allot::forecast_tests::pod_sets {

// Two nodes in the pool `fast`, one in `slow` and two in none.
Text pools(const Text& hard) {
  return object("v1", "Namespace", "web", "") + node("a, labels: {gpu: fast}") + node("b") +
         node("c, labels: {gpu: slow}") + node("d, labels: {gpu: fast}") + node("e") +
         object("allot.dev/v1alpha1", "ClusterQuota", "team",
                "spec: {namespaceSelector: {}, pools: {fast: {nodeSelector: {matchLabels: {gpu: fast}}}, slow: "
                "{nodeSelector: {matchLabels: {gpu: slow}}}}, hard: {" +
                    hard + "}}");
}
Text limits(int fast, int slow = 1) {
  return pools(fmt::format("fast.pool.allot.dev/pods: {}, slow.pool.allot.dev/pods: {}", fast, slow));
}
Text daemons(const Text& pods = app(), const Text& spec = "") { return workload("DaemonSet", spec, pods); }
Text running_on(const Text& nodes) {
  Text yaml = daemons();
  for (const char name : nodes)
    yaml += object("v1", "Pod", fmt::format("api-{}{}", name, owned_by("DaemonSet", "api")),
                   fmt::format("spec: {{nodeName: {}, {}}}", name, app()));
  return yaml;
}
Text way_out() {
  return " To keep the pod out of pool fast, give it a nodeSelector or a required node affinity that means gpu NotIn "
         "(fast).";
}

TEST_CASE("a DaemonSet needs of a pool only what its nodes there take", "[forecast]") {
  const Text one_short =
      "4/5 none E 4 of 5 replicas fit: each on pool fast needs fast.pool.allot.dev/pods=1, and ClusterQuota team has 1 "
      "of 1 free";
  check_forecasts({
      {"just enough", limits(2), daemons(), "5/5 none"},
      {"a full pool holds up no other node", limits(1), daemons(), one_short + ". Raise team to 2." + way_out()},
      {"as it runs", limits(2) + running_on("abcde"), daemons(), "5/5 none"},
      {"the node without a pod is in no pool", limits(2) + running_on("abcd"), daemons(), "5/5 none"},
      {"it is in the full one", limits(1) + running_on("abce"), daemons(),
       one_short + ", counting what it holds now. Raise team to 2." + way_out()},
      {"a selector", limits(0), daemons(app() + ", nodeSelector: {gpu: slow}"), "1/1 none"},
      {"being deleted", limits(1), workload("DaemonSet", "", app(), "api, deletionTimestamp: '2026-01-01T00:00:00Z'"),
       "0/0 none"},
  });
  CHECK(Cluster(limits(2) + strict()).answer(daemons()).empty());
  CHECK(Cluster(limits(1) + strict()).answer(daemons()).starts_with("denied: "));
}

TEST_CASE("a DaemonSet's rollout is forecast pool by pool", "[forecast]") {
  const Text next = app("500m", "app:2");
  const Text surge = "updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}";
  const auto cpu = [](const Text& hard) { return pools("fast.pool.allot.dev/requests.cpu: " + hard); };
  check_forecasts({
      {"in place", limits(2) + running_on("abcde"), daemons(next), "5/5 completes"},
      {"before it has pods", limits(2) + daemons(), daemons(next), "5/5 completes"},
      {"with room to surge", limits(3, 2) + running_on("abcde"), daemons(next, surge), "5/5 completes"},
      {"to larger pods", cpu("2") + running_on("abcde"), daemons(app("1")), "5/5 completes"},
      {"off a pool", limits(2) + running_on("abcde"), daemons(next + ", nodeSelector: {gpu: slow}"), "1/1 completes"},
  });
  const Forecast surging = Cluster(limits(2, 2) + running_on("abcde")).apply(daemons(next, surge));
  CHECK(surging.rollout == Forecast::Rollout::stuck);
  CHECK_THAT(summary(surging), Catch::Contains("Set maxSurge: 0 and maxUnavailable: 1 or raise team to 3."));
  CHECK_THAT(summary(Cluster(cpu("1500m") + running_on("abcde")).apply(daemons(app("1")))),
             Catch::StartsWith("4/5 stuck") && Catch::Contains("Raise team to 2."));
}

TEST_CASE("a DaemonSet fails only where a count of its nodes says so", "[forecast]") {
  std::seed_seq seed{19};
  std::mt19937 random(seed);
  const auto up_to = [&](int most) { return std::uniform_int_distribution(0, most)(random); };
  for (int round = 0; round < 300; ++round) {
    const int fast = 1 + up_to(2);
    const int slow = up_to(2);
    Text running;
    for (const char name : Text("abcde"))
      if (up_to(2) > 0) running += name;
    const bool changes = up_to(1) == 1;
    const Text strategy = fmt::format("updateStrategy: {{rollingUpdate: {{maxUnavailable: {}}}}}", 1 + up_to(3));
    const Forecast forecast = Cluster(limits(fast, slow) + running_on(running))
                                  .apply(daemons(app("500m", changes ? "app:2" : "app:1"), strategy));
    // Pods that run already stay, even over the limit, until their template changes.
    const auto has_room = [&](const Text& nodes, int hard) {
      const auto runs = [&](char name) { return running.find(name) != Text::npos; };
      return std::ssize(nodes) <= hard || (!changes && std::all_of(nodes.begin(), nodes.end(), runs));
    };
    CAPTURE(fast, slow, running, changes, strategy, summary(forecast));
    CHECK(forecast.has_error() == !(has_room("ad", fast) && has_room("c", slow)));
  }
}

TEST_CASE("past 64 mixes of pools, a DaemonSet's pods are charged to them all", "[forecast]") {
  const auto fit_on = [](int nodes) {
    Text yaml = object("v1", "Namespace", "web", "");
    for (int number = 0; number < nodes; ++number) {
      Text labels;
      for (int bit = 0; bit < 7; ++bit) labels += fmt::format("p{}: '{}', ", bit, (number >> bit) & 1);
      yaml += node(fmt::format("n{}, labels: {{{}}}", number, labels));
    }
    Text selectors;
    for (int bit = 0; bit < 7; ++bit)
      selectors += fmt::format("p{0}: {{nodeSelector: {{matchLabels: {{p{0}: '1'}}}}}}, ", bit);
    yaml += object("allot.dev/v1alpha1", "ClusterQuota", "team",
                   "spec: {namespaceSelector: {}, pools: {" + selectors + "}, hard: {p0.pool.allot.dev/pods: 32}}");
    return Cluster(yaml).apply(daemons()).fit;
  };
  CHECK(fit_on(64) == 64);
  CHECK(fit_on(65) == 32);
}

TEST_CASE("a DaemonSet that was just applied holds its part of each pool", "[forecast]") {
  Cluster cluster(limits(9, 9));
  cluster.apply(daemons());
  CHECK(cluster.used() == "2 1");
  CHECK(summary(cluster.apply(daemons(app("500m", "app:2")))) == "5/5 completes");
  CHECK(cluster.used() == "2 1");
}

}  // namespace allot::forecast_tests::pod_sets
