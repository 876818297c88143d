"""UsageRecords and budgets in hours, on a real control plane. The tests do the kubelet's work."""

import csv
import json
import time

import pytest

from harness.objects import cluster_quota, cluster_role, manifest, pod, unique
from harness.organisation import run_allot
from harness.programs import wait_for

API = "allot.dev/v1alpha1"


def timestamp(seconds):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def start(lab, made):
    """Creates a pod and starts it. Returns when."""
    wait_for("the pod to be admitted", lambda: lab.api.create(made).ok)
    now = int(time.time())
    lab.api.patch(made, {"status": {"phase": "Running", "startTime": timestamp(now)}}, "status").must()
    return now


def finish(lab, made):
    now = int(time.time())
    container = {"name": "app", "image": "app", "imageID": "", "ready": False, "restartCount": 0,
                 "state": {"terminated": {"exitCode": 0, "finishedAt": timestamp(now)}}}
    lab.api.patch(made, {"status": {"phase": "Succeeded", "containerStatuses": [container]}}, "status").must()
    return now


def report(lab, name, *flags):
    return json.loads(run_allot("usage", name, "--since=1d", "--kubeconfig", lab.plane.kubeconfig, "--output=json",
                                *flags).stdout)


def budget(lab, hours):
    """A ClusterQuota that is not stored yet, with that many core-hours, and its one namespace."""
    labels = {"team": unique("team")}
    return cluster_quota(labels, {"requests.cpu": 100}, hours={"hard": {"requests.cpu": hours}}), lab.namespace(labels)


def timed_pod(namespace, cores, seconds):
    return pod(namespace, requests={"cpu": cores}, activeDeadlineSeconds=seconds, terminationGracePeriodSeconds=0)


def record_of(quota):
    return manifest(API, "UsageRecord", f"{quota['metadata']['name']}.{time.strftime('%Y-%m', time.gmtime())}")


def test_hours_are_within_two_percent_through_a_killed_leader_and_a_gap_is_shown(lab):
    quota, (first, second) = lab.team({"requests.cpu": 100}, namespaces=2)
    name, allot = quota["metadata"]["name"], lab.install(replicas=2)
    leader = allot.leader()
    wait_for("a standby", lambda: leader.metric("allot_has_standby"))
    allot.wait_enforced(quota)
    throughout, deleted, later = (pod(namespace, requests={"cpu": cores})
                                  for namespace, cores in [(first, 8), (first, "250m"), (second, 4)])

    began, deleted_began = start(lab, throughout), start(lab, deleted)
    time.sleep(4)
    leader.kill()
    lab.api.delete(deleted).must()
    truth = {first: 0.25 * (time.time() - deleted_began)}
    later_began = start(lab, later)
    time.sleep(4)
    truth[first] += 8 * (finish(lab, throughout) - began)
    truth[second] = 4 * (finish(lab, later) - later_began)
    wait_for("the pods' end to be seen", lambda: lab.api.get(quota)["status"]["used"]["requests.cpu"] == "0")
    lab.create(*cluster_role("member", (["allot.dev"], ["appliedquotas"], ["list"])))
    applied = manifest(API, "AppliedQuota", name, second)
    wait_for("a member's figures", lambda: lab.api.get(applied)["status"]["used"] == {"requests.cpu": "0"}
             and lab.api.get(applied)["status"].get("usage", {}).get("peak"))
    (own,) = report(lab, name, "--as=member", "-n", second)["rows"]
    assert own["hours"] == pytest.approx(truth[second] / 3600, abs=0.001)
    survivor = allot.leader()
    time.sleep(1)  # A record covers whole seconds.
    survivor.stop()

    whole = report(lab, name)
    (row,) = whole["rows"]
    print(f"reported {row['hours'] * 3600:.2f} core-seconds of {sum(truth.values()):.2f}")
    assert row["hours"] * 3600 == pytest.approx(sum(truth.values()), rel=0.02)
    assert 12 <= row["peak"] <= 12.25 and row["hard"] == 100 and whole["gaps"] == []
    printed = run_allot("usage", name, "--since=1d", "--by=namespace", "-ocsv", "--kubeconfig", lab.plane.kubeconfig)
    by_namespace = {one["namespace"]: float(one["hours"]) * 3600 for one in csv.DictReader(printed.stdout.splitlines())}
    assert by_namespace == pytest.approx(truth, rel=0.02)

    time.sleep(2)
    survivor.start().wait_ready()
    (gap,) = wait_for("the gap", lambda: report(lab, name)["gaps"])
    assert gap["from"] == row["to"] and report(lab, name)["rows"][0]["hours"] == row["hours"]

    run_allot("snapshot", "--kubeconfig", lab.plane.kubeconfig, "-A", lab.folder / "snapshot.json")
    kept = run_allot("usage", name, "--since=1d", "--output=json", "--state", lab.folder / "snapshot.json")
    assert json.loads(kept.stdout)["rows"] == report(lab, name)["rows"]


@pytest.mark.parametrize("fault, cause", [
    ({"version": 2}, "this allot reads only version 1"),
    ({"rows": [{"resource": "requests.cpu", "seconds": ["many"], "peaks": ["1"]}]}, "is not an amount"),
])
def test_a_record_that_cannot_be_read_is_never_replaced(lab, fault, cause):
    quota, namespace = budget(lab, 100)
    record, now = record_of(quota), timestamp(time.time())
    record["metadata"]["labels"] = {"allot.dev/month": now[:7]}
    record["spec"] = {"version": 1, "quota": quota["metadata"]["name"], "month": now[:7], "from": now, "until": now,
                      **fault}
    stored = lab.create(quota, record)
    (replica,) = lab.install().replicas

    replica.wait_log(cause)
    assert "must store a UsageRecord" in lab.api.create(timed_pod(namespace, 1, 60), retries=0).message
    replica.stop()
    assert lab.api.get(record) == stored
    assert cause in run_allot("usage", "--kubeconfig", lab.plane.kubeconfig).stdout


def test_a_budget_is_kept_with_few_writes_and_outlives_its_quota(lab):
    quota, namespace = budget(lab, 10)
    lab.create(quota)
    allot = lab.install()
    allot.wait_enforced(quota)
    assert "must specify spec.activeDeadlineSeconds" in lab.api.create(pod(namespace, requests={"cpu": 1})).message

    large = timed_pod(namespace, 4, 7200)
    start(lab, large)
    refused = lab.api.create(timed_pod(namespace, 4, 3600))
    assert refused.code == 403 and "hours of requests.cpu: requested: 4" in refused.message
    applied = manifest(API, "AppliedQuota", quota["metadata"]["name"], namespace)
    for hours in (lambda: lab.api.get(quota)["status"]["hours"],
                  lambda: lab.api.get(applied)["status"]["nodes"][0]["hours"]):
        wait_for("the hours that are left", lambda: hours()["left"] == {"requests.cpu": "2"})
    shown = json.loads(run_allot("status", "-n", namespace, "-ojson", "--kubeconfig", lab.plane.kubeconfig).stdout)
    assert float(shown["quotas"][0]["hours"]["left"]["requests.cpu"]) == pytest.approx(2, abs=0.01)

    generation = lab.api.get(record_of(quota))["metadata"]["generation"]
    for _ in range(30):
        lab.api.create(timed_pod(namespace, "100m", 60)).must()
    assert lab.api.get(record_of(quota))["metadata"]["generation"] <= generation + 1

    time.sleep(1)
    finish(lab, large)
    wait_for("its hours to come back", lambda: lab.api.create(timed_pod(namespace, 4, 3600)).ok)
    lab.api.delete(quota).must()
    allot.leader().stop()
    assert report(lab, quota["metadata"]["name"])["rows"][0]["hours"] > 0


def test_a_large_month_is_stored_in_parts_that_replace_the_last_ones(lab):
    quota, _ = budget(lab, 100)
    name, record, now = quota["metadata"]["name"], record_of(quota), timestamp(time.time())
    rows = [{"namespace": f"gone-{index:058}", "resource": "requests.cpu", "seconds": ["3600"], "peaks": ["1"]}
            for index in range(5000)]
    record["spec"] = {"version": 1, "quota": name, "month": now[:7], "from": now[:8] + "01T00:00:00Z", "until": now,
                      "rows": rows}
    lab.create(quota, record)
    replica = lab.allot()
    (first,) = wait_for("a record in parts", lambda: lab.api.get(record)["spec"].get("parts"))
    replica.stop()

    (second,) = lab.api.get(record)["spec"]["parts"]
    assert lab.api.get(manifest(API, "UsageRecord", first)) is None and second != first
    assert [row["hours"] for row in report(lab, name, "--by=namespace")["rows"]] == [1] * len(rows)
