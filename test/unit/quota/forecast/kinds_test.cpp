#include "admission/policy/workload_kind.h"
#include "quota/forecast/cluster.h"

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

TEST_CASE("a WorkloadKind's paths count pods and claims, and its stored pods count once", "[forecast]") {
  const auto kind = objects_of(
      description("group: a.io, kind: Store, resource: stores, rollout: OneAtATime, podNamePrefix: '{metadata.name}-', "
                  "podSets: [{count: [{path: spec.copies}, {path: 'metadata.annotations[a.io/shards]'}], resources: "
                  "spec.each, claims: [{path: spec.disks, size: size, storageClass: class}]}]"));
  const auto store = [&](const Text& spec, const Text& metadata = "") {
    return described(object("a.io/v1", "Store", "db, uid: db" + metadata, "spec: {" + spec + "}"),
                     *as<WorkloadKind>(kind.at(0)));
  };
  const auto sharded = store("copies: 2, disks: [{size: 5Gi}, {}, {size: 1Gi}]", ", annotations: {a.io/shards: '3'}");
  CHECK(summary(forecast_of(Cluster(""), sharded).steady) == "persistentvolumeclaims=12 pods=6 requests.storage=36Gi");
  CHECK(
      summary(forecast_of(Cluster(quota("fast.storageclass.storage.k8s.io/requests.storage: 9Gi")),
                          store("copies: 2, disks: {size: 5Gi, class: fast}"))) ==
      "1/2 none E 1 of 2 replicas fit: each needs at least fast.storageclass.storage.k8s.io/requests.storage=5Gi, and "
      "quota q has 9Gi of 9Gi free. Raise q to 10Gi.");

  const Text small = "copies: 2, disks: {size: 5Gi}, each: {requests: {cpu: 500m}}";
  Cluster database(quota("requests.cpu: 1500m, requests.storage: 0") + pods_of("Store", "db", 2));
  database.state.put(store(small));
  CHECK(summary(forecast_of(database, store(small))) == "2/2 none");
  CHECK(summary(forecast_of(database, store("copies: 2, each: {requests: {cpu: 750m}}"))) == "2/2 completes");
  CHECK(summary(forecast_of(Cluster(quota("pods: 2") + pod("db-0") + pod("db-1")), store("copies: 2"))) == "2/2 none");

  Cluster with_own_set(quota("pods: 2"));
  with_own_set.state.put(store("copies: 2"));
  CHECK(with_own_set.answer(workload("StatefulSet", "replicas: 2", app(), "set" + owned_by("Store", "db"))).empty());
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
  CHECK_THAT(summary(forecast_of(Cluster(""), train("workers: many"))), Catch::Contains("spec.workers: "));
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
