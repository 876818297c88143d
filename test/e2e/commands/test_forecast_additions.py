"""The webhook, `check` and `status` forecast what webhooks, autoscalers and operators add to a workload."""

import json

import pytest

from harness import mesh
from harness.objects import claim, manifest, pod, pod_spec, unique, workload
from harness.programs import wait_for
from harness.tenant import HALF, Tenant


@pytest.fixture
def tenant(stock_lab):
    allot = stock_lab.allot()
    stock_lab.register(allot)
    return lambda hard, labels=None: Tenant(stock_lab, allot, hard, labels)


def wait_for_warning(team, obj, text):
    wait_for(f"a warning with {text!r}", lambda: text in " ".join(team.lab.api.create(obj, dry_run=True).warnings))


def test_a_declared_sidecar_leaves_room_for_as_many_pods_as_forecast(stock_lab, tenant):
    mesh.install_mesh(stock_lab)
    team = tenant({"requests.cpu": "3"}, {mesh.LABEL: "declared"})
    wait_for_warning(team, team.deployment(6), "Injector")
    (said,) = team.check(team.deployment(6))
    assert said.startswith("api: 4 of 6 replicas fit: each needs requests.cpu=750m, and quota q has 3 of 3 free. "
                           "Raise q to 4500m. Each pod gets proxy injected, as Injector mesh-")
    assert team.apply(team.deployment(6)) == [said]
    team.settle(["500m"] * 4, "exceeded quota")
    (said,) = team.blocked()
    assert "4 of 6 replicas fit" in said and "Raise q to 4500m" in said and "as its stored pods show" in said


def test_a_sidecar_that_only_stored_pods_show_stops_a_rollout(stock_lab, tenant):
    mesh.install_mesh(stock_lab)
    team = tenant({"requests.cpu": "2"}, {mesh.LABEL: "learnt"})
    assert team.apply(team.deployment(2)) == []
    team.settle(["500m"] * 2)
    team.wait_until_cached(1.5)
    stuck = ["api: rollout cannot start: it needs requests.cpu=650m more, and quota q has 500m of 2 free. Set "
             "maxUnavailable: 1 or raise q to 2150m. Each pod gets proxy injected, as its stored pods show, which adds "
             "requests.cpu=250m, requests.memory=64Mi."]
    smaller = team.deployment(2, {"cpu": "400m"})
    assert team.check(smaller) == stuck
    assert team.apply(smaller) == stuck
    team.settle(["500m"] * 2, "requested: requests.cpu=650m")
    assert team.blocked() == stuck

    stock_lab.api.patch(team.quota, {"spec": {"hard": {"requests.cpu": "2150m"}}}).must()
    team.settle(["400m"] * 2)
    assert team.blocked() == []


def test_an_autoscaler_and_a_replication_controller_get_as_far_as_forecast(stock_lab, tenant):
    stock_lab.component("kube-controller-manager", "--controllers=horizontalpodautoscaling,replicationcontroller")
    team = tenant({"requests.cpu": "2"})
    assert team.apply(team.deployment(1)) == []
    team.settle(["500m"])
    team.wait_until_cached(0.5)
    autoscaler = manifest("autoscaling/v2", "HorizontalPodAutoscaler", "h", team.name, spec={
        "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "api"},
        "minReplicas": 6, "maxReplicas": 8})
    short = ["api: 4 of 6 replicas fit (the minimum of HorizontalPodAutoscaler h): each needs requests.cpu=500m, and "
             "quota q has 2 of 2 free, counting what it holds now. Raise q to 3."]
    assert team.check(autoscaler) == short
    assert team.apply(autoscaler) == short
    team.settle(["500m"] * 4, "exceeded quota")
    assert stock_lab.api.get(team.deployment(1))["spec"]["replicas"] == 6
    assert team.blocked()[0].startswith("api: 4 of 6 replicas fit")
    stock_lab.api.delete(autoscaler).must()

    team = tenant({"pods": "2"})
    legacy = manifest("v1", "ReplicationController", "legacy", team.name, spec={
        "replicas": 5, "template": {"metadata": {"labels": {"app": "legacy"}}, "spec": pod_spec(HALF)}})
    assert team.apply(legacy) == [
        "legacy: 2 of 5 replicas fit: each needs pods=1, and quota q has 2 of 2 free. Raise q to 5."]
    team.settle(["500m"] * 2, "exceeded quota")
    stock_lab.api.delete(legacy).must()


def test_overhead_claims_revisions_and_orphans(stock_lab, tenant):
    runtime = stock_lab.create(manifest("node.k8s.io/v1", "RuntimeClass", None, handler="kata",
                                        overhead={"podFixed": {"cpu": "250m"}}))
    team = tenant({"requests.cpu": "1500m"})
    sandboxed = team.deployment(3)
    sandboxed["spec"]["template"]["spec"]["runtimeClassName"] = runtime["metadata"]["name"]
    wait_for_warning(team, sandboxed, "2 of 3")
    assert "2 of 3 replicas fit: each needs requests.cpu=750m" in team.apply(sandboxed)[0]
    team.settle(["500m"] * 2, "exceeded quota")
    assert "2 of 3 replicas fit: each needs requests.cpu=750m" in team.blocked()[0]

    team = tenant({"requests.storage": "5Gi"})
    scratch = {"name": "scratch", "ephemeral": {"volumeClaimTemplate": {"spec": claim(team.name, "10Gi")["spec"]}}}
    assert "requests.storage=10Gi" in team.apply(pod(team.name, "render", HALF, volumes=[scratch]))[0]
    team.settle(["500m"], "exceeded quota")

    team = tenant({"pods": "2"})
    database = workload("StatefulSet", team.name, "db", 2, HALF)
    assert team.apply(database) == []
    team.settle(["500m"] * 2)
    team.kubectl("delete", "statefulset/db", "--cascade=orphan")
    wait_for("allot to see the orphans", lambda: not stock_lab.api.create(database, dry_run=True).warnings)
    assert team.check(database) == team.apply(database) == []
    wait_for("the pods to be adopted", lambda: stock_lab.api.get(database)["status"].get("readyReplicas") == 2)


def definition(group, kind, version):
    plural = kind.lower() + "s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return manifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{plural}.{group}", spec={
        "group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural},
        "versions": [{"name": version, "served": True, "storage": True, "schema": schema}]})


def test_kinds_whose_definitions_come_later_are_picked_up(stock_lab):
    lab, group = stock_lab, unique("g") + ".example.com"
    spec = {"group": group, "kind": "Train", "resource": "trains",
            "podSets": [{"count": [{"path": "spec.cars"}], "resources": "spec.each"}]}
    allot = lab.allot()
    lab.register(allot, workloadKinds=[spec])
    lab.create(manifest("allot.dev/v1alpha1", "WorkloadKind", None, spec=spec))
    size = {"requests": HALF}
    for version, kind, fields in [
            (f"{group}/v1", "Train", {"cars": 3, "each": size}),
            ("postgresql.cnpg.io/v1", "Cluster", {"instances": 3, "resources": size}),
            ("argoproj.io/v1alpha1", "Rollout", {"replicas": 3, "strategy": {"blueGreen": {}},
                                                 "template": {"spec": pod_spec(HALF)}})]:
        team = Tenant(lab, allot, {"requests.cpu": "1"})
        lab.create(definition(version.split("/")[0], kind, version.split("/")[1]))
        written = manifest(version, kind, "it", team.name, spec=fields)
        wait_for_warning(team, written, "2 of 3 replicas fit")
        said = team.check(written)
        assert team.apply(written) == said == team.blocked()
        # Only a watch can tell the webhook of the stored object.
        wait_for_warning(team, team.deployment(1), "once other workloads have their pods")


def test_injectors_and_workload_kinds_are_validated_and_only_advise(stock_lab, tenant):
    team = tenant({"requests.cpu": "1"}, {"allot.dev/workloads": "strict"})

    def injector(resources):
        here = {"matchLabels": {"kubernetes.io/metadata.name": team.name}}
        return manifest("allot.dev/v1alpha1", "Injector", None, spec={
            "when": [{"namespaceLabels": here}], "containers": [{"name": "proxy", "resources": resources}]})

    kind = manifest("allot.dev/v1alpha1", "WorkloadKind", None, spec={
        "group": "a.io", "kind": "A", "resource": "as", "podSets": [{"template": "$.spec"}]})
    for bad, path in [(injector({"requests": {"cpu": "lots"}}), "spec.containers[0].resources.requests.cpu"),
                      (injector({"requests": {"cpu": 2}, "limits": {"cpu": 1}}),
                       "spec.containers[0].resources.requests.cpu"),
                      (kind, "spec.podSets[0].template")]:
        refused = stock_lab.kubectl("apply", "-f", "-", stdin=json.dumps(bad))
        assert refused.returncode == 1 and path in refused.stderr, refused.stderr

    stock_lab.create(injector({"requests": {"cpu": "64"}}))
    wait_for_warning(team, team.deployment(1), "Injector")
    assert "0 of 1 replicas fit" in team.apply(team.deployment(1))[0]
    team.settle(["500m"])
    team.wait_until_cached(0.5)
    assert stock_lab.api.create(team.deployment(3) | {"metadata": {"name": "big", "namespace": team.name}}).code == 403
