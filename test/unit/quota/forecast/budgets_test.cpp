#include "quota/forecast/cluster.h"
#include "quota/forecast/tightening.h"

// Forecasts under a ClusterQuota's reserve, groups, caps by label and units.
namespace allot::forecast_tests::budgets {

Text team(const Text& hard, const Text& more = "") {
  return object("v1", "Namespace", "web", "") +
         object("allot.dev/v1alpha1", "ClusterQuota", "team",
                "spec: {namespaceSelector: {}, hard: {" + hard + "}, " + more + "}");
}
Text reserving(const Text& hard, const Text& reserve) {
  return team("requests.cpu: " + hard, "reserve: {amounts: {requests.cpu: " + reserve + "}}");
}
Text marked(const Text& kind, const Text& name, const Text& spec, const Text& marks, const Text& pods = app("1")) {
  return object(kind == "Job" ? "batch/v1" : "apps/v1", kind, name + ", uid: " + name,
                "spec: {template: {metadata: {" + marks + "}, spec: {" + pods + "}}, " + spec + "}");
}
Text group_of(int size) { return fmt::format("annotations: {{allot.dev/group-size: '{}'}}", size); }
Text of_user(const Text& user) { return "labels: {user: " + user + "}"; }
Text argo(const Text& spec, const Text& pods, const Text& name = "api, uid: api") {
  return object("argoproj.io/v1alpha1", "Rollout", name, "spec: {template: {spec: {" + pods + "}}, " + spec + "}");
}

// Applies the manifests in order, and gives the forecast of each once all are applied, as `check` does.
Text bundle(const Text& state, const std::vector<Text>& manifests) {
  Cluster cluster(state);
  Forecaster forecaster(cluster.facts);
  std::vector<Forecast> forecasts;
  for (const Text& manifest : manifests) {
    const Workload applied = workload_of(manifest);
    forecaster.assume(cluster.state, applied, forecasts.emplace_back(forecaster.forecast(applied)));
  }
  std::vector<Text> fits;
  for (Forecast& forecast : forecasts) {
    forecaster.reassess(forecast);
    fits.push_back(fmt::format("{}/{}", forecast.fit, forecast.replicas));
  }
  return join(fits, " ");
}

TEST_CASE("only a pod that replaces another is forecast to take from the reserve") {
  const Text next = app("500m", "app:2");
  const Text why = " (1 is its reserve, for pods that replace others)";
  check_forecasts({
      {"growth stops before it", reserving("2", "1"), deployment(3),
       "2/3 none E 2 of 3 replicas fit: each needs requests.cpu=500m, and ClusterQuota team has 1 of 2 free" + why +
           ". Raise team to 2500m."},
      {"a surge pod takes it", reserving("2", "1") + running(2), deployment(2, next), "2/2 completes"},
      {"the next rollout will", reserving("2", "1"), deployment(2), "2/2 none"},
      {"without one, it is advised", team("requests.cpu: 1") + running(2), deployment(2, next),
       "2/2 stuck E rollout cannot start: it needs requests.cpu=500m more, and ClusterQuota team has 0 of 1 free. Set "
       "maxUnavailable: 1 or raise team to 1500m. A reserve of requests.cpu=500m would keep that room for rollouts."},
  });
  const auto rollout = [](const Text& state, const Text& manifest) { return Cluster(state).apply(manifest).rollout; };
  using enum Forecast::Rollout;
  CHECK(rollout(reserving("1400m", "400m") + running(2), deployment(2, next)) == stuck);
  // A larger pod needs room for its growth outside the reserve, beside the pod that it replaces.
  CHECK(rollout(reserving("2200m", "1") + running(2), deployment(2, app("600m"))) == completes);
  CHECK(rollout(reserving("2199m", "1") + running(2), deployment(2, app("600m"))) == stuck);

  const Text blue_green = "replicas: 2, strategy: {blueGreen: {}}";
  const Text blue =
      argo(blue_green, app()) + pods_of("ReplicaSet", "set", 2) +
      workload("ReplicaSet", "", app(),
               "api-1, uid: set, ownerReferences: [{apiVersion: argoproj.io/v1alpha1, kind: Rollout, uid: api, "
               "controller: true}]");
  CHECK(rollout(reserving("2", "1") + blue, argo(blue_green, next)) == completes);
  CHECK(rollout(reserving("1900m", "900m") + blue, argo(blue_green, next)) == stuck);

  const Text takeover = object("argoproj.io/v1alpha1", "Rollout", "front",
                               "spec: {replicas: 2, workloadRef: {apiVersion: apps/v1, kind: Deployment, name: api, "
                               "scaleDown: progressively}}");
  CHECK(rollout(reserving("2", "1") + running(2), takeover) == stuck);
  CHECK(rollout(reserving("2500m", "1") + running(2), takeover) == completes);
}

TEST_CASE("the advised raise allows for a reserve that is a percentage") {
  for (const auto& [cpu, replicas, advised] :
       std::vector<std::tuple<Text, int, Text>>{{"1", 10, "12"}, {"1", 18, "20"}, {"500m", 19, "10556m"}}) {
    const Text manifest = deployment(replicas, app(cpu));
    CHECK_THAT(summary(Cluster(reserving("10", "10%")).apply(manifest)),
               Catch::EndsWith("Raise team to " + advised + "."));
    CHECK_FALSE(Cluster(reserving(advised, "10%")).apply(manifest).has_error());
  }
}

TEST_CASE("a group is forecast whole under a ClusterQuota, and pod by pod under a ResourceQuota") {
  const Text job = marked("Job", "train", "parallelism: 4", group_of(4));
  const Text whole =
      "its group of 4 pods starts whole or not at all: each needs requests.cpu=1, and ClusterQuota team "
      "has 3 of 3 free. Raise team to 4.";
  check_forecasts({
      {"it fits", team("requests.cpu: 4"), job, "4/4 none"},
      {"it is too large", team("requests.cpu: 3"), job, "0/4 none E 0 of 4 replicas fit: " + whole},
      {"it is larger than its workload", team("requests.cpu: 3"), marked("Job", "train", "", group_of(4)),
       "0/1 none E 0 of 1 replicas fit: " + whole},
      {"its completions leave fewer", team("requests.cpu: 3"),
       marked("Job", "train", "parallelism: 4, completions: 3", group_of(4)), "3/3 none"},
      {"it is suspended", team("requests.cpu: 3"), marked("Job", "train", "parallelism: 4, suspend: true", group_of(4)),
       "0/0 none W it is suspended, and could never run: " + whole},
      {"a ResourceQuota beside it", team("requests.cpu: 9") + quota("requests.cpu: 3"), job,
       "3/4 none W 3 of 4 replicas fit: each needs requests.cpu=1, and quota q has 3 of 3 free. Pods will wait their "
       "turn. Raise q to 4."},
  });
  CHECK_THAT(Cluster(team("requests.cpu: 3") + strict()).answer(job), Catch::StartsWith("denied: "));
}

TEST_CASE("workloads with one group label bring their pods to one group") {
  const Text marks = group_of(4) + ", labels: {allot.dev/group: run}";
  const std::vector<Text> parts{marked("Job", "leader", "", marks), marked("Job", "workers", "parallelism: 3", marks)};
  CHECK(bundle(team("requests.cpu: 4"), parts) == "1/1 3/3");
  CHECK(bundle(team("requests.cpu: 3"), parts) == "0/1 0/3");
}

TEST_CASE("without the label, a Deployment's new pods are a new group") {
  const Text spec = "replicas: 2";
  const Text next = app("500m", "app:2");
  const Text manifest = marked("Deployment", "api", spec, group_of(2), next);
  check_forecasts({
      {"room for one more pod", team("requests.cpu: 1500m") + running(2), manifest,
       "2/2 stuck E rollout cannot start: its new group of 2 pods starts whole or not at all: each needs "
       "requests.cpu=500m, and ClusterQuota team has 500m of 1500m free. Set maxUnavailable: 1 or raise team to 2."},
      {"room for both groups", team("requests.cpu: 2") + running(2), manifest, "2/2 completes"},
      {"the reserve serves its first pod", reserving("2", "500m") + running(2), manifest, "2/2 completes"},
      {"one old pod may go", team("requests.cpu: 1500m") + running(2),
       marked("Deployment", "api", spec + ", strategy: {rollingUpdate: {maxUnavailable: 1}}", group_of(2), next),
       "2/2 completes"},
  });
}

TEST_CASE("the reserve serves no more of a new group than its first pod") {
  const Text manifest = marked("Deployment", "api", "replicas: 2", group_of(2), app("500m", "app:2"));
  CHECK(Cluster(reserving("2", "1") + running(2)).apply(manifest).rollout == Forecast::Rollout::stuck);
}

TEST_CASE("each value of a label is forecast under its own cap") {
  const Text capped =
      team("requests.cpu: 7", "perLabel: [{pod: user, hard: {requests.cpu: 2}, overrides: {ann: {requests.cpu: 4}}}]");
  const auto pods = [](const Text& name, const Text& user, int replicas) {
    return marked("StatefulSet", name, fmt::format("replicas: {}", replicas), of_user(user));
  };
  check_forecasts({
      {"the cap", capped, pods("a", "bob", 3),
       "2/3 none E 2 of 3 replicas fit: each needs requests.cpu=1, and ClusterQuota team, for user=bob, has 2 of 2 "
       "free. Raise the cap for user=bob of team to 3."},
      {"an override", capped, pods("a", "ann", 4), "4/4 none"},
  });
  CHECK(bundle(capped, {pods("a", "ann", 4), pods("b", "bob", 1), pods("c", "bob", 2), pods("d", "cy", 2)}) ==
        "4/4 1/1 1/2 1/2");
  CHECK(bundle(capped, {pods("a", "bob", 2), pods("b", "ann", 4)}) == "2/2 4/4");
  CHECK(Cluster(capped).apply(deployment(1)).fit == 0);
}

TEST_CASE("no workload adopts the pods that a forecast assumed") {
  const auto set = [](const Text& name) {
    return marked("ReplicaSet", name, "replicas: 2, selector: {matchLabels: {user: ann}}", of_user("ann"));
  };
  CHECK(bundle(team("requests.cpu: 3"), {set("a"), set("b")}) == "2/2 1/2");
}

TEST_CASE("a team's defaults count for the workloads that come under it") {
  const Text unsized = object("v1", "Namespace", "web", "") + deployment(1, "containers: [{name: app}]");
  for (const Text& limits : {Text(), Text("limits: [{type: Container, defaultRequest: {cpu: 1}}]")}) {
    const Text written = object("allot.dev/v1alpha1", "ClusterQuota", "team",
                                "spec: {namespaceSelector: {}, hard: {requests.cpu: 4}, " + limits + "}");
    Cluster outside(unsized);
    CHECK((outside.answer(written).find("must specify") != Text::npos) == limits.empty());
    const Cluster inside(unsized + written);
    const Findings of_a_move = forecasting::stranded_workloads(outside.facts, "web", inside.facts.views("web"));
    CHECK(of_a_move.size() == (limits.empty() ? 1U : 0U));
  }
}

TEST_CASE("a unit is forecast like any other key") {
  const Text units =
      "units: {credits: [{key: requests.cpu, weight: 4}, {key: requests.storage, per: 10Gi, weight: 1}]}";
  CHECK(bundle(team("unit.allot.dev/credits: 8", units), {deployment(5)}) == "4/5");
  CHECK(bundle(team("unit.allot.dev/credits: 8", units), {stateful(3)}) == "2/3");
  const Text reserved = team("unit.allot.dev/credits: 6", units + ", reserve: {amounts: {unit.allot.dev/credits: 2}}");
  CHECK(summary(Cluster(reserved + running(2)).apply(deployment(2, app("500m", "app:2")))) == "2/2 completes");
}

}  // namespace allot::forecast_tests::budgets
