#include "quota/forecast/cluster.h"
#include "reviews.h"

// What the webhook says of workloads that fit only one at a time, and of what it cannot forecast. The same rules are
// run through `check` by test/cases.
namespace allot::forecast_tests::together {

Text cron_job(const Text& name) {
  return object("batch/v1", "CronJob", name, "spec: {jobTemplate: {spec: {template: {spec: {" + app() + "}}}}}");
}
Text autoscaler(const Text& name, int most) {
  return object("autoscaling/v2", "HorizontalPodAutoscaler", name,
                fmt::format("spec: {{scaleTargetRef: {{kind: Deployment, name: {}}}, maxReplicas: {}}}", name, most));
}
Text service(const Text& name, const Text& spec = "selector: {app: api}") {
  return object("v1", "Service", name, "spec: {" + spec + "}");
}

TEST_CASE("the webhook forecasts a workload beside the growth of its neighbours") {
  const Text other = workload("Deployment", "", app(), "other") + autoscaler("other", 4);
  check_answers({
      {"two histories and one run fit", quota("count/jobs.batch: 7") + cron_job("a"), cron_job("b"), ""},
      {"one Job fewer does not", quota("count/jobs.batch: 6") + cron_job("a"), cron_job("b"),
       "web/b: it will stop running: finished Jobs are kept, so 4 runs need count/jobs.batch=4, and quota q has 3 of 6 "
       "free once the other CronJobs have their histories. Lower successfulJobsHistoryLimit or raise q to 7."},
      {"both maxima fit", quota("pods: 8") + other + running(1), autoscaler("api", 4), ""},
      {"each maximum fits only alone", quota("pods: 6") + other + running(1), autoscaler("api", 4),
       "web/api: 2 of the 4 replicas that HorizontalPodAutoscaler api may ask for fit while the other autoscalers are "
       "at their maxima: each needs pods=1, and quota q has 2 of 6 free, counting what it holds now, once other "
       "workloads have their pods. Raise q to 8."},
  });
}

TEST_CASE("a Job waits only for room that can come back") {
  const Text job = workload("Job", "", app(), "backup");
  const Text full = "0 of 1 replicas fit: each needs pods=1, and quota q has 0 of 1 free. ";
  const Text waits = "0/1 none W " + full + "Pods will wait their turn. Raise q to 2.";
  const Text never = "0/1 none E " + full + "Raise q to 2. What holds that room does not end, so no turn will come.";
  check_forecasts({
      {"behind a Deployment", quota("pods: 1") + running(1), job, never},
      {"behind a Deployment that has no pod yet", quota("pods: 1") + deployment(1), job,
       "0/1 none E 0 of 1 replicas fit: each needs pods=1, and quota q has 0 of 1 free, once other workloads have "
       "their pods. Raise q to 2. No turn will come, unless it gets to the room before others do."},
      {"behind a pod that restarts", quota("pods: 1") + pod("other"), job, never},
      {"behind a pod that finishes",
       quota("pods: 1") + object("v1", "Pod", "other", "spec: {restartPolicy: Never, " + app() + "}"), job, waits},
      {"behind another Job", quota("pods: 1") + workload("Job", "") + pods_of("Job", "api", 1), job, waits},
  });

  Cluster cluster(quota("pods: 1"));
  cluster.state.put(objects_of(workload("Job", "", app(), "first")).at(0));
  Forecaster forecaster(cluster.facts);
  const Workload first = workload_of(workload("Job", "", app(), "first"));
  Forecast forecast = forecaster.forecast(first);
  forecaster.assume(cluster.state, first, forecast);
  CHECK(summary(forecaster.forecast(workload_of(job))) == waits);

  // A review does not see what the pods of a ClusterQuota's other namespaces are.
  const Text elsewhere = object("v1", "Namespace", "web", "") + object("v1", "Namespace", "batch", "") +
                         shared_quota("pods: 1") + pod("other, namespace: batch");
  CHECK_THAT(Cluster(elsewhere).answer(job), Catch::Contains("Pods will wait their turn"));
  CHECK(Cluster(elsewhere).apply(job).has_error());
}

TEST_CASE("a Service that selects pods needs room for its Endpoints and EndpointSlices") {
  const Text slices = quota("count/endpointslices.discovery.k8s.io: 1");
  check_answers({
      {"no Endpoints", quota("count/endpoints: 0"), service("api"),
       "web/api: its Endpoints cannot be made: it needs count/endpoints=1, and quota q has 0 of 0 free. Raise q to 1."},
      {"with no selector it gets none", quota("count/endpoints: 0"), service("api", "clusterIP: None"), ""},
      {"a stored Service has its own", quota("count/endpoints: 0") + service("api"), service("api"), ""},
      {"one slice", slices, service("api"), ""},
      {"one for each IP family", slices, service("api", "selector: {app: api}, ipFamilies: [IPv4, IPv6]"),
       "web/api: its EndpointSlice cannot be made: it needs count/endpointslices.discovery.k8s.io=1, and quota q has 0 "
       "of 1 free. Raise q to 2."},
  });
}

TEST_CASE("the webhook says when it does not forecast a workload that is under a policy") {
  const Text rollout = object("argoproj.io/v1alpha1", "Rollout", "api",
                              "spec: {workloadRef: {kind: PodTemplate, name: base}, strategy: {canary: {}}}");
  CHECK(Cluster(quota("pods: 1")).answer(rollout) == "web/api: this is not forecast: PodTemplate base is not known");
  CHECK(Cluster("").answer(rollout).empty());

  Cluster syncing(quota("pods: 1"));
  syncing.state.set_coverage("replicasets.apps", {Coverage::Level::syncing});
  CHECK(syncing.answer(deployment(1)) == "web/api: this is not forecast: the stored replicasets.apps are not known");
}

TEST_CASE("from Kubernetes 1.38 LimitRanger checks only the resources that a resize changes") {
  const auto resize = [](int minor, const Text& cpu, const Text& memory) {
    const auto sized = [](const Text& cpus, const Text& bytes) {
      return "{'metadata':{'name':'p','namespace':'web'},'spec':{'containers':[{'name':'c','resources':{'limits':{'cpu'"
             ":'" +
             cpus + "','memory':'" + bytes + "'}}}]}}";
    };
    Cluster cluster(range("type: Container, max: {cpu: 2, memory: 1Gi}"));
    cluster.ledger.set_minor_version(minor);
    return cluster.answer(sample::write("pods", sized(cpu, memory), sized("1", "4Gi"), "resize"));
  };
  CHECK(resize(37, "2", "4Gi") == "denied: maximum memory usage per Container is 1Gi, but limit is 4Gi");
  CHECK(resize(38, "2", "4Gi").empty());
  CHECK(resize(38, "3", "4Gi") == "denied: maximum cpu usage per Container is 2, but limit is 3");
  CHECK(resize(38, "1", "2Gi") == "denied: maximum memory usage per Container is 1Gi, but limit is 2Gi");
}

}  // namespace allot::forecast_tests::together
