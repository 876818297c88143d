#include "quota/forecast/cluster.h"
#include "server/state_source/shipped.h"

namespace allot::forecast_tests::sidecars {

Text injector(const Text& spec) { return object("allot.dev/v1alpha1", "Injector", "mesh", "spec: {" + spec + "}"); }
Text proxy() { return "{name: proxy, resources: {requests: {cpu: 250m}}}"; }
Text mesh() {
  return injector("when: [{namespaceLabels: {matchLabels: {mesh: 'on'}}}], containers: [" + proxy() + "]");
}
Text web(const Text& metadata) { return object("v1", "Namespace", "web, " + metadata, ""); }
Text marked(const Text& metadata, const Text& pods = app()) {
  return object("apps/v1", "Deployment", "api, uid: api",
                "spec: {template: {metadata: {" + metadata + "}, spec: {" + pods + "}}}");
}
// The pods of a Deployment, with this in their spec.
Text running_as(int replicas, const Text& spec) {
  Text yaml = running(0) + deployment(replicas);
  for (int index = 0; index < replicas; ++index)
    yaml += object("v1", "Pod", fmt::format("api-{}{}", index, owned_by("ReplicaSet", "set")), "spec: {" + spec + "}");
  return yaml;
}
Text app_and(const Text& container) {
  return "containers: [{name: app, resources: {requests: {cpu: 500m}}}, " + container + "]";
}

void check_sizes(const std::vector<Row>& rows) {
  for (const Row& row : rows) {
    INFO(row.rule);
    Cluster cluster(row.state);
    for (const ObjectPtr& shipped : shipped_injectors()) cluster.state.put(shipped);
    CHECK(summary(cluster.apply(row.manifest).steady) == row.expected);
  }
}

TEST_CASE("a finding says what is injected, and how allot knows", "[forecast]") {
  const Text on = mesh() + web("labels: {mesh: 'on'}");
  const Text declared = " Each pod gets proxy injected, as Injector mesh declares, which adds requests.cpu=250m.";
  check_forecasts({
      {"declared", on + quota("requests.cpu: 3"), deployment(6),
       "4/6 none E 4 of 6 replicas fit: each needs requests.cpu=750m, and quota q has 3 of 3 free. Raise q to 4500m." +
           declared},
      {"another namespace's", mesh() + quota("requests.cpu: 3"), deployment(6), "6/6 none"},
      {"learnt", quota("requests.cpu: 2") + running_as(2, app_and(proxy())), deployment(2, app("500m", "app:2")),
       "2/2 stuck E rollout cannot start: it needs requests.cpu=750m more, and quota q has 500m of 2 free. Set "
       "maxUnavailable: 1 or raise q to 2250m. Each pod gets proxy injected, as its stored pods show, which adds "
       "requests.cpu=250m."},
      {"it states no limit", on + quota("limits.cpu: 3"),
       deployment(1, "containers: [{name: app, resources: {limits: {cpu: 1}}}]"),
       "0/1 none E 0 of 1 replicas fit: under quota q, a pod must specify limits.cpu for: proxy. Set that, or give it "
       "a default in a LimitRange." +
           declared},
  });
  check_answers(
      {{"a guess is no reason to deny",
        mesh() + web("labels: {mesh: 'on', allot.dev/workloads: strict}") + quota("requests.cpu: 500m"), deployment(1),
        "web/api: 0 of 1 replicas fit: each needs requests.cpu=750m, more than the 500m that quota q allows "
        "in all. Raise q to 750m." +
            declared}});
}

TEST_CASE("a pod is as large as what its webhooks make of it", "[forecast]") {
  const Text on = mesh() + web("labels: {mesh: 'on'}");
  const Text small = "{name: proxy, resources: {requests: {cpu: 10m}}}";
  const Text kata = app() + ", runtimeClassName: kata";
  const Text sized_down = running_as(1, app("200m"));
  const auto vertical = [](const Text& mode) {
    return object("autoscaling.k8s.io/v1", "VerticalPodAutoscaler", "v",
                  "spec: {targetRef: {kind: Deployment, name: api}, updatePolicy: {updateMode: '" + mode + "'}}");
  };
  check_sizes({
      {"stored pods come first", on + running_as(1, app_and(small)), deployment(2), "pods=2 requests.cpu=1020m"},
      {"unless they are older than the mesh", on + running(1), deployment(1, app("500m", "app:2")),
       "pods=1 requests.cpu=750m"},
      {"the template has it", on, deployment(1, app_and(small)), "pods=1 requests.cpu=510m"},
      {"a container that the template drops was not injected",
       running_as(1, app_and(small)) + deployment(1, app_and(small)) +
           workload("ReplicaSet", "", app_and(small), "api-1, uid: set" + owned_by("Deployment", "api")),
       deployment(1), "pods=1 requests.cpu=500m"},
      {"a native sidecar",
       running_as(1, app() + ", initContainers: [{name: p, restartPolicy: Always, resources: {requests: {cpu: 1}}}]"),
       deployment(2), "pods=2 requests.cpu=3"},
      {"defaults come after injection",
       injector("when: [{}], containers: [{name: proxy}]") + range("type: Container, defaultRequest: {cpu: 100m}"),
       deployment(1), "pods=1 requests.cpu=600m"},
      {"all parts of an entry must match",
       injector("when: [{podLabels: {matchLabels: {a: b}}, podAnnotations: {matchLabels: {c: d}}}], containers: [" +
                proxy() + "]"),
       marked("labels: {a: b}"), "pods=1 requests.cpu=500m"},
      {"a RuntimeClass", object("node.k8s.io/v1", "RuntimeClass", "kata", "overhead: {podFixed: {cpu: 100m}}"),
       deployment(1, kata), "pods=1 requests.cpu=600m"},
      {"or what stored pods show of it", running_as(1, kata + ", overhead: {cpu: 100m}"), deployment(1, kata),
       "pods=1 requests.cpu=600m"},
      {"not after leaving it", running_as(1, kata + ", overhead: {cpu: 100m}"), deployment(1, app("500m", "app:2")),
       "pods=1 requests.cpu=500m"},
      {"a VerticalPodAutoscaler", sized_down + vertical("Auto"), deployment(2), "pods=2 requests.cpu=400m"},
      {"one that only recommends", sized_down + vertical("Off"), deployment(2), "pods=2 requests.cpu=700m"},
  });
  CHECK_THAT(summary(Cluster(sized_down + vertical("Auto") + quota("pods: 1")).apply(deployment(2))),
             Catch::EndsWith("The sizes are those of its stored pods, since VerticalPodAutoscaler v sets them."));
}

TEST_CASE("a workload that lost its last pod in a rollout gets the sidecars that all its neighbours have",
          "[forecast]") {
  const Text meshed = running_as(1, app_and(proxy()));
  const Text plain =
      workload("StatefulSet", "", app(), "plain, uid: plain") + pod("plain-0" + owned_by("StatefulSet", "plain"));
  const Text db = workload("StatefulSet", "", app(), "db, uid: db");
  const Text updating = workload("StatefulSet", "", app(), "db, uid: db, generation: 2");
  check_sizes({
      {"all have it", meshed + updating, db, "pods=1 requests.cpu=750m"},
      {"its controller has seen the change",
       meshed + object("apps/v1", "StatefulSet", "db, uid: db",
                       "spec: {template: {spec: {" + app() + "}}}\nstatus: {currentRevision: a, updateRevision: b}"),
       db, "pods=1 requests.cpu=750m"},
      {"one has not", meshed + plain + updating, db, "pods=1 requests.cpu=500m"},
      {"it is in no rollout", meshed + db, db, "pods=1 requests.cpu=500m"},
      {"it is new", meshed, db, "pods=1 requests.cpu=500m"},
  });
  CHECK_THAT(summary(Cluster(meshed + updating + quota("requests.cpu: 1")).apply(db)),
             Catch::EndsWith("Raise q to 1500m. Each pod gets proxy injected, as the other pods of its namespace show, "
                             "which adds requests.cpu=250m."));
}

TEST_CASE("the shipped Injectors follow their projects' switches", "[forecast]") {
  const Text plain = "pods=1 requests.cpu=500m";
  const Text istio = web("labels: {istio-injection: enabled}");
  const Text with_istio = "limits.cpu=2 limits.memory=1Gi pods=1 requests.cpu=600m requests.memory=128Mi";
  const Text istio_runs =
      istio + running_as(1, app() +
                                ", initContainers: [{name: istio-proxy, restartPolicy: Always, resources: "
                                "{requests: {cpu: 30m}}}]");
  const Text linkerd = web("annotations: {linkerd.io/inject: enabled, config.linkerd.io/proxy-cpu-request: 50m}");
  const Text vault = "annotations: {vault.hashicorp.com/agent-inject: 'true', ";
  check_sizes({
      {"none", "", marked(""), plain},
      {"Istio by namespace", istio, marked(""), with_istio},
      {"by revision", web("labels: {istio.io/rev: canary}"), marked(""), with_istio},
      {"by pod", "", marked("labels: {sidecar.istio.io/inject: 'true'}"), with_istio},
      {"opted out", istio, marked("labels: {sidecar.istio.io/inject: 'false'}"), plain},
      {"hostNetwork", istio, marked("", app() + ", hostNetwork: true"), plain},
      {"one size drops the other three", istio, marked("annotations: {sidecar.istio.io/proxyCPU: 300m}"),
       "pods=1 requests.cpu=800m"},
      {"a running workload opts out", istio_runs, marked("labels: {sidecar.istio.io/inject: 'false'}"), plain},
      {"it resizes its proxy", istio_runs, marked("annotations: {sidecar.istio.io/proxyCPU: 300m}"),
       "pods=1 requests.cpu=800m"},
      {"it adds Vault", istio_runs, marked(vault + "}"),
       "limits.cpu=500m limits.memory=128Mi pods=1 requests.cpu=780m requests.memory=64Mi"},
      {"Linkerd has no size", "", marked("annotations: {linkerd.io/inject: ingress}"), plain},
      {"but the namespace's", linkerd, marked(""), "pods=1 requests.cpu=550m"},
      {"or the pod's", linkerd, marked("annotations: {config.linkerd.io/proxy-cpu-request: 70m}"),
       "pods=1 requests.cpu=570m"},
      {"disabled", linkerd, marked("annotations: {linkerd.io/inject: disabled}"), plain},
      {"Vault", "", marked(vault + "vault.hashicorp.com/agent-requests-mem: 32Mi}"),
       "limits.cpu=500m limits.memory=128Mi pods=1 requests.cpu=750m requests.memory=32Mi"},
      {"its init container alone", "", marked(vault + "vault.hashicorp.com/agent-pre-populate-only: 'true'}"),
       "limits.cpu=500m limits.memory=128Mi pods=1 requests.cpu=500m requests.memory=64Mi"},
  });
}

TEST_CASE("a bad Injector is refused with its field's path", "[forecast]") {
  const Text all = "when: [{}], ";
  for (const auto& [spec, fault] : std::vector<std::pair<Text, Text>>{
           {"containers: [{name: a}]", "spec.when: is required"},
           {all, "spec.containers: is required"},
           {"when: [{podLabel: {}}]", "spec.when[0].podLabel: is not a field here (did you mean podLabels?)"},
           {"when: [{podLabels: {matchExpressions: [{key: a, operator: Is}]}}]",
            "spec.when[0].podLabels.matchExpressions[0].operator: "},
           {all + "containers: [{}]", "spec.containers[0].name: is required"},
           {all + "containers: [{name: a}, {name: a}]", "spec.containers[1].name: is that of an earlier container"},
           {all + "containers: [{name: a, resources: {requests: {cpu: lots}}}]",
            "spec.containers[0].resources.requests.cpu: \"lots\" is not a quantity"},
           {all + "containers: [{name: a, resources: {requests: {cpu: 2}, limits: {cpu: 1}}}]",
            "spec.containers[0].resources.requests.cpu: is above its limit of 1"},
           {all + "containers: [{name: a, restartPolicy: Always}]", "spec.containers[0].restartPolicy: can only be"}})
    CHECK_THROWS_WITH(objects_of(injector(spec)), Catch::Contains(fault));
}

}  // namespace allot::forecast_tests::sidecars
