"""`allot snapshot`, and `check` from what it wrote."""

import base64
import copy
import json

from harness.checking import as_stream, check_report, run_allot
from harness.objects import claim, cluster_quota, limit_range, manifest, pod, resource_quota, service, unique, workload
from harness.programs import wait_for

SECRET = "hunter2"


def with_secrets(obj):
    """Puts the secret wherever people put one."""
    template = obj["spec"].get("template", obj)
    for metadata in obj["metadata"], template["metadata"]:
        metadata["annotations"] = {"example.com/token": SECRET}
    template["spec"]["containers"][0].update(
        env=[{"name": "TOKEN", "value": SECRET}], command=["run", SECRET], args=[f"--token={SECRET}"],
        livenessProbe={"httpGet": {"port": 80, "httpHeaders": [{"name": "Authorization", "value": SECRET}]}},
        lifecycle={"preStop": {"exec": {"command": ["echo", SECRET]}}})
    return obj


def test_check_finds_the_same_in_a_snapshot_as_in_the_cluster(stock_lab):
    lab, labels, file = stock_lab, {"team": unique("team")}, stock_lab.folder / "snapshot.json"
    ns, sibling = lab.namespace(labels), lab.namespace(labels)
    api = with_secrets(workload("Deployment", ns, "api", 2, {"cpu": "1"}))
    worker = with_secrets(workload("Deployment", ns, "worker", 2, {"cpu": "250m"}))
    for flags, objects in [
        ([], [api, manifest("v1", "Secret", "password", ns, stringData={"password": SECRET}),
              manifest("v1", "ConfigMap", "settings", ns, data={"password": SECRET}),
              service(ns, "front", type="NodePort"), claim(ns, "1Gi", "data"),
              with_secrets(pod(sibling, "other", {"cpu": "3"}))]),
        (["--server-side"], [worker]),
    ]:
        assert lab.kubectl("apply", *flags, "-f", "-", stdin=as_stream(*objects)).returncode == 0
    wait_for("the pods", lambda: len(lab.api.pods(ns)) == 4)
    lab.create(cluster_quota(labels, {"requests.cpu": "6"}),
               limit_range(ns, {"type": "Container", "max": {"memory": "1Gi"}}),
               resource_quota(ns, {"secrets": 1, "configmaps": 5, "services.nodeports": 1, "requests.storage": "2Gi"}))

    taken = run_allot("snapshot", "--kubeconfig", lab.plane.kubeconfig, "-n", ns, file)
    assert (taken.returncode, taken.stderr) == (0, "")
    assert json.loads(file.read_text())["kind"] == "List"
    assert SECRET not in file.read_text() and base64.b64encode(SECRET.encode()).decode() not in file.read_text()

    new_password, fewer = copy.deepcopy(api), copy.deepcopy(worker)
    new_password["spec"]["template"]["spec"]["containers"][0]["env"][0]["value"] = "another"
    del fewer["spec"]["replicas"]
    for objects, rules in [
        ([api, worker, manifest("v1", "Secret", "password", ns)], []),
        ([new_password], ["rollout-stuck"]),
        ([fewer, pod(ns, "p", {"cpu": "750m"})], []),
        ([pod(ns, "p", {"cpu": "501m"})], ["exceeded-quota"]),
        ([manifest("v1", "Secret", "second", ns), service(ns, "back", type="NodePort"), claim(ns, "2Gi", "logs")],
         ["exceeded-quota"] * 3),
        ([pod(ns, "p", {"cpu": "1m"}, {"memory": "2Gi"})], ["limit-range"]),
        ([pod(ns, "p", {"cpu": "1m"}, runtimeClassName="absent")], ["missing-class"]),
    ]:
        live = check_report(as_stream(*objects), "--kubeconfig", lab.plane.kubeconfig)
        kept = check_report(as_stream(*objects), "--state", file)
        assert [error["rule"] for error in live["errors"]] == rules
        assert kept["notes"].pop(0).startswith("The snapshot is ")
        assert kept == live

    elsewhere = check_report(as_stream(pod(lab.home)), "--state", file, "--strict")
    assert [error["rule"] for error in elsewhere["errors"]] == ["no-quota"]
    assert f"The snapshot was not taken of namespace {lab.home}." in elsewhere["notes"]


def test_a_snapshot_of_no_namespace_is_refused(lab):
    run = run_allot("snapshot", "--kubeconfig", lab.plane.kubeconfig, "-n", "absent")
    assert (run.returncode, run.stdout, run.stderr) == (2, "", 'allot: namespace "absent" does not exist\n')
