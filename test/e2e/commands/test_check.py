"""`allot check` against a live cluster."""

import json
import subprocess

import yaml

from harness.checking import check_report, run_allot
from harness.objects import (claim, cluster_quota, cluster_role, limit_range, manifest, pod, resource_quota, service,
                             unique, workload)
from harness.programs import ROOT, allot_binary, tool, wait_for


def run_check(kubeconfig, *objects, flags=()):
    return subprocess.run([allot_binary(), "check", "--kubeconfig", kubeconfig, "-o", "json", *flags, "-"],
                          input="\n".join(map(json.dumps, objects)), capture_output=True, text=True, timeout=60)


def check(kubeconfig, *objects, flags=()):
    """The report, with the messages of its errors under `errors`."""
    run = run_check(kubeconfig, *objects, flags=flags)
    assert run.returncode in (0, 1), run.stderr
    report = json.loads(run.stdout)
    report["errors"] = [finding["message"] for finding in report["findings"] if finding["severity"] == "error"]
    assert run.returncode == bool(report["errors"])
    return report


def test_check_agrees_with_a_server_side_dry_run(stock_lab):
    lab, ns, fast, sandbox = stock_lab, stock_lab.namespace(), unique("fast"), unique("sandbox")
    storage_class = manifest("storage.k8s.io/v1", "StorageClass", fast, provisioner="disks.example.com")
    storage_class["metadata"]["annotations"] = {"storageclass.kubernetes.io/is-default-class": "true"}
    quota = resource_quota(ns, {"requests.cpu": "2", "limits.memory": "2Gi", "count/configmaps": 1,
                                f"{fast}.storageclass.storage.k8s.io/requests.storage": "5Gi"})
    running = pod(ns, "running", requests={"cpu": "1"}, limits={"cpu": "1"})
    lab.create(
        storage_class,
        manifest("node.k8s.io/v1", "RuntimeClass", sandbox, handler="vm", overhead={"podFixed": {"cpu": "250m"}}),
        limit_range(ns, {"type": "Container", "max": {"cpu": "1500m"}, "default": {"cpu": "500m", "memory": "1Gi"}},
                    {"type": "PersistentVolumeClaim", "max": {"storage": "10Gi"}}))
    wait_for("the LimitRange", lambda: lab.api.create(pod(ns, limits={"cpu": "9"}), dry_run=True).code == 403)
    wait_for("the default class", lambda: "storageClassName" in lab.api.create(claim(ns, "1"), True).must()["spec"])
    lab.create(running, claim(ns, "2Gi"), manifest("v1", "ConfigMap", None, ns))
    lab.create_counted(quota, {"requests.cpu": "1", "limits.memory": "1Gi", "count/configmaps": "1",
                               f"{fast}.storageclass.storage.k8s.io/requests.storage": "2Gi"})

    # Each row has the verdict that both must give, and words that both must say.
    rows = [
        (pod(ns), None),
        (running, None),
        (pod(ns, limits={"cpu": "1"}), None),
        (pod(ns, limits={"cpu": "1001m"}), "requested: requests.cpu=1001m, used: requests.cpu=1, limited"),
        (pod(ns, limits={"memory": "1025Mi"}), "requested: limits.memory=1025Mi, used: limits.memory=1Gi, limited"),
        (pod(ns, requests={"cpu": "1m"}, limits={"cpu": "2"}), "maximum cpu usage per Container is 1500m"),
        (pod(ns, requests={"cpu": "600m"}), "limit of 500m"),
        (pod(ns, requests={"cpu": "600m"}, limits={"cpu": "400m"}), "must be less than or equal to"),
        (pod(ns, limits={"cpu": "750m"}, runtimeClassName=sandbox), None),
        (pod(ns, limits={"cpu": "751m"}, runtimeClassName=sandbox), "requested: requests.cpu=1001m"),
        (claim(ns, "3Gi"), None),
        (claim(ns, "4Gi"), f"requested: {fast}.storageclass.storage.k8s.io/requests.storage=4Gi"),
        (claim(ns, "10Gi", storageClassName=""), None),
        (claim(ns, "11Gi", storageClassName=""), "maximum storage usage per PersistentVolumeClaim is 10Gi"),
        (manifest("v1", "ConfigMap", None, ns), "requested: count/configmaps=1, used: count/configmaps=1"),
    ]
    for obj, refusal in rows:
        real = lab.kubectl("apply", "--dry-run=server", "-f", "-", stdin=json.dumps(obj))
        errors = check(lab.plane.kubeconfig, obj)["errors"]
        if refusal is None:
            assert (real.returncode, errors) == (0, []), (obj, real.stderr)
        else:
            assert refusal in real.stderr and refusal in " ".join(errors), (obj, real.stderr, errors)


def test_a_stored_workload_is_not_counted_twice(stock_lab):
    lab, ns = stock_lab, stock_lab.namespace()
    lab.create(workload("Deployment", ns, "api", 3, {"cpu": "1"}))
    wait_for("the pods", lambda: len(lab.api.pods(ns)) == 3)
    lab.create(resource_quota(ns, {"requests.cpu": "4"}))

    def forecast(replicas):
        deployment = workload("Deployment", None, "api", replicas, {"cpu": "1"})
        report = check(lab.plane.kubeconfig, deployment, flags=["-n", ns])
        return report["workloads"][0]["fit"], report["quotas"][0]["used"]["requests.cpu"], len(report["errors"])

    assert [forecast(replicas) for replicas in (3, 1, 5)] == [(3, "3", 0), (1, "1", 0), (4, "4", 1)]


def test_a_snapshot_in_a_file_gives_what_the_cluster_gives(stock_lab):
    lab, ns = stock_lab, stock_lab.namespace()
    lab.create(workload("Deployment", ns, "api", 2, {"cpu": "1"}))
    wait_for("the pods", lambda: len(lab.api.pods(ns)) == 2)
    lab.create(resource_quota(ns, {"requests.cpu": "2"}))
    chart = lab.folder / "chart"
    (chart / "templates").mkdir(parents=True)
    (chart / "Chart.yaml").write_text("{apiVersion: v2, name: shop, version: 1.0.0}")
    (chart / "templates" / "api.yaml").write_text(yaml.dump(workload("Deployment", None, "api", 2, {"cpu": "900m"})))
    rendered = lab.plane.helm("template", "shop", chart).stdout

    def report(*source):
        return subprocess.run([allot_binary(), "check", *source, "-n", ns, "-"], input=rendered, capture_output=True,
                              text=True, timeout=60, env={"KUBECONFIG": str(lab.plane.kubeconfig)}).stdout

    live = report("--context", "lab")
    assert "error: Deployment/api: rollout cannot start" in live
    kinds = "resourcequotas,limitranges,pods,services,pvc,deploy,rs,sts,ds,jobs,cronjobs,storageclasses"
    for output in ["json", "yaml"]:
        state = lab.folder / f"state.{output}"
        state.write_text(lab.kubectl("get", "-n", ns, "-o", output, kinds).stdout)
        assert report("--state", state) == live


def test_a_cluster_quota_counts_the_other_namespaces(lab):
    _, (mine, other, _) = lab.team({"pods": 2})
    lab.create(pod(other))
    assert check(lab.plane.kubeconfig, pod(mine))["errors"] == []
    assert "exceeded quota" in check(lab.plane.kubeconfig, pod(mine), pod(mine))["errors"][0]


def test_the_installed_chart_tells_which_kinds_a_cluster_quota_may_count(lab):
    cluster, snapshot = ["--kubeconfig", lab.plane.kubeconfig], lab.folder / "snapshot.json"
    rendered = subprocess.run([tool("helm"), "template", "allot", ROOT / "deploy/chart", "--kube-version=1.34.3",
                               "--namespace=allot-system", "--set=countedResources={secrets}",
                               "--show-only=templates/webhook.yaml"],
                              capture_output=True, text=True, check=True).stdout
    configuration = yaml.safe_load(rendered)
    built_in = configuration["metadata"]["annotations"]["allot.dev/counted-resources"].split(",")
    built_in.remove("secrets")
    keys = {f"count/{resource}": 5 for resource in [*built_in, "secrets", "widgets.example.com"]}
    quota = json.dumps(cluster_quota({"team": unique("team")}, keys, "team"))

    def refused(*source):
        return [error["message"].split(":")[0] for error in check_report(quota, *source)["errors"]]

    assert refused() == ["spec.hard.count/secrets", "spec.hard.count/widgets.example.com"]
    lab.create(configuration)
    assert run_allot("snapshot", *cluster, "-n", lab.namespace(), snapshot).returncode == 0
    for source in cluster, ["--state", snapshot]:
        assert refused(*source) == ["spec.hard.count/widgets.example.com"]


def test_a_tenant_is_told_what_they_may_not_read(lab):
    ns, rbac = lab.namespace(), "rbac.authorization.k8s.io"
    role, _ = cluster_role("", (["", "apps", "batch"], [
        "pods", "services", "persistentvolumeclaims", "resourcequotas", "limitranges", "deployments", "replicasets",
        "statefulsets", "daemonsets", "jobs", "cronjobs"], ["list"]))
    lab.create(manifest("v1", "ServiceAccount", "ci", ns), role, service(ns),
               manifest(f"{rbac}/v1", "RoleBinding", "ci", ns, subjects=[{"kind": "ServiceAccount", "name": "ci"}],
                        roleRef={"apiGroup": rbac, "kind": "ClusterRole", "name": role["metadata"]["name"]}),
               resource_quota(ns, {"services": 1, "secrets": 0}))
    kubeconfig = lab.plane.write_kubeconfig(lab.folder / "tenant", user={"token": lab.token("ci", ns)})
    wait_for("the role", lambda: run_check(kubeconfig, pod(ns)).returncode == 0)

    report = check(kubeconfig, service(ns), manifest("v1", "Secret", None, ns))
    assert report["errors"] == ["exceeded quota: quota, requested: services=1, used: services=1, limited: services=1"]
    assert report["quotas"][0]["used"] == {"services": "1"}
    assert f"You may not list secrets in {ns}, so they are not counted." in report["notes"]
    assert any("nodes" in note for note in report["notes"])

    elsewhere = run_check(kubeconfig, pod(lab.home))
    assert elsewhere.returncode == 2 and f"you may not list resourcequotas in {lab.home}" in elsewhere.stderr
