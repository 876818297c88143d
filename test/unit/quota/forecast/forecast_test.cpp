#include <numeric>
#include <random>

#include "admission/json/parser.h"
#include "admission/kinds/workloads/scale.h"
#include "quota/forecast/cluster.h"
#include "quota/forecast/handler.h"
#include "quota/forecast/rollout/pod_changes.h"

namespace allot::forecast_tests {

using namespace forecasting;

TEST_CASE("a forecast says how many replicas fit", "[forecast]") {
  check_forecasts({
      {"no policy", "", deployment(5), "5/5 none"},
      {"the last one fits", quota("requests.cpu: 2500m"), deployment(5), "5/5 none"},
      {"others hold some", quota("requests.cpu: 4") + pod("other", "2500m"), deployment(5),
       "3/5 none E 3 of 5 replicas fit: each needs requests.cpu=500m, and quota q has 1500m of 4 free. Raise q to 5."},
      {"every key that must rise is named", quota("requests.cpu: 2, pods: 2"), deployment(5),
       "2/5 none E 2 of 5 replicas fit: each needs pods=1, and quota q has 2 of 2 free. Raise q to 5 (also "
       "requests.cpu to "
       "2500m)."},
      {"a ClusterQuota counts other namespaces", shared_quota("pods: 3") + pod("other, namespace: far") + strict(),
       deployment(3),
       "2/3 none E 2 of 3 replicas fit: each needs pods=1, and ClusterQuota team has 2 of 3 free. Raise team to 4."},
      {"a quota for another scope", quota("pods: 0", "scopes: [BestEffort]"), deployment(5), "5/5 none"},
      {"its own pods count once", quota("pods: 4") + running(3), deployment(3), "3/3 none"},
      {"also when it grows", quota("pods: 4") + running(3), deployment(5),
       "4/5 none E 4 of 5 replicas fit: each needs pods=1, and quota q has 4 of 4 free, counting what it holds now. "
       "Raise q to 5."},
      {"a manifest without replicas keeps the stored number", running(3), workload("Deployment", ""), "3/3 none"},
      {"the number costs no time", quota("pods: 7"), deployment(2'000'000'000),
       "7/2000000000 none E 7 of 2000000000 replicas fit: each needs pods=1, and quota q has 7 of 7 free. Raise q to "
       "2G."},
      {"a Deployment needs its ReplicaSet", quota("count/replicasets.apps: 0"), deployment(1),
       "0/1 none E 0 of 1 replicas fit: its new ReplicaSet needs count/replicasets.apps=1, and quota q has 0 of 0 "
       "free. Raise q to 1."},
      {"a paused Deployment starts nothing", quota("pods: 0"), deployment(1, app(), "paused: true"), "0/0 none"},
      {"a Deployment's ReplicaSet is not counted again", quota("pods: 0"),
       workload("ReplicaSet", "", app(), "set" + owned_by("Deployment", "api")), "0/0 none"},
  });
}

TEST_CASE("a forecast says why no pod can be admitted", "[forecast]") {
  const Text disks = app() +
                     ", volumes: [{name: a, awsElasticBlockStore: {volumeID: a}}, "
                     "{name: b, awsElasticBlockStore: {volumeID: b}}]";
  const auto slots = [](const Text& name, const Text& count) {
    return node(name) + object("storage.k8s.io/v1", "CSINode", name,
                               "spec: {drivers: [{name: ebs.csi.aws.com, allocatable: {count: " + count + "}}]}");
  };
  check_forecasts({
      {"a container's bound", range("type: Container, min: {cpu: 1}, default: {cpu: 2}"), deployment(2),
       "0/2 none E 0 of 2 replicas fit: container app breaks LimitRange sizes: minimum cpu usage per Container is 1, "
       "but request is 500m. Change its resources or the LimitRange."},
      {"a pod's bound", range("type: Pod, min: {cpu: 1}"), deployment(2),
       "0/2 none E 0 of 2 replicas fit: the pod breaks LimitRange sizes: minimum cpu usage per Pod is 1, but request "
       "is 500m. Change its resources or the LimitRange."},
      {"a default limit below the request", range("type: Container, default: {cpu: 200m}"), deployment(2),
       "0/2 none E 0 of 2 replicas fit: container app requests cpu=500m, above the default limit of 200m that "
       "LimitRange sizes gives it. Set limits.cpu."},
      {"must specify", quota("limits.memory: 1Gi"), deployment(2),
       "0/2 none E 0 of 2 replicas fit: under quota q, a pod must specify limits.memory for: app. Set that, or give "
       "it a default in a LimitRange."},
      {"a default specifies", quota("limits.memory: 1Gi") + range("type: Container, default: {memory: 1Mi}"),
       deployment(2), "2/2 none"},
      {"one pod over hard", quota("requests.cpu: 400m"), deployment(2),
       "0/2 none E 0 of 2 replicas fit: each needs requests.cpu=500m, more than the 400m that quota q allows in all. "
       "Raise q to 1."},
      {"too many volumes for any node", slots("a", "0") + slots("b", "1"), deployment(1, disks),
       "0/1 none E 0 of 1 replicas fit: the pod would exceed max volume count on every node: it needs 2 "
       "ebs.csi.aws.com volumes, and a node takes at most 1. Use fewer volumes."},
      {"one node is enough", slots("a", "1") + slots("b", "2"), deployment(1, disks), "1/1 none"},
  });
}

TEST_CASE("Jobs and DaemonSets want as many pods as their controllers make", "[forecast]") {
  const Text nodes = node("a, labels: {disk: ssd, cores: '8'}") + node("b, labels: {cores: '2'}") +
                     node("c", "taints: [{key: gpu, effect: NoSchedule}]") +
                     node("d", "taints: [{key: node.kubernetes.io/unschedulable, effect: NoSchedule}]");
  const auto daemons = [](const Text& more) { return workload("DaemonSet", "", app() + ", " + more); };
  const auto affinity = [](const Text& terms) {
    return "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [" + terms +
           "]}}}";
  };
  check_forecasts({
      {"completions cap parallelism", "", workload("Job", "parallelism: 5, completions: 2"), "2/2 none"},
      {"what is done is not wanted", workload("Job", "") + "status: {succeeded: 9}\n",
       workload("Job", "parallelism: 5, completions: 10"), "1/1 none"},
      {"suspended", quota("pods: 1") + pod("other"), workload("Job", "suspend: true"), "0/0 none"},
      {"suspended, and too large ever to run", quota("pods: 0"), workload("Job", "suspend: true"),
       "0/0 none W it is suspended, and could never run: each needs pods=1, more than the 0 that quota q allows in "
       "all. Raise q to 1."},
      {"waiting is a warning", quota("pods: 1"), workload("Job", "parallelism: 2"),
       "1/2 none W 1 of 2 replicas fit: each needs pods=1, and quota q has 1 of 1 free. Pods will wait their turn. "
       "Raise q to 2."},
      {"waiting for ever is not", quota("pods: 0"),
       object("batch/v1", "CronJob", "api", "spec: {jobTemplate: {spec: {template: {spec: {" + app() + "}}}}}"),
       "0/1 none E 0 of 1 replicas fit: each needs pods=1, more than the 0 that quota q allows in all. Raise q to 1."},
      {"a taint repels daemons, a cordon does not", nodes, daemons(""), "3/3 none"},
      {"tolerations", nodes, daemons("tolerations: [{operator: Exists}]"), "4/4 none"},
      {"selector", nodes, daemons("nodeSelector: {disk: ssd}"), "1/1 none"},
      {"any one term", nodes,
       daemons(affinity("{matchExpressions: [{key: cores, operator: Gt, values: ['2']}]}, "
                        "{matchFields: [{key: metadata.name, operator: In, values: [d]}]}")),
       "2/2 none"},
      {"no nodes", quota("pods: 5"), daemons(""),
       "1/1 none W no Nodes are known, so one pod is assumed. Each node that it runs on adds another."},
  });
}

TEST_CASE("claims count for the ordinals that lack them", "[forecast]") {
  const Text gold = object("storage.k8s.io/v1", "StorageClass",
                           "gold, annotations: {storageclass.kubernetes.io/is-default-class: 'true'}", "");
  const Text small = range("type: PersistentVolumeClaim, max: {storage: 5Gi}");
  check_forecasts({
      {"the default class", gold + quota("gold.storageclass.storage.k8s.io/requests.storage: 29Gi"), stateful(3),
       "2/3 none E 2 of 3 replicas fit: each needs gold.storageclass.storage.k8s.io/requests.storage=10Gi, and quota "
       "q has 29Gi of 29Gi free. Raise q to 30Gi."},
      {"a stored claim is used again", quota("requests.storage: 30Gi") + claim("data-api-1"), stateful(3), "3/3 none"},
      {"ordinals may start late", quota("persistentvolumeclaims: 1") + claim("data-api-7"),
       stateful(1, app(), "ordinals: {start: 7}"), "1/1 none"},
      {"pods start in order", quota("persistentvolumeclaims: 1") + claim("data-api-1"), stateful(2),
       "0/2 none E 0 of 2 replicas fit: each needs persistentvolumeclaims=1, and quota q has 1 of 1 free, counting "
       "what it holds now. Raise q to 2."},
      {"a LimitRange refuses only new claims", small + claim("data-api-0"), stateful(2),
       "1/2 none E 1 of 2 replicas fit: claim data breaks LimitRange sizes: maximum storage usage per "
       "PersistentVolumeClaim is 5Gi, but request is 10Gi. Change its resources or the LimitRange."},
      {"and none if all exist", small + running_stateful(2), stateful(2), "2/2 none"},
      {"ephemeral volumes", quota("requests.storage: 3Gi"),
       deployment(2, app() + ", volumes: [{name: v, ephemeral: {volumeClaimTemplate: {" + storage("2Gi") + "}}}]"),
       "1/2 none E 1 of 2 replicas fit: each needs requests.storage=2Gi, and quota q has 3Gi of 3Gi free. Raise q to "
       "4Gi."},
  });
}

TEST_CASE("a rollout follows its controller's arithmetic", "[forecast]") {
  const Text next = app("500m", "app:2");
  const Text full = quota("requests.cpu: 1500m") + running(3);
  const Text one_down = "strategy: {rollingUpdate: {maxUnavailable: 1}}";
  check_forecasts({
      {"25% of 3 is none", full, deployment(3, next),
       "3/3 stuck E rollout cannot start: it needs requests.cpu=500m more, and quota q has 0 of 1500m free. Set "
       "maxUnavailable: 1 or raise q to 2."},
      {"the fix works", full, deployment(3, next, one_down), "3/3 completes"},
      {"25% of 4 is one", quota("pods: 4") + running(4), deployment(4, next), "4/4 completes"},
      {"Recreate needs no surge", full, deployment(3, next, "strategy: {type: Recreate}"), "3/3 completes"},
      {"larger pods can stop half way", quota("requests.cpu: 2250m") + running(3), deployment(3, app("750m")),
       "3/3 stuck E rollout is stuck at 1 of 3 replicas: it needs requests.cpu=750m more, and quota q has 500m of "
       "2250m free. Set maxUnavailable: 1 or raise q to 2750m."},
      {"the end state does not fit", full, deployment(3, app("750m"), "strategy: {type: Recreate}"),
       "2/3 stuck E 2 of 3 replicas fit, and the rollout is stuck: each needs requests.cpu=750m, and quota q has "
       "1500m of 1500m free, counting what it holds now. Raise q to 2250m."},
      {"the old template scales up first", quota("requests.cpu: 1500m") + running(1), deployment(4, app("250m")),
       "4/4 stuck E rollout cannot start: it needs requests.cpu=250m more, and quota q has 0 of 1500m free. Set "
       "maxUnavailable: 2 or raise q to 1750m."},
      {"the next rollout", full, deployment(3),
       "3/3 none W its next rollout cannot start: it needs requests.cpu=500m more, and quota q has 0 of 1500m free. "
       "Set maxUnavailable: 1 or raise q to 2."},
      {"a StatefulSet deletes first", quota("pods: 2, requests.storage: 20Gi") + running_stateful(2), stateful(2, next),
       "2/2 completes"},
      {"and keeps its partition", quota("requests.cpu: 1500m") + running_stateful(2),
       stateful(2, app("1"), "updateStrategy: {rollingUpdate: {partition: 1}}"),
       "2/2 completes W its pods could not be recreated: 1 of 2 replicas fit: each needs requests.cpu=1, and quota q "
       "has 1500m of 1500m free, counting what it holds now. Raise q to 2."},
      {"OnDelete replaces nothing", running_stateful(2), stateful(2, next, "updateStrategy: {type: OnDelete}"),
       "2/2 none"},
      {"a DaemonSet that surges",
       quota("pods: 1") + node("a") + workload("DaemonSet", "") + pods_of("DaemonSet", "api", 1),
       workload("DaemonSet", "updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}", next),
       "1/1 stuck E rollout cannot start: it needs pods=1 more, and quota q has 0 of 1 free. Set maxSurge: 0 and "
       "maxUnavailable: 1 or raise q to 2. The first takes its last pod down."},
  });
}

TEST_CASE("walking in batches equals walking pod by pod", "[forecast]") {
  std::seed_seq seed{5};
  std::mt19937 random(seed);
  const auto below = [&](unsigned bound) { return static_cast<std::int64_t>(random() % bound); };
  Cluster cluster(quota("pods: 30"));
  const Budget budget(cluster.facts, stored_policy(cluster.facts, "web"), "web");
  for (int round = 0; round < 2000; ++round) {
    PodChanges changes{{Quantity(below(10))}, below(3)};
    std::vector<Quantity> old;
    std::vector<Quantity> fresh;
    for (auto [batches, pods] : {std::pair(&changes.leaving, &old), std::pair(&changes.arriving, &fresh)})
      for (int index = 0; index < 3; ++index) {
        batches->push_back({below(4), {Quantity(below(7))}});
        pods->insert(pods->end(), batches->back().count, batches->back().cost[0]);
      }
    const std::int64_t ceiling = below(14);
    Quantity used = std::accumulate(old.begin(), old.end(), changes.staying[0]);
    Quantity need;
    std::int64_t made = std::ssize(fresh);
    for (std::int64_t index = 0; index < std::ssize(fresh); ++index) {
      for (; !old.empty() && changes.kept + index + std::ssize(old) >= ceiling; old.erase(old.begin())) used -= old[0];
      used += fresh[index];
      if (fresh[index].is_positive()) need = std::max(need, used);
      if (need > Quantity(30)) made = std::min(made, index);
    }
    const PodsMade outcome = make_pods(budget, changes, ceiling);
    REQUIRE(outcome.made == made);
    REQUIRE(outcome.need[0].to_string() == need.to_string());
  }
}

TEST_CASE("a template as typed equals its stored form", "[forecast]") {
  const auto revision = [](const Text& container, const Text& more = "") {
    return workload_of(deployment(1, "containers: [{name: app, " + container + "}], " + more)).revision;
  };
  CHECK(revision("image: 'r:5000/a', resources: {limits: {cpu: 0.5, memory: 1024Mi}}, ports: [{containerPort: 80}], "
                 "livenessProbe: {httpGet: {port: 80}}, env: [{name: A, value: ''}]",
                 "serviceAccountName: s, hostNetwork: false") ==
        revision("env: [{name: A}], image: 'r:5000/a', imagePullPolicy: Always, terminationMessagePolicy: File, "
                 "resources: {limits: {memory: 1Gi, cpu: 500m}}, ports: [{containerPort: 80, protocol: TCP}], "
                 "livenessProbe: {httpGet: {port: 80, path: /, scheme: HTTP}, periodSeconds: 10}",
                 "serviceAccountName: s, serviceAccount: s, restartPolicy: Always, securityContext: {}"));
  const Text base = "image: 'a:1', args: [x, z]";
  for (const Text& other : {Text("image: 'a:2', args: [x, z]"), Text("image: 'a:1', args: [z, x]"),
                            base + ", imagePullPolicy: Always", base + ", restartPolicy: Always",
                            base + ", securityContext: {runAsUser: 0}", base + ", resources: {limits: {cpu: 0}}"}) {
    INFO(other);
    CHECK(revision(other) != revision(base));
  }

  const Text restarted = object("apps/v1", "Deployment", "api, uid: api",
                                "spec: {template: {metadata: {annotations: {kubectl.kubernetes.io/restartedAt: x}}, "
                                "spec: {" +
                                    app() + "}}}");
  CHECK(summary(Cluster(restarted).apply(deployment(1))) == "1/1 none");
  CHECK(summary(Cluster(running(1)).apply(restarted)) == "1/1 completes");
}

TEST_CASE("a bad workload is refused with its cause", "[forecast]") {
  CHECK_THROWS_WITH(workload_of(deployment(-1)), Catch::EndsWith("spec.replicas: must not be negative"));
  CHECK_THROWS_WITH(workload_of(deployment(1, app(), "strategy: {rollingUpdate: {maxSurge: half}}")),
                    Catch::EndsWith("maxSurge: \"half\" is not a number of pods (write it like 1 or 25%)"));
  CHECK_THAT(Cluster("").answer(deployment(1, app(), "strategy: {type: OnDelete}")),
             Catch::StartsWith("web/api: ") && Catch::Contains("\"OnDelete\""));
}

TEST_CASE("what fits counts against the rest of a bundle", "[forecast]") {
  Cluster cluster(quota("persistentvolumeclaims: 9, pods: 3G, requests.cpu: 2G") + running(3) + claim("data-api-0"));
  const Forecast forecast = cluster.apply(deployment(4, app("250m")));
  CHECK(summary(forecast.steady) == "pods=4 requests.cpu=1");
  CHECK(summary(forecast.peak) == "pods=5 requests.cpu=2250m");
  CHECK(cluster.used() == "1 4 1");
  CHECK(summary(cluster.apply(deployment(2, app("250m"))).peak) == "pods=3 requests.cpu=750m");
  CHECK(cluster.used() == "1 2 500m");
  for (int again = 0; again < 2; ++again) {
    cluster.apply(stateful(3));
    CHECK(cluster.used() == "3 5 2");
  }
  cluster.apply(deployment(2'000'000'000, app("1m")));
  CHECK(cluster.used() == "3 2000000003 2000001500m");
}

TEST_CASE("the webhook warns, and denies only what could never run in a strict namespace", "[forecast]") {
  const Text two_of_five =
      "web/api: 2 of 5 replicas fit: each needs pods=1, and quota q has 2 of 2 free. Raise q to 5.";
  const Text too_small = range("type: Pod, min: {cpu: 1}");
  const Text breach =
      "container app requests cpu=2, above the default limit of 1 that LimitRange sizes gives it. Set "
      "limits.cpu.";
  const Text capped = strict() + range("type: Container, default: {cpu: 1}");
  check_answers({
      {"healthy", strict() + quota("pods: 6"), deployment(5), ""},
      {"a warning", quota("pods: 2"), deployment(5), two_of_five},
      {"strict", strict() + quota("pods: 2"), deployment(5), "denied: " + two_of_five},
      {"it could run if others left", strict() + quota("pods: 2") + pod("other"), deployment(2),
       "web/api: 1 of 2 replicas fit: each needs pods=1, and quota q has 1 of 2 free. Raise q to 3."},
      {"a Job can wait", strict() + quota("pods: 2"), workload("Job", "parallelism: 5"),
       "web/api: 2 of 5 replicas fit: each needs pods=1, and quota q has 2 of 2 free. Pods will wait their turn. Raise "
       "q to 5."},
      {"a scale-down", strict() + quota("pods: 2") + deployment(9), deployment(5), ""},
      {"an edit outside the template", strict() + too_small + deployment(5), deployment(5), ""},
      {"a new image adds no demand", strict() + quota("pods: 2") + deployment(5), deployment(5, app("500m", "app:2")),
       "web/api: 2 of 5 replicas fit, and the rollout cannot start: each needs pods=1, and quota q has 2 of 2 free. "
       "Raise q to 5."},
      {"a change that breaks it", capped + running(1), deployment(1, app("2")),
       "denied: web/api: 0 of 1 replicas fit, and the rollout cannot start: " + breach},
      {"one that leaves it broken", capped + deployment(1, app("3")), deployment(1, app("2")),
       "web/api: 0 of 1 replicas fit, and the rollout cannot start: " + breach},
      {"being deleted", strict() + too_small,
       workload("Deployment", "", app(), "api, deletionTimestamp: '2026-01-01T00:00:00Z'"), ""},
  });

  Cluster cluster(strict() + quota("pods: 2") + deployment(1));
  auto scale = std::make_shared<Scale>();
  static_cast<Object&>(*scale) = *objects_of(deployment(1)).at(0);
  scale->replicas = 5;
  const Review scaling = cluster.review_of(scale, "scale");
  CHECK(cluster.answer(scaling) == two_of_five);
  cluster.store(scaling);
  CHECK(as<Workload>(cluster.state.find("deployments.apps", "web", "api"))->replicas == 5);

  for (const auto* resource : {"pods", "limitranges", "replicasets.apps"}) {
    cluster.state.set_coverage(resource, {Coverage::Level::syncing});
    CHECK(judge_forecast(cluster.facts, cluster.review_of(objects_of(deployment(9)).at(0))).allowed());
    cluster.state.set_coverage(resource, {});
  }
  CHECK_FALSE(judge_forecast(cluster.facts, cluster.review_of(objects_of(deployment(9)).at(0))).allowed());
}

TEST_CASE("a tighter policy names the workloads that it strands", "[forecast]") {
  const Text head = "web/api: the pods of this Deployment could no longer be recreated: ";
  const Text two_of_three =
      head +
      "2 of 3 replicas fit: each needs pods=1, and quota q has 2 of 3 free, counting what it holds now. Raise q "
      "to 4.";
  const Text state = running(3) + pod("other");
  check_answers({
      {"still enough", state + quota("pods: 9"), quota("pods: 4"), ""},
      {"lowered", state + quota("pods: 9"), quota("pods: 3"), two_of_three},
      {"new", state, quota("pods: 3"), two_of_three},
      {"raised, though not enough", state + quota("pods: 2"), quota("pods: 3"), ""},
      {"a ClusterQuota", state + strict(), shared_quota("limits.cpu: 9"),
       head + "0 of 3 replicas fit: under ClusterQuota team, a pod must specify limits.cpu for: app. Set that, or "
              "give it a default in a LimitRange."},
      {"a LimitRange", state + range("type: Container, max: {cpu: 1}"), range("type: Container, max: {cpu: 200m}"),
       head + "0 of 3 replicas fit: container app requests cpu=500m, above the default limit of 200m that LimitRange "
              "sizes gives it. Set limits.cpu. container app breaks LimitRange sizes: maximum cpu usage per Container "
              "is 200m, but request is 500m. Change its resources or the LimitRange."},
  });

  Text many;
  for (int index = 0; index < 50; ++index) many += workload("Deployment", "", app(), fmt::format("w{}", index));
  const Text answer = Cluster(many).answer(quota("pods: 0"));
  CHECK(std::count(answer.begin(), answer.end(), '\n') == 12);
  CHECK(answer.ends_with("\nmore workloads may be affected: `allot check` on them tells"));
}

TEST_CASE("blocked workloads are those short of pods or stuck in a rollout", "[forecast]") {
  const auto blocked = [](const Text& state) {
    Text text;
    const Cluster cluster(state);
    for (const auto& one : Forecaster(cluster.facts).survey("web"))
      if (one.is_blocked()) text += summary(one.forecast);
    return text;
  };
  CHECK(blocked(quota("pods: 3") + running(3)).empty());
  CHECK(blocked(quota("pods: 1") + running(3)).empty());
  CHECK(blocked(quota("pods: 3") + running(3) + deployment(4)) ==
        "3/4 none E 3 of 4 replicas fit: each needs pods=1, and quota q has 3 of 3 free, counting what it holds now. "
        "Raise q to 4.");
  CHECK(blocked(quota("pods: 3") + running(3) + deployment(3, app("500m", "app:2"))) ==
        "3/3 stuck E rollout cannot start: it needs pods=1 more, and quota q has 0 of 3 free. Set maxUnavailable: 1 or "
        "raise q to 4.");
}

}  // namespace allot::forecast_tests
