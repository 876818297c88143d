"""`allot status`, from files and as the users of a real cluster."""

import json
import os
import subprocess

import pytest
import yaml

from harness.control_plane import TOKEN
from harness.objects import claim, cluster_quota, manifest, pod, resource_quota, unique, workload
from harness.programs import allot_binary, tool, wait_for

RBAC = "rbac.authorization.k8s.io"


def run(*words, env=None):
    result = subprocess.run([*map(str, words)], capture_output=True, text=True, timeout=60, env=env)
    assert result.returncode == 0, result.stderr
    return result.stdout


def status(*words):
    return run(allot_binary(), "status", *words)


def as_json(*words):
    report = json.loads(status("-o", "json", *words))
    return {**report, "quotas": {quota["kind"]: quota for quota in report["quotas"]}}


def with_metadata(obj, **metadata):
    return {**obj, "metadata": {**obj["metadata"], **metadata}}


def owned(obj, owner):
    return with_metadata(obj, ownerReferences=[{"uid": owner["metadata"]["uid"], "controller": True}])


def grant(lab, user, resources, namespace=None):
    prefix = "" if namespace else "Cluster"
    rule = {"apiGroups": ["*"], "resources": resources, "verbs": ["get", "list"]}
    role = manifest(f"{RBAC}/v1", f"{prefix}Role", None, namespace, rules=[rule])
    lab.create(role, manifest(f"{RBAC}/v1", f"{prefix}RoleBinding", None, namespace,
                              subjects=[{"kind": "User", "name": user}],
                              roleRef={"apiGroup": RBAC, "kind": role["kind"], "name": role["metadata"]["name"]}))
    path = f"/api/v1/namespaces/{namespace or 'default'}/{resources[0]}"
    wait_for("the role to apply", lambda: lab.api.as_user(user).send("GET", path).ok)


@pytest.fixture
def state(tmp_path):
    size = {"cpu": "500m", "memory": "768Mi"}
    api = with_metadata(workload("StatefulSet", "web", "api", 4, size), uid="api")
    disks = [{"name": f"v{i}", "awsElasticBlockStore": {"volumeID": f"vol-{i}"}} for i in range(4)]
    drivers = {"drivers": [{"name": "ebs.csi.aws.com", "allocatable": {"count": 5}}]}
    objects = [
        *(with_metadata(manifest("v1", "Namespace", name), labels={"team": "shop"}) for name in ["web", "jobs"]),
        cluster_quota({"team": "shop"}, {"pods": 3, "requests.storage": "100G"}, "shop"),
        resource_quota("web", {"requests.cpu": "1200m", "requests.memory": "4Gi", "count/deployment.apps": 1}),
        api, *(owned(pod("web", f"api-{i}", size), api) for i in range(2)),
        pod("jobs", "a\x1b[31m", nodeName="full", volumes=disks), pod("jobs", "b", nodeName="idle", volumes=disks[:1]),
        claim("jobs", "2500M"), resource_quota("jobs", {"pods": 1000}),
        *(manifest("storage.k8s.io/v1", "CSINode", name, spec=drivers) for name in ["full", "idle"])]
    (tmp_path / "state.yaml").write_text(yaml.safe_dump_all(objects))
    return tmp_path / "state.yaml"


def test_status_shows_usage_users_blocked_workloads_and_nodes(state):
    text = status("--state", state, "-n", "web")
    lines = [" ".join(line.split()) for line in text.splitlines()]
    for line in ["ClusterQuota shop", "pods 3 4 0 [####################] 133% over by 1",
                 "requests.storage 100G 2.5G 97.5G [#...................] 3%", "jobs pods=2 67%",
                 "ResourceQuota web/quota", "requests.cpu 1.2 1 200m [#################...] 83%",
                 "requests.memory 4Gi 1.5Gi 2.5Gi [########............] 38%", "StatefulSet/api requests.cpu=1 83%",
                 "count/deployment.apps 1 - - has no effect", "full ebs.csi.aws.com 5 4 [################....] 80%"]:
        assert line in lines, text
    assert "StatefulSet web/api: 2 of 4 replicas fit" in text
    assert "Did you mean count/deployments.apps?" in text
    assert "idle" not in text and "jobs/quota" not in text


def test_json_is_exact_and_names_stay_text(state):
    report = as_json("--state", state, "-n", "web")
    assert report["quotas"]["ResourceQuota"]["free"] == {"requests.cpu": "200m", "requests.memory": "2560Mi"}
    assert [(each["name"], each["replicas"], each["fit"]) for each in report["blocked"]] == [("api", 4, 2)]
    assert [(node["name"], node["used"], node["limit"]) for node in report["nodes"]] == [("full", 4, 5)]
    everything = status("--state", state, "-A")
    assert "Pod/a\\x1b[31m" in everything and "\x1b" not in everything
    assert "No quota applies to namespace wbe. That namespace was not found." in status("--state", state, "-n", "wbe")


def test_check_gives_the_same_advice_and_names_the_object_once(state):
    result = subprocess.run([allot_binary(), "check", state], capture_output=True, text=True, timeout=60)
    assert ": warning: ResourceQuota/quota: count/deployment.apps has no effect" in result.stdout


def test_kubectl_runs_it_as_a_plugin(kubernetes, state, tmp_path):
    (tmp_path / "kubectl-allot").symlink_to(allot_binary())
    environment = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "HOME": str(tmp_path)}
    for command in [["allot"], ["allot", "status"]]:
        assert run(tool("kubectl"), *command, "--state", state, "-A", env=environment) == status("--state", state, "-A")


def test_a_tenant_never_takes_a_part_for_the_whole(lab):
    shared, (mine, theirs) = lab.team({"pods": 10}, namespaces=2)
    lab.create(resource_quota(mine, {"pods": 5, "secrets": 5}), resource_quota(theirs, {"pods": 5}),
               pod(mine), pod(theirs), pod(theirs), manifest("v1", "Secret", None, mine))
    whole = as_json("--kubeconfig", lab.plane.kubeconfig, "-n", mine)
    assert whole["quotas"]["ClusterQuota"]["used"] == {"pods": "3"}
    assert whole["quotas"]["ResourceQuota"]["used"] == {"pods": "1", "secrets": "1"}

    user = unique("tenant")
    kubeconfig = lab.plane.write_kubeconfig(lab.folder / "tenant", user={"token": TOKEN, "as": user})
    config = json.loads(kubeconfig.read_text())
    config["contexts"][0]["context"]["namespace"] = mine
    kubeconfig.write_text(json.dumps(config))
    assert "No quota that you may see applies" in status("--kubeconfig", kubeconfig)

    grant(lab, user, ["pods", "resourcequotas", "namespaces"], mine)
    report = as_json("--kubeconfig", kubeconfig)
    assert list(report["quotas"]) == ["ResourceQuota"]
    assert report["quotas"]["ResourceQuota"]["used"] == {"pods": "1"}
    assert report["quotas"]["ResourceQuota"]["basis"]["secrets"] == "partial"
    assert "clusterquotas" in " ".join(report["notes"])

    # They may now see their neighbour's quota, but still not its pods.
    grant(lab, user, ["limitranges", "resourcequotas", "clusterquotas", "namespaces"])
    quota = as_json("--kubeconfig", kubeconfig)["quotas"]["ClusterQuota"]
    assert (quota["used"], quota["free"], quota["usedAtLeast"]) == ({}, {}, {"pods": "1"})
    assert ">=1" in status("--kubeconfig", kubeconfig)
    quotas = json.loads(status("--kubeconfig", kubeconfig, "-A", "-o", "json"))["quotas"]
    assert [each["used"] for each in quotas if each["namespace"] == theirs] == [{}]

    allot = lab.allot()
    wait_for("the status", lambda: lab.api.get(shared).get("status", {}).get("used") == {"pods": "3"})
    allot.stop()
    quota = as_json("--kubeconfig", kubeconfig)["quotas"]["ClusterQuota"]
    assert (quota["used"], quota["basis"]) == ({"pods": "3"}, {"pods": "status"})
    assert [each["name"] for each in quota["largestUsers"]] == [theirs, mine]

    lab.api.patch(shared, {"spec": {"namespaceSelector": {"matchLabels": None}}}).must()
    assert as_json("--kubeconfig", kubeconfig)["quotas"]["ClusterQuota"]["basis"] == {"pods": "partial"}


def test_a_workload_whose_script_fails_is_named(tmp_path):
    kind = manifest("allot.dev/v1alpha1", "WorkloadKind", "caches.example.com", spec={
        "group": "example.com", "kind": "Cache", "resource": "caches", "fields": ["spec.size"],
        "script": 'error("it has no size")'})
    objects = [kind, resource_quota("web", {"pods": 1}), manifest("example.com/v1", "Cache", "hot", "web", spec={})]
    (tmp_path / "state.json").write_text("\n".join(map(json.dumps, objects)))
    assert "Workloads with no forecast\n  Cache web/hot: it is not judged" in status("--state", tmp_path, "-n", "web")
    (failed,) = as_json("--state", tmp_path, "-n", "web")["notJudged"]
    assert failed["name"] == "hot" and "it has no size" in failed["reasons"][0]
