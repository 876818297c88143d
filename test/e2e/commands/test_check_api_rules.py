"""`allot check` refuses and merges as a real API server and kubectl do."""

import copy
import json

import pytest

from harness.checking import as_stream, check_report
from harness.objects import claim, limit_range, manifest, pod, pod_spec, resource_quota, service, unique, workload
from harness.programs import wait_for

GPU, PAGES = "example.com/gpu", "hugepages-2Mi"
OK, REFUSED = True, False


def quota(hard, *scopes, **spec):
    return resource_quota(None, hard, scopes=list(scopes), **spec)


def selecting(*names):
    return {"matchExpressions": [{"scopeName": name, "operator": "Exists"} for name in names]}


def ranged(kind="Container", **item):
    return limit_range(None, {"type": kind, **item})


def deployment(*arguments, **spec):
    made = workload("Deployment", None, "api", 1)
    made["spec"]["template"]["spec"] = pod_spec(*arguments, **spec)
    return made


def with_pods(obj, **spec):
    obj = copy.deepcopy(obj)
    obj["spec"]["template"]["spec"].update(spec)
    return obj


def stateful_set(name="db", **spec):
    return workload("StatefulSet", None, name, 0, **spec)


def daemon_set(**rolling_update):
    made = workload("DaemonSet", None, "agent", 0, updateStrategy={"rollingUpdate": rolling_update})
    del made["spec"]["replicas"]
    return made


def job(name="once", cpu="1", labels=None, **spec):
    template = {"metadata": {"labels": labels or {}}, "spec": pod_spec({"cpu": cpu}, restartPolicy="Never")}
    return manifest("batch/v1", "Job", name, spec={"template": template, **spec})


def cron_job(name):
    return manifest("batch/v1", "CronJob", name, spec={"schedule": "0 0 1 1 *", "jobTemplate": {"spec": job()["spec"]}})


def autoscaler(**spec):
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "api"}
    return manifest("autoscaling/v2", "HorizontalPodAutoscaler", "api", spec={"scaleTargetRef": target, **spec})


def labelled(labels):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a", "labels": labels}}


def renamed(obj, old, new):
    assert f'"{old}"' in json.dumps(obj)
    return json.loads(json.dumps(obj).replace(f'"{old}"', f'"{new}"'))


# The arguments of pod_spec, each with the verdict on a Pod and on a template, which gets no defaults.
RESOURCES = [
    (OK, OK, {GPU: 1}, {GPU: 1}, {}),
    (OK, OK, {}, {GPU: 1}, {}),
    (REFUSED, REFUSED, {GPU: 1}, {}, {}),
    (REFUSED, REFUSED, {GPU: 1}, {GPU: 2}, {}),
    (REFUSED, REFUSED, {}, {GPU: "500m"}, {}),
    (REFUSED, REFUSED, {}, {"gpu": 1}, {}),
    (REFUSED, REFUSED, {}, {"requests.example.com/gpu": 1}, {}),
    (REFUSED, REFUSED, {}, {"example.com/a/b": 1}, {}),
    (REFUSED, REFUSED, {"storage": "1Gi"}, {}, {}),
    (REFUSED, REFUSED, {"CPU": 1}, {}, {}),
    (OK, OK, {"kubernetes.io/batch-cpu": "500m"}, {}, {}),
    (OK, OK, {}, {PAGES: "4Mi", "memory": "1Gi"}, {}),
    (REFUSED, REFUSED, {}, {PAGES: "4Mi"}, {}),
    (REFUSED, REFUSED, {}, {PAGES: "3Mi", "cpu": 1}, {}),
    (REFUSED, REFUSED, {PAGES: "2Mi"}, {PAGES: "4Mi", "cpu": 1}, {}),
    (OK, OK, {"cpu": 1}, {}, {"resources": {"requests": {"cpu": 1}}}),
    (REFUSED, REFUSED, {"cpu": "1001m"}, {}, {"resources": {"requests": {"cpu": 1}}}),
    (REFUSED, OK, {}, {"cpu": 2}, {"resources": {"requests": {"cpu": 1}}}),
    (REFUSED, OK, {"cpu": 2}, {}, {"resources": {"limits": {"cpu": 1}}}),
    (REFUSED, REFUSED, {"cpu": 1}, {"cpu": 3}, {"resources": {"limits": {"cpu": 2}}}),
    (REFUSED, REFUSED, {}, {}, {"resources": {"requests": {"cpu": 2}, "limits": {"cpu": 1}}}),
    (REFUSED, REFUSED, {}, {}, {"resources": {"limits": {GPU: 1}}}),
    (REFUSED, REFUSED, {}, {}, {"resources": {"requests": {"ephemeral-storage": "1Gi"}}}),
    (OK, OK, {}, {}, {"priorityClassName": "system-cluster-critical"}),
    (REFUSED, OK, {}, {}, {"priorityClassName": "absent"}),
    (REFUSED, OK, {}, {}, {"runtimeClassName": "absent"}),
]

NEW_OBJECTS = [
    (OK, quota({"pods": 1, "cpu": "500m", "count/replicasets.apps": 1, f"requests.{GPU}": 1, PAGES: "2Mi"})),
    (OK, quota({"requests.ephemeral-storage": "1Gi", "services.nodeports": 1, f"limits.{GPU}": 1})),
    *((REFUSED, quota({key: 1})) for key in ["deployments", "storage", "limits.storage", "request.cpu", "gpu", "a/b/c",
                                             "limits.hugepages-2Mi", "count/", "Pods"]),
    *((REFUSED, quota({key: "1500m"})) for key in ["pods", "count/pods", "services.loadbalancers"]),
    (OK, quota({f"requests.{GPU}": "1500m", "requests.storage": "1.2Gi"})),
    (REFUSED, quota({"gold.storageclass.storage.k8s.io/requests.storage": "1.2Gi"})),
    (OK, quota({"pods": 1, "count/pods": 1}, "BestEffort")),
    (REFUSED, quota({"cpu": 1}, "BestEffort")),
    (OK, quota({"limits.memory": "1Gi", f"requests.{GPU}": 1}, "NotBestEffort", "Terminating")),
    (REFUSED, quota({"pods": 1}, "Terminating", "NotTerminating")),
    (REFUSED, quota({"pods": 1}, scopeSelector=selecting("BestEffort", "NotBestEffort"))),
    (OK, quota({"pods": 1}, "BestEffort", scopeSelector=selecting("NotBestEffort"))),
    (REFUSED, quota({"services": 1}, "NotTerminating")),
    (REFUSED, quota({f"requests.{PAGES}": "2Mi"}, scopeSelector=selecting("PriorityClass"))),
    (REFUSED, quota({"requests.storage": "1Gi"}, scopeSelector=selecting("PriorityClass"))),
    (OK, quota({"requests.storage": "1Gi"}, scopeSelector=selecting("VolumeAttributesClass"))),
    (REFUSED, quota({"pods": 1}, scopeSelector=selecting("VolumeAttributesClass"))),
    (OK, ranged(min={"cpu": 1}, defaultRequest={"cpu": 1}, default={"cpu": 2}, max={"cpu": 2})),
    (REFUSED, ranged(min={"cpu": 2}, max={"cpu": 1})),
    (REFUSED, ranged(default={"cpu": 2}, max={"cpu": 1})),
    (REFUSED, ranged(defaultRequest={"cpu": 2}, max={"cpu": 1})),
    (REFUSED, ranged(defaultRequest={"cpu": 2}, default={"cpu": 1})),
    (REFUSED, ranged(min={"cpu": 2}, default={"cpu": 1})),
    (REFUSED, ranged(min={"cpu": 2}, defaultRequest={"cpu": 1})),
    (REFUSED, ranged(maxLimitRequestRatio={"cpu": "999m"})),
    (OK, ranged(min={"cpu": "100m"}, max={"cpu": "300m"}, maxLimitRequestRatio={"cpu": 3})),
    (REFUSED, ranged(min={"cpu": "100m"}, max={"cpu": "300m"}, maxLimitRequestRatio={"cpu": "3001m"})),
    (OK, ranged(max={GPU: 2})),
    (REFUSED, ranged(max={GPU: 2}, defaultRequest={GPU: 1})),
    (REFUSED, ranged(default={PAGES: "4Mi"}, defaultRequest={PAGES: "2Mi"})),
    (REFUSED, ranged(max={"storage": "1Gi"})),
    (REFUSED, ranged(max={"requests.cpu": 1})),
    (OK, ranged("Pod", min={"cpu": 1}, max={"cpu": 2})),
    (REFUSED, ranged("Pod", min={"cpu": 2}, max={"cpu": 1})),
    (REFUSED, ranged("Pod", defaultRequest={"cpu": 1})),
    (OK, ranged("PersistentVolumeClaim", min={"storage": "1Gi"}, default={"storage": "2Gi"})),
    (REFUSED, ranged("PersistentVolumeClaim", max={"memory": "1Gi"})),
    (REFUSED, limit_range(None, {"type": "Container"}, {"type": "Container"})),
    (REFUSED, claim(None, "0")),
    (OK, service(None, "web", type="LoadBalancer")),
    (REFUSED, service(None, "web", type="Loadbalancer")),
    (OK, workload("Deployment", None, "api", 1, strategy={"rollingUpdate": {"maxSurge": 0}})),
    (REFUSED, workload("Deployment", None, "api", 1,
                       strategy={"rollingUpdate": {"maxSurge": 0, "maxUnavailable": "0%"}})),
    (REFUSED, workload("Deployment", None, "api", 1, strategy={"type": "Recreate", "rollingUpdate": {}})),
    (OK, workload("Deployment", None, "api", 1, strategy={"type": "Recreate", "rollingUpdate": None})),
    (OK, workload("Deployment", None, "api", 1,
                  strategy={"rollingUpdate": {"maxSurge": "150%", "maxUnavailable": "100%"}})),
    (REFUSED, workload("Deployment", None, "api", 1, strategy={"rollingUpdate": {"maxUnavailable": "101%"}})),
    (REFUSED, workload("Deployment", None, "api", 1, selector={"matchLabels": {"app": "other"}})),
    (OK, stateful_set(updateStrategy={"type": "OnDelete"})),
    (REFUSED, stateful_set(updateStrategy={"type": "OnDelete", "rollingUpdate": {"partition": 0}})),
    (OK, daemon_set(maxSurge=1, maxUnavailable=0)),
    (REFUSED, daemon_set(maxSurge=1)),
    (REFUSED, daemon_set(maxUnavailable=0)),
    (REFUSED, daemon_set(maxSurge="101%", maxUnavailable=0)),
    *((REFUSED, with_pods(obj, **spec)) for obj in [deployment(), stateful_set(), daemon_set()]
      for spec in [{"activeDeadlineSeconds": 60}, {"restartPolicy": "Never"}]),
    (OK, with_pods(job(), activeDeadlineSeconds=60, restartPolicy="OnFailure")),
    (REFUSED, with_pods(job(), restartPolicy="Always")),
    (OK, autoscaler(minReplicas=4, maxReplicas=4)),
    (REFUSED, autoscaler(minReplicas=5, maxReplicas=4)),
    (REFUSED, autoscaler(maxReplicas=0)),
    *((REFUSED, resource_quota(None, {"pods": 1}, name)) for name in ["Budget", "a b", "caf\u00e9", "a_b", "a" * 254]),
    (OK, resource_quota(None, {"pods": 1}, "a.b-" + "c" * 249)),
    (REFUSED, renamed(deployment(), "api", "Api")),
    (OK, renamed(deployment(), "api", "a.b")),
    (REFUSED, stateful_set("a.b")),
    (REFUSED, service(None, "a.b")),
    (REFUSED, service(None, "a" * 64)),
    (REFUSED, service(None, "1st")),
    (OK, job("a" * 63)),
    (REFUSED, job("a" * 64)),
    (OK, cron_job("a" * 52)),
    (REFUSED, cron_job("a" * 53)),
    (OK, manifest("rbac.authorization.k8s.io/v1", "Role", "Team:Lead")),
    (OK, labelled({"version": "1.0", "empty": ""})),
    (REFUSED, labelled({"version": 1.0})),
    (REFUSED, labelled({"team": "Shop Team"})),
    (REFUSED, {**labelled({}), "metadata": {"name": "a", "annotations": {"a b": "c"}}}),
    (REFUSED, renamed(deployment({"cpu": 1}), "requests", "request")),
    (REFUSED, renamed(deployment({"cpu": 1}), "resources", "Resources")),
    (REFUSED, renamed(deployment({"cpu": 1}), "containers", "contianers")),
    (REFUSED, renamed(deployment(), "replicas", "replica")),
    (REFUSED, renamed(quota({"pods": 1}), "hard", "hrad")),
    (REFUSED, renamed(ranged(default={"cpu": 1}), "default", "defaults")),
    (REFUSED, renamed(deployment(), "Deployment", "Deployments")),
    (REFUSED, renamed(deployment(), "apps/v1", "v1")),
    (REFUSED, renamed(deployment(), "apps/v1", "app/v1")),
    (REFUSED, renamed(deployment(), "apps/v1", "extensions/v1beta1")),
]


def placed(obj, ns):
    return {**obj, "metadata": {**obj["metadata"], "namespace": ns}}


def is_accepted(lab, obj):
    """By a dry run, with the strict field validation that kubectl asks for."""
    prefix = "/api/v1" if obj["apiVersion"] == "v1" else f"/apis/{obj['apiVersion']}"
    path = f"{prefix}/namespaces/{obj['metadata']['namespace']}/{obj['kind'].lower()}s"
    return lab.api.send("POST", path + "?dryRun=All&fieldValidation=Strict", obj).ok


def test_a_new_object_is_refused_where_the_api_server_refuses_it(stock_lab):
    lab, ns, snapshot = stock_lab, stock_lab.namespace(), stock_lab.folder / "classes.json"
    snapshot.write_text(as_stream(*lab.api.list("scheduling.k8s.io/v1", "PriorityClass"),
                                  manifest("node.k8s.io/v1", "RuntimeClass", "other", handler="other")))
    rows = [(verdict, verdict, obj) for verdict, obj in NEW_OBJECTS]
    for as_pod, as_template, requests, limits, more in RESOURCES:
        # check also fails a template whose pods would be refused.
        rows += [(as_pod, as_pod, pod(None, "p", requests, limits, **more)),
                 (as_template, as_pod, deployment(requests, limits, **more))]
    wrong = []
    for real, checked, obj in rows:
        errors = check_report(json.dumps(obj), "--state", snapshot, "--kube-version=1.34")["errors"]
        if (is_accepted(lab, placed(obj, ns)), not errors) != (real, checked):
            wrong.append((obj, f"expected {real} and {checked}", errors))
    assert not wrong, "\n".join(map(str, wrong))


def database(ns, size="1Gi", **spec):
    template = {"metadata": {"name": "data"}, "spec": claim(None, size, **spec)["spec"]}
    return workload("StatefulSet", ns, "db", 0, volumeClaimTemplates=[template])


def test_a_change_is_refused_where_the_api_server_refuses_it(stock_lab):
    lab, ns, growing, fixed = stock_lab, stock_lab.namespace(), unique("growing"), unique("fixed")
    for name in growing, fixed:
        lab.create(manifest("storage.k8s.io/v1", "StorageClass", name, provisioner="disks.example.com",
                            allowVolumeExpansion=name == growing))

    def data(size, name="data", storage_class=growing):
        return claim(ns, size, name, storageClassName=storage_class)

    stored = [data("20Gi"), data("10Gi", "fixed", fixed), data("10Gi", "pending"), database(ns),
              resource_quota(ns, {"pods": 1}, scopes=["NotTerminating"])]
    assert lab.kubectl("apply", "-f", "-", stdin=as_stream(*stored)).returncode == 0
    for bound in stored[:2]:
        lab.api.patch(bound, {"status": {"phase": "Bound", "capacity": {"storage": "10Gi"}}}, "status").must()
    wait_for("the class", lambda: lab.kubectl("apply", "--dry-run=server", "-f", "-",
                                              stdin=json.dumps(data("30Gi"))).returncode == 0)
    rows = [
        (OK, data("30Gi")), (OK, data("11Gi")), (REFUSED, data("10Gi")), (REFUSED, data("20Gi", storage_class=fixed)),
        (OK, data("10Gi", "fixed", fixed)), (REFUSED, data("11Gi", "fixed", fixed)), (REFUSED, data("11Gi", "pending")),
        (REFUSED, claim(ns, "20Gi", "data", storageClassName=growing, volumeMode="Block")),
        (REFUSED, claim(ns, "20Gi", "data", storageClassName=growing, accessModes=["ReadWriteMany"])),
        (OK, claim(ns, "10Gi", "pending", storageClassName=growing, volumeName="disk")),
        (OK, database(ns, "1024Mi", volumeMode="Filesystem")), (REFUSED, database(ns, "2Gi")),
        (REFUSED, database(ns, storageClassName=fixed)), (REFUSED, database(ns, accessModes=["ReadWriteMany"])),
        (REFUSED, workload("StatefulSet", ns, "db", 0)),
        (OK, resource_quota(ns, {"pods": 2}, scopes=["NotTerminating"])), (REFUSED, resource_quota(ns, {"pods": 1})),
    ]
    for verdict, obj in rows:
        real = lab.kubectl("apply", "--dry-run=server", "-f", "-", stdin=json.dumps(obj))
        errors = check_report(json.dumps(obj), "--kubeconfig", lab.plane.kubeconfig)["errors"]
        assert (real.returncode == 0, not errors) == (verdict, verdict), (obj, real.stderr, errors)


def selecting_tier(obj):
    obj = copy.deepcopy(obj)
    obj["spec"]["selector"]["matchLabels"] = obj["spec"]["template"]["metadata"]["labels"] = {"tier": "web"}
    return obj


def strategy(name, **given):
    return workload("Deployment", None, name, 0, **({"strategy": given} if given else {}))


def bare_pod(cpu="1", limits=None, **spec):
    return pod(None, "bare", {"cpu": cpu}, {"memory": "1Gi"} if limits is None else limits, **spec)


def placed_pod(node="one", deadline=3600):
    return pod(None, "placed", nodeName=node, activeDeadlineSeconds=deadline)


STORED = [job(), job("held", suspend=True), job("indexed", completionMode="Indexed", completions=2, parallelism=2),
          strategy("plain"), strategy("tuned", rollingUpdate={"maxSurge": 1}), strategy("typed", type="RollingUpdate"),
          stateful_set(), stateful_set("parallel", podManagementPolicy="Parallel"), daemon_set(), bare_pod(),
          service(None, "headless", clusterIP="None"), placed_pod(), workload("ReplicaSet", None, "set", 0)]

# Each has the verdict on a client-side and on a server-side apply.
CHANGES = [
    *((OK, OK, obj) for obj in STORED),
    (REFUSED, REFUSED, job(cpu="500m")),
    (OK, OK, job(cpu="1000m", parallelism=3, activeDeadlineSeconds=60)),
    (REFUSED, REFUSED, job(labels={"chart": "v2"})),
    (REFUSED, REFUSED, job(completions=2)),
    (REFUSED, REFUSED, with_pods(job(), nodeSelector={"pool": "a"})),
    (OK, OK, with_pods(job("held", suspend=True, labels={"chart": "v2"}), nodeSelector={"pool": "a"})),
    (REFUSED, REFUSED, job("held", "500m", suspend=True)),
    (OK, OK, job("indexed", completionMode="Indexed", completions=3, parallelism=3)),
    (REFUSED, REFUSED, job("indexed", completionMode="Indexed", completions=3, parallelism=2)),
    (REFUSED, REFUSED, job("indexed", completions=2, parallelism=2)),
    (REFUSED, REFUSED, job("indexed", completionMode="Indexed", completions=2, parallelism=2, backoffLimitPerIndex=1)),
    (REFUSED, REFUSED, job(managedBy="example.com/other")),
    *((REFUSED, REFUSED, selecting_tier(obj))
      for obj in [strategy("plain"), stateful_set(), daemon_set(), workload("ReplicaSet", None, "set", 0)]),
    (OK, REFUSED, strategy("plain", type="Recreate")),
    (OK, REFUSED, strategy("typed", type="Recreate")),
    (OK, OK, strategy("tuned", type="Recreate")),
    (OK, REFUSED, strategy("plain", type="Recreate", rollingUpdate=None)),
    (REFUSED, REFUSED, stateful_set(updateStrategy={"type": "OnDelete"})),
    (OK, REFUSED, stateful_set(updateStrategy={"type": "OnDelete", "rollingUpdate": None})),
    (OK, OK, stateful_set(podManagementPolicy="OrderedReady", minReadySeconds=5)),
    (REFUSED, REFUSED, stateful_set(podManagementPolicy="Parallel")),
    (REFUSED, REFUSED, stateful_set("parallel")),
    (REFUSED, REFUSED, stateful_set(serviceName="db")),
    (OK, OK, bare_pod("1000m", activeDeadlineSeconds=60)),
    (REFUSED, REFUSED, bare_pod("500m")),
    (REFUSED, REFUSED, bare_pod(limits={})),
    (REFUSED, REFUSED, bare_pod(restartPolicy="Never")),
    (REFUSED, REFUSED, bare_pod(initContainers=[{"name": "first", "image": "first"}])),
    (REFUSED, REFUSED, bare_pod(priorityClassName="system-cluster-critical")),
    (OK, OK, placed_pod(deadline=3599)),
    (REFUSED, REFUSED, placed_pod(deadline=3601)),
    (REFUSED, REFUSED, placed_pod(node="two")),
    (REFUSED, REFUSED, service(None, "headless", clusterIP="10.0.0.77")),
]


@pytest.mark.parametrize("server_side", [False, True], ids=["client-side", "server-side"])
def test_an_immutable_field_is_refused_where_the_api_server_refuses_it(stock_lab, server_side):
    lab, ns = stock_lab, stock_lab.namespace()
    apply = ["apply", "-n", ns, *["--server-side"] * server_side, "-f", "-"]
    created = lab.kubectl(*apply, stdin=as_stream(*STORED))
    assert created.returncode == 0, created.stderr
    state = lab.folder / f"{ns}.json"
    state.write_text(lab.kubectl("get", "-n", ns, "-o", "json", "--show-managed-fields",
                                 "jobs,deploy,rs,sts,ds,pods,services").stdout)
    wrong = []
    for *verdicts, obj in CHANGES:
        real = lab.kubectl(*apply, "--dry-run=server", stdin=json.dumps(obj))
        errors = check_report(json.dumps(obj), "--state", state, "-n", ns, "--kube-version=1.34")["errors"]
        if (real.returncode == 0, not errors) != (verdicts[server_side],) * 2:
            wrong.append((obj, real.stderr[:200], errors))
    assert not wrong, "\n".join(map(str, wrong))


@pytest.mark.parametrize("flags", [[], ["--server-side", "--force-conflicts"]], ids=["client-side", "server-side"])
def test_a_manifest_is_merged_as_kubectl_merges_it(lab, flags):
    ns = lab.namespace()
    first = workload("Deployment", ns, "api", 3, {"cpu": "100m"}, {"cpu": "1"})
    first["spec"]["template"]["spec"]["containers"].append({"name": "old", "image": "old", "resources": {}})
    assert lab.kubectl("apply", *flags, "-f", "-", stdin=json.dumps(first)).returncode == 0
    others = [{"name": "app", "resources": {"requests": {"memory": "64Mi"}}},
              {"name": "added", "image": "added", "resources": {"requests": {"cpu": "7m"}}}]
    lab.api.patch(first, {"spec": {"template": {"spec": {"containers": others}}}}, strategy="strategic-merge").must()

    def compare(change):
        wanted = copy.deepcopy(first)
        change(wanted["spec"], wanted["spec"]["template"]["spec"]["containers"])
        real = lab.kubectl("apply", *flags, "--dry-run=server", "-o", "json", "-f", "-", stdin=json.dumps(wanted))
        assert real.returncode == 0, real.stderr
        merged = check_report(json.dumps(wanted), "--kubeconfig", lab.plane.kubeconfig)["workloads"][0]
        expected = check_report(real.stdout)["workloads"][0]
        assert (merged["replicas"], merged["steady"]) == (expected["replicas"], expected["steady"]), wanted

    compare(lambda spec, containers: None)
    compare(lambda spec, containers: spec.pop("replicas"))
    compare(lambda spec, containers: containers.pop())
    compare(lambda spec, containers: containers[0].pop("resources"))
    compare(lambda spec, containers: containers[0]["resources"].pop("limits"))
    compare(lambda spec, containers: containers[0]["resources"].update(requests={"memory": "1Gi"}))
    # Another applier that states the same number shares the field, and an autoscaler takes it.
    shared = manifest("apps/v1", "Deployment", "api", ns, spec={"replicas": 3})
    assert lab.kubectl("apply", "--server-side", "--field-manager=other", "-f", "-",
                       stdin=json.dumps(shared)).returncode == 0
    compare(lambda spec, containers: spec.pop("replicas"))
    lab.api.patch(first, {"spec": {"replicas": 5}}, "scale").must()
    compare(lambda spec, containers: spec.pop("replicas"))
