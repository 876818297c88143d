#include "admission/policy/workload_kind.h"
#include "quota/forecast/cluster.h"
#include "server/state_source/shipped.h"

namespace allot::forecast_tests::kinds {

Text rollout(int replicas, const Text& strategy, const Text& pods = app()) {
  return object(
      "argoproj.io/v1alpha1", "Rollout", "api, uid: api",
      fmt::format("spec: {{replicas: {}, strategy: {{{}}}, template: {{spec: {{{}}}}}}}", replicas, strategy, pods));
}
Text running_rollout(int replicas, const Text& strategy) {
  return rollout(replicas, strategy) + pods_of("ReplicaSet", "set", replicas) +
         workload("ReplicaSet", "", app(),
                  "api-1, uid: set, ownerReferences: [{apiVersion: argoproj.io/v1alpha1, kind: Rollout, uid: api, "
                  "controller: true}]");
}
Text description(const Text& spec) { return object("allot.dev/v1alpha1", "WorkloadKind", "k", "spec: {" + spec + "}"); }

std::shared_ptr<Object> described(const Text& yaml, const WorkloadKind& kind) {
  std::shared_ptr<Object> read;
  read_manifests(bytes_of(yaml), "test",
                 [&](const Manifest& manifest) { read = read_manifest_object(manifest, "web", {}, &kind); });
  read->resource = kind.described;
  return read;
}

std::shared_ptr<Object> shipped(const Text& kind, const Text& spec, const Text& metadata = "db, uid: db") {
  const auto kinds = shipped_workload_kinds();
  const auto found = std::find_if(kinds.begin(), kinds.end(), [&](const auto& one) { return one->kind == kind; });
  REQUIRE(found != kinds.end());
  return described(object(Text(group_of((*found)->described)) + "/v1", kind, metadata, "spec: {" + spec + "}"),
                   **found);
}

Forecast forecast_of(const Cluster& cluster, const ObjectPtr& written) {
  return Forecaster(cluster.facts).forecast(*as<Workload>(written));
}

TEST_CASE("an Argo Rollout finishes with just as many pods as its strategy holds at once", "[forecast]") {
  const Text routed = "canary: {trafficRouting: {nginx: {}}, ";
  const Text dynamic = routed + "dynamicStableScale: true, ";
  Text tens;
  for (int weight = 10; weight < 100; weight += 10) tens += fmt::format("{{setWeight: {}}}, {{pause: {{}}}}, ", weight);
  for (const auto& [strategy, replicas, pods] : std::vector<std::tuple<Text, int, int>>{
           {"blueGreen: {activeService: a}", 3, 6},
           {"blueGreen: {previewReplicaCount: 1}", 3, 6},
           {routed + "maxSurge: 0, maxUnavailable: 2, steps: [{setWeight: 20}]}", 4, 8},
           {routed + "steps: [{setCanaryScale: {replicas: 6}}]}", 4, 10},
           {dynamic + "steps: [{setWeight: 20}, {setWeight: 50}]}", 10, 15},
           {dynamic + "steps: [" + tens + "]}", 10, 11},
           {dynamic + "minPodsPerReplicaSet: 3, steps: [" + tens + "]}", 10, 13},
           {"canary: {dynamicStableScale: true, trafficRouting: {maxTrafficWeight: 1000}, steps: [{setWeight: 200}, "
            "{setWeight: 500}]}",
            10, 15},
           {"canary: {}", 3, 4},
           {"canary: {}", 4, 4},
           {"canary: {steps: [{setWeight: 20}]}", 4, 5},
           {"canary: {steps: [{setWeight: 25}]}", 4, 4},
           {"canary: {maxSurge: 0, steps: [{setWeight: 20}]}", 4, 4}}) {
    INFO(strategy);
    for (const int hard : {pods - 1, pods})
      CHECK(Cluster(quota(fmt::format("pods: {}", hard)) + running_rollout(replicas, strategy))
                .apply(rollout(replicas, strategy, app("500m", "app:2")))
                .rollout == (hard == pods ? Forecast::Rollout::completes : Forecast::Rollout::stuck));
  }
}

TEST_CASE("Rollouts and ReplicationControllers are forecast", "[forecast]") {
  const Text two_of_five = "2 of 5 replicas fit: each needs pods=1, and quota q has 2 of 2 free. Raise q to 5.";
  const Text referring =
      object("argoproj.io/v1alpha1", "Rollout", "front",
             "spec: {replicas: 5, workloadRef: {kind: Deployment, name: api}, strategy: {canary: {}}}");
  check_forecasts({
      {"the first needs no second set", quota("pods: 2"), rollout(5, "blueGreen: {}"), "2/5 none E " + two_of_five},
      {"maxUnavailable is no help", quota("pods: 3") + running_rollout(2, "blueGreen: {}"),
       rollout(2, "blueGreen: {}", app("500m", "app:2")),
       "2/2 stuck E rollout is stuck at 1 of 2 replicas: it needs pods=1 more, and quota q has 0 of 3 free. Raise q to "
       "4. Its strategy keeps old pods beside the new ones."},
      {"workloadRef", quota("pods: 2") + deployment(0), referring, "2/5 none E " + two_of_five},
      {"a ReplicationController", quota("pods: 2"),
       object("v1", "ReplicationController", "old", "spec: {replicas: 5, template: {spec: {" + app() + "}}}"),
       "2/5 none E " + two_of_five},
  });
  check_answers(
      {{"the Deployment comes last", quota("pods: 2") + referring, deployment(0), "web/front: " + two_of_five}});
}

TEST_CASE("the shipped WorkloadKinds count pods and claims", "[forecast]") {
  const Text cpu = "resources: {requests: {cpu: 1}}, ";
  for (const auto& [kind, spec, steady] : std::vector<std::tuple<Text, Text, Text>>{
           {"DeploymentConfig", "replicas: 3, template: {spec: {" + app() + "}}", "pods=3 requests.cpu=1500m"},
           {"Cluster", cpu, "pods=1 requests.cpu=1"},
           {"Cluster", cpu + "instances: 3, storage: {size: 10Gi}, walStorage: {size: 1Gi}",
            "persistentvolumeclaims=6 pods=3 requests.cpu=3 requests.storage=33Gi"},
           {"KafkaNodePool", "replicas: 2, storage: {type: persistent-claim, size: 5Gi}",
            "persistentvolumeclaims=2 pods=2 requests.storage=10Gi"},
           {"KafkaNodePool",
            "replicas: 2, storage: {type: jbod, volumes: [{size: 5Gi}, {type: ephemeral}, {size: 1Gi}]}",
            "persistentvolumeclaims=4 pods=2 requests.storage=12Gi"},
           {"Prometheus", cpu + "replicas: 2, shards: 3, storage: {volumeClaimTemplate: {" + storage("1Gi") + "}}",
            "persistentvolumeclaims=6 pods=6 requests.cpu=6 requests.storage=6Gi"},
           {"Prometheus", "shards: 2", "pods=2"}}) {
    INFO(kind + " " + spec);
    CHECK(summary(forecast_of(Cluster(""), shipped(kind, spec)).steady) == steady);
  }
  CHECK(
      summary(forecast_of(Cluster(quota("fast.storageclass.storage.k8s.io/requests.storage: 9Gi")),
                          shipped("KafkaNodePool", "replicas: 2, storage: {size: 5Gi, class: fast}"))) ==
      "1/2 none E 1 of 2 replicas fit: each needs at least fast.storageclass.storage.k8s.io/requests.storage=5Gi, and "
      "quota q has 9Gi of 9Gi free. Raise q to 10Gi.");
}

TEST_CASE("an operator's stored pods count once", "[forecast]") {
  const Text small = "instances: 2, resources: {requests: {cpu: 500m}}";
  Cluster database(quota("requests.cpu: 1500m") + pods_of("Cluster", "db", 2));
  database.state.put(shipped("Cluster", small));
  CHECK(summary(forecast_of(database, shipped("Cluster", small))) == "2/2 none");
  CHECK(summary(forecast_of(database, shipped("Cluster", "instances: 2, resources: {requests: {cpu: 750m}}"))) ==
        "2/2 completes");

  const auto pool = shipped("KafkaNodePool", "replicas: 2", "a, labels: {strimzi.io/cluster: bus}");
  CHECK(summary(forecast_of(Cluster(quota("pods: 2") + pod("bus-a-0") + pod("bus-a-1")), pool)) == "2/2 none");

  Cluster monitoring(quota("pods: 2"));
  monitoring.state.put(shipped("Prometheus", "replicas: 2"));
  CHECK(monitoring.answer(workload("StatefulSet", "replicas: 2", app(), "set" + owned_by("Prometheus", "db"))).empty());
}

TEST_CASE("a WorkloadKind may have several sets of pods", "[forecast]") {
  const auto kind =
      objects_of(description("group: a.io, kind: Train, resource: trains, podSets: [{template: spec.head}, {count: "
                             "[{path: spec.workers, default: "
                             "2}], resources: spec.each}]"));
  const auto train = [&](const Text& more) {
    return described(object("a.io/v1", "Train", "t",
                            "spec: {head: {spec: {" + app() + "}}, each: {requests: {cpu: 1}}, " + more + "}"),
                     *as<WorkloadKind>(kind.at(0)));
  };
  CHECK(summary(forecast_of(Cluster(""), train("")).steady) == "pods=3 requests.cpu=2500m");
  CHECK(forecast_of(Cluster(quota("requests.cpu: 4")), train("workers: 4")).fit == 4);
  CHECK_THAT(as<Workload>(train("workers: many").get())->unknown_values.at(0), Catch::Contains("spec.workers: "));
}

TEST_CASE("a bad WorkloadKind is refused with its field's path", "[forecast]") {
  const Text names = "group: a.io, kind: A, resource: as, ";
  for (const auto& [spec, fault] : std::vector<std::pair<Text, Text>>{
           {"kind: A, resource: as", "spec.group: is required"},
           {"group: a.io, kind: A, resource: as.a.io", "spec.resource: \"as.a.io\" is not a plural"},
           {"group: argoproj.io, kind: Rollout, resource: rollouts, podSets: [{template: a}]",
            "spec.kind: is one that allot reads already"},
           {names, "spec.podSets: is required"},
           {names + "rollout: Fast", "spec.rollout: \"Fast\" is not a rollout"},
           {names + "podSets: [{}]", "spec.podSets[0].template: or else resources must be set"},
           {names + "podSets: [{template: $.spec}]", "spec.podSets[0].template: \"$.spec\" is not a path"},
           {names + "podSets: [{template: a, count: [{path: a, default: -1}]}]",
            "spec.podSets[0].count[0].default: must not be negative"},
           {names + "podSets: [{template: a, claim: []}]", "spec.podSets[0].claim: is not a field here"}})
    CHECK_THROWS_WITH(objects_of(description(spec)), Catch::Contains(fault));
}

}  // namespace allot::forecast_tests::kinds
