#include "quota/forecast/cluster.h"

// How a forecast depends on the other objects of its namespace.
namespace allot::forecast_tests::neighbours {

Text horizontal(const Text& terms) {
  return object("autoscaling/v2", "HorizontalPodAutoscaler", "h",
                "spec: {scaleTargetRef: {kind: Deployment, name: api}, " + terms + "}");
}
Text keda(const Text& terms) {
  return object("keda.sh/v1alpha1", "ScaledObject", "k", "spec: {scaleTargetRef: {name: api}, " + terms + "}");
}
Text other(int replicas, const Text& pods = app()) {
  return workload("Deployment", fmt::format("replicas: {}", replicas), pods, "other, uid: other");
}
Text set_of_other(const Text& uid, const Text& pods) {
  return workload("ReplicaSet", "", pods, uid + ", uid: " + uid + owned_by("Deployment", "other")) +
         pod(uid + "-0" + owned_by("ReplicaSet", uid));
}
Text cron(const Text& more = "") {
  return object("batch/v1", "CronJob", "api",
                "spec: {jobTemplate: {spec: {template: {spec: {" + app() + "}}}}, " + more + "}");
}
Text next() { return app("500m", "app:2"); }

TEST_CASE("an autoscaler's bounds are forecast whichever object is written last", "[forecast]") {
  const Text minimum = "web/api: 4 of 6 replicas fit (the minimum of ";
  const Text why = "each needs pods=1, and quota q has 4 of 4 free. Raise q to ";
  for (const auto& [autoscaler, expected] : std::vector<std::pair<Text, Text>>{
           {horizontal("minReplicas: 6, maxReplicas: 9"), minimum + "HorizontalPodAutoscaler h): " + why + "6."},
           {horizontal("maxReplicas: 9"),
            "web/api: 4 of the 9 replicas that HorizontalPodAutoscaler h may ask for fit: " + why + "9."},
           {horizontal("maxReplicas: 4"), ""},
           {keda("minReplicaCount: 6"), minimum + "ScaledObject k): " + why + "6."},
           {keda("maxReplicaCount: 100"),
            "web/api: 4 of the 100 replicas that ScaledObject k may ask for fit: " + why + "100."},
           {keda(""), ""}})
    check_answers({{autoscaler, quota("pods: 4") + autoscaler, deployment(1), expected},
                   {autoscaler, quota("pods: 4") + deployment(1), autoscaler, expected}});
  check_answers({
      {"scaled to 0", quota("pods: 4") + horizontal("minReplicas: 6, maxReplicas: 9"), deployment(0), ""},
      {"the maximum is old news", quota("pods: 4") + horizontal("maxReplicas: 9") + running(1), deployment(1, next()),
       ""},
  });
}

TEST_CASE("objects that controllers make count too", "[forecast]") {
  check_forecasts({
      {"a CronJob's Job", quota("count/jobs.batch: 0"), cron(),
       "0/1 none E 0 of 1 replicas fit: its new Job needs count/jobs.batch=1, and quota q has 0 of 0 free. Raise q to "
       "4."},
      {"and those that it keeps", quota("count/jobs.batch: 3"), cron(),
       "1/1 none E it will stop running: finished Jobs are kept, so 4 runs need count/jobs.batch=4, and quota q has 3 "
       "of 3 free. Lower successfulJobsHistoryLimit or raise q to 4."},
      {"a shorter history", quota("count/jobs.batch: 3"), cron("successfulJobsHistoryLimit: 2"), "1/1 none"},
      {"a Job's finished pods", quota("count/pods: 3"), workload("Job", "completions: 6"),
       "1/1 none E it cannot finish: finished pods still count, so 6 completions need count/pods=6, and quota q has 3 "
       "of 3 free. Lower completions or raise q to 6."},
      {"but not under pods", quota("pods: 3"), workload("Job", "completions: 6"), "1/1 none"},
      {"a ControllerRevision", quota("count/controllerrevisions.apps: 0"), stateful(2),
       "0/2 none E 0 of 2 replicas fit: its new ControllerRevision needs count/controllerrevisions.apps=1, and quota q "
       "has 0 of 0 free. Raise q to 1."},
      {"the default PriorityClass",
       object("scheduling.k8s.io/v1", "PriorityClass", "usual", "globalDefault: true") +
           quota("pods: 1",
                 "scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [usual]}]}"),
       deployment(2), "1/2 none E 1 of 2 replicas fit: each needs pods=1, and quota q has 1 of 1 free. Raise q to 2."},
  });
}

TEST_CASE("room that comes back is no reason for alarm", "[forecast]") {
  const Text job = workload("Job", "", app(), "work, uid: work") + pod("work-0" + owned_by("Job", "work"));
  const Text leaving = pod("gone, deletionTimestamp: '2026-01-01T00:00:00Z'");
  const Text surging = other(1, next()) + set_of_other("old", app()) + set_of_other("new", next());
  const Text slow =
      "1/1 completes W its rollout will be slow: terminating pods and other rollouts hold pods=1 of quota q, and will "
      "give it back.";
  const Text orphans = pod("api-0, labels: {app: api}") + pod("api-1, labels: {app: api}");
  const Text picks = "replicas: 2, selector: {matchLabels: {app: api}}";
  check_forecasts({
      {"a terminating pod", quota("pods: 2") + running(1) + leaving, deployment(1, next()), slow},
      {"another rollout's surge", quota("pods: 3") + running(1) + surging, deployment(1, next()), slow},
      {"a Job's pod", quota("pods: 4") + job, deployment(4),
       "4/4 none W some pods will wait: Jobs hold pods=1 of quota q, and will give it back."},
      {"a StatefulSet adopts", quota("pods: 2") + orphans, workload("StatefulSet", picks), "2/2 none"},
      {"a ReplicaSet adopts", quota("pods: 2") + orphans, workload("ReplicaSet", picks), "2/2 none"},
      {"a Deployment adopts no pods", quota("pods: 2") + orphans, workload("Deployment", picks),
       "0/2 none E 0 of 2 replicas fit: each needs pods=1, and quota q has 0 of 2 free. Raise q to 4."},
  });
  check_answers({
      {"the webhook leaves a slow rollout alone", quota("pods: 3") + running(1) + surging, deployment(1, next()), ""},
      {"the write that fills the quota is told", quota("pods: 2") + running(1), deployment(2),
       "web/api: its next rollout cannot start: it needs pods=1 more, and quota q has 0 of 2 free. Set maxUnavailable: "
       "1 "
       "or raise q to 3."},
      {"and not the next", quota("pods: 3") + running(3),
       deployment(3, app(), "strategy: {rollingUpdate: {maxSurge: 2}}"), ""},
  });
}

TEST_CASE("advice covers all that is blocked", "[forecast]") {
  check_answers({
      {"pods that are yet to be made", quota("pods: 3") + other(2), deployment(2),
       "web/api: 1 of 2 replicas fit: each needs pods=1, and quota q has 1 of 3 free, once other workloads have their "
       "pods. Raise q to 4."},
      {"another blocked workload", quota("pods: 1") + pod("lone") + other(1), deployment(1),
       "web/api: 0 of 1 replicas fit: each needs pods=1, and quota q has 0 of 1 free. Raise q to 3, which covers other "
       "workloads too."},
      {"over quota", quota("pods: 1") + pod("a") + pod("b"), deployment(1),
       "web/api: 0 of 1 replicas fit: each needs pods=1, and quota q has 0 of 1 free (2 is in use). Raise q to 3."},
      {"the last pod", quota("pods: 1") + running(1), deployment(1, next()),
       "web/api: rollout cannot start: it needs pods=1 more, and quota q has 0 of 1 free. Set maxUnavailable: 1 or "
       "raise "
       "q to 2. The first takes its last pod down."},
  });
}

TEST_CASE("rollouts compete for room", "[forecast]") {
  check_forecasts(
      {{"with pods that are yet to be made", quota("pods: 2") + running(1) + other(1), deployment(1, next()),
        "1/1 stuck E rollout cannot start, unless it gets to the room before others do: it needs pods=1 more, "
        "and quota q has 0 of 2 free, once other workloads have their pods. Set maxUnavailable: 1 or raise q "
        "to 3. The first takes its last pod down."}});
  // It scales its old template up before it sticks.
  const Text growing = other(4, next()) + set_of_other("old", app());
  CHECK(Cluster(quota("pods: 3") + running(1) + other(1) + set_of_other("old", app()))
            .apply(deployment(1, next()))
            .rollout == Forecast::Rollout::completes);
  CHECK(Cluster(quota("pods: 3") + running(1) + growing).apply(deployment(1, next())).rollout ==
        Forecast::Rollout::stuck);
}

TEST_CASE("a StatefulSet's claims do not surge", "[forecast]") {
  const Forecast forecast = Cluster(running_stateful(2)).apply(stateful(2));
  CHECK(summary(forecast.peak) == summary(forecast.steady));
  CHECK(summary(forecast.rollout_room).empty());
}

TEST_CASE("a key that only the API server's plugin counts is forecast", "[forecast]") {
  Cluster cluster(quota("count/jobs.batch: 0"));
  cluster.settings.quota.counted.emplace();
  CHECK(cluster.apply(cron()).fit == 1);
  cluster.settings.quota.enforce_resource_quota = false;
  CHECK(cluster.apply(cron()).fit == 0);
}

TEST_CASE("a StatefulSet that is stuck in an update is advised for all its pods", "[forecast]") {
  const Cluster cluster(quota("requests.cpu: 1500m") + pods_of("StatefulSet", "api", 2) +
                        workload("StatefulSet", "replicas: 3", app("1")) + "status: {replicas: 2}\n");
  CHECK_THAT(summary(Forecaster(cluster.facts).survey("web").at(0).forecast), Catch::EndsWith("Raise q to 3."));
}

TEST_CASE("a pod's devices are forecast", "[forecast]") {
  const Text gpus =
      object("resource.k8s.io/v1", "DeviceClass", "gpu", "spec: {extendedResourceName: a.io/gpu}") +
      object("resource.k8s.io/v1", "ResourceClaimTemplate", "two",
             "spec: {spec: {devices: {requests: [{name: a, exactly: {deviceClassName: gpu, count: 2}}]}}}") +
      object("v1", "Namespace", "web", "");
  const Text claims = app() + ", resourceClaims: [{name: a, resourceClaimTemplateName: two}]";
  const Text implicit = "deviceclass.resource.kubernetes.io/gpu";
  const auto asking = [](const Text& name) {
    return "containers: [{name: a, resources: {limits: {" + name + ": 2}}}]";
  };
  struct Case {
    Text policy, pods;
    int minor, fit;
  };
  for (const Case& one : std::vector<Case>{{quota("gpu.deviceclass.resource.k8s.io/devices: 5"), claims, 34, 2},
                                           {quota("count/resourceclaims.resource.k8s.io: 1"), claims, 34, 1},
                                           {shared_quota("requests.a.io/gpu: 5"), claims, 34, 2},
                                           {shared_quota("requests." + implicit + ": 5"), claims, 34, 2},
                                           {shared_quota("requests." + implicit + ": 5"), asking(implicit), 34, 2},
                                           {shared_quota("requests.a.io/gpu: 5"), asking(implicit), 34, 2},
                                           {shared_quota("requests." + implicit + ": 5"), asking("a.io/gpu"), 34, 2},
                                           {quota("requests." + implicit + ": 5"), asking(implicit), 34, 3},
                                           {quota("requests." + implicit + ": 5"), asking(implicit), 35, 2},
                                           {quota("requests." + implicit + ": 5"), claims, 35, 3},
                                           {quota("requests." + implicit + ": 5"), claims, 36, 2},
                                           {quota("requests.a.io/gpu: 5"), claims, 35, 3},
                                           {quota("requests.a.io/gpu: 5"), claims, 36, 2}}) {
    INFO(one.policy << one.pods << " on 1." << one.minor);
    Cluster cluster(gpus + one.policy);
    cluster.ledger.set_minor_version(one.minor);
    CHECK(cluster.apply(deployment(3, one.pods)).fit == one.fit);
  }
}

TEST_CASE("a device is charged once", "[forecast]") {
  const auto claim_for = [](const Text& metadata) {
    return object("resource.k8s.io/v1", "ResourceClaim", metadata,
                  "spec: {devices: {requests: [{name: a, exactly: {deviceClassName: gpu, count: 2}}]}}");
  };
  const Text state =
      object("resource.k8s.io/v1", "DeviceClass", "gpu", "spec: {extendedResourceName: a.io/gpu}") +
      object("v1", "Namespace", "web", "") + shared_quota("requests.a.io/gpu: 3") +
      object("v1", "Pod", "p, uid: p", "spec: {containers: [{name: a, resources: {limits: {a.io/gpu: 2}}}]}");
  const Text of_scheduler =
      claim_for("c, annotations: {resource.kubernetes.io/extended-resource-claim: 'true'}" + owned_by("Pod", "p"));
  CHECK(Cluster(state + of_scheduler).used() == "2");
  CHECK(Cluster(state + claim_for("c")).used() == "4");
  Cluster cluster(state);
  Review review = cluster.review_of(objects_of(of_scheduler).at(0));
  review.workload = "Pod/absent";
  CHECK_THAT(cluster.answer(review), Catch::EndsWith("its owner is not charged for it"));
  review.workload = "Pod/p";
  CHECK(cluster.answer(review).empty());
  CHECK_THAT(Cluster(state).answer(claim_for("c")), Catch::StartsWith("denied: ") && Catch::Contains("a.io/gpu=2"));
}

TEST_CASE("a tenant's largest devices and autoscalers stay within its budget, and are charged in full", "[forecast]") {
  const Text long_name(240, 'x');
  Text requests = "{name: a, exactly: {deviceClassName: gpu, count: 2}}";
  for (int index = 1; index < 256; ++index)
    requests += fmt::format(", {{name: a, exactly: {{deviceClassName: {}{}}}}}", long_name, index);
  const Text devices = "spec: {devices: {requests: [" + requests + "]}}";
  const ObjectPtr claim = objects_of(object("resource.k8s.io/v1", "ResourceClaim", "c", devices)).at(0);
  const ObjectPtr claims =
      objects_of(object("resource.k8s.io/v1", "ResourceClaimTemplate", "c", "spec: {" + devices + "}")).at(0);

  Cluster cluster(object("v1", "Namespace", "web", "") + shared_quota("gpu.deviceclass.resource.k8s.io/devices: 999"));
  cluster.state.limit_namespaces();
  const auto store_as = [&](auto copy, int number) {
    copy.name = std::to_string(number);
    cluster.state.put(std::make_shared<decltype(copy)>(copy));
    return cluster.state.find(copy.resource, copy.ns, copy.name)->weight();
  };
  for (int number = 0; number < 200; ++number) store_as(*as<DeviceClaim>(claim), number);
  CHECK(cluster.used() == "400");
  CHECK(store_as(*as<DeviceClaim>(claim), 200) < claim->weight() / 3);
  CHECK(store_as(*as<DeviceTemplate>(claims), 0) == 0);

  const Text huge(100'000, 'x');
  const ObjectPtr autoscaler = objects_of(object("autoscaling/v2", "HorizontalPodAutoscaler", "h",
                                                 "spec: {scaleTargetRef: {kind: " + huge + ", name: " + huge + "}}"))
                                   .at(0);
  CHECK(as<Autoscaler>(autoscaler)->target_kind.size() + as<Autoscaler>(autoscaler)->target_name.size() < 512);
}

TEST_CASE("a review says how many unsettled workloads it left out, and the commands leave out none") {
  Text state = quota("pods: 300");
  for (int index = 0; index < 300; ++index) state += workload("Deployment", "", app(), fmt::format("other-{}", index));
  CHECK(Cluster(state).answer(deployment(1)) ==
        "web/api: this forecast leaves out the pods still to come of 44 of the namespace's workloads, which are too "
        "many or too large for one review. `allot status` counts them.");
  CHECK(Cluster(state).apply(deployment(1)).fit == 0);
}

}  // namespace allot::forecast_tests::neighbours
