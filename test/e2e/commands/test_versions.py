"""The table in admission/values/kube_version.cpp, against the real API server at each version that it can emulate.

Each test asks the server what it does, asks `allot check` what it expects, and requires the two to agree.
"""

import json

import pytest

from harness.checking import as_stream, check_report, run_allot
from harness.control_plane import ControlPlane
from harness.objects import claim, limit_range, manifest, pod, pod_spec, resource_quota, unique, workload
from harness.programs import wait_for

MINORS = [31, 32, 33, 34]


class Server:
    """One API server with its own quota and LimitRanger plugins, and a fresh namespace for each test."""

    def __init__(self, plane, minor):
        self.plane, self.api, self.minor, self.ns = plane, plane.api, minor, unique("versions")
        self.api.create(manifest("v1", "Namespace", self.ns)).must()

    def quota(self, hard, used=None):
        """No controller runs, so this writes the status that the quota plugin reads."""
        quota = resource_quota(self.ns, hard)
        self.api.create(quota).must()
        self.api.patch(quota, {"status": {"hard": hard, "used": used or dict.fromkeys(hard, "0")}}, "status").must()

    def wait_until_refused(self, probe):
        wait_for("the plugin to see its policy", lambda: not self.api.create(probe, dry_run=True).ok)

    def check(self, *objects):
        return check_report(as_stream(*objects), "--kubeconfig", self.plane.kubeconfig)


@pytest.fixture(scope="module", params=MINORS, ids=lambda minor: f"1.{minor}")
def emulating(kubernetes, request):
    with ControlPlane(plugins=True, flags=[f"--emulated-version=1.{request.param}"], crds=[]) as plane:
        yield plane, request.param


@pytest.fixture
def server(emulating):
    return Server(*emulating)


def test_the_emulated_version_is_the_one_that_counts(server):
    snapshot = run_allot("snapshot", "--kubeconfig", server.plane.kubeconfig, "-n", server.ns)
    assert json.loads(snapshot.stdout)["items"][0]["minorVersion"] == server.minor, snapshot.stderr
    run = run_allot("check", "--kubeconfig", server.plane.kubeconfig, "--kube-version", "1.37", "-",
                    stdin=as_stream(pod(server.ns)))
    assert f"--kube-version is not used, since the cluster runs Kubernetes 1.{server.minor}." in run.stdout


def test_a_pods_own_resources_are_kept_from_1_34(server):
    server.quota({"requests.cpu": "4"})
    server.wait_until_refused(pod(server.ns))
    own = {"resources": {"requests": {"cpu": "1"}}}
    is_admitted = server.api.create(pod(server.ns, **own), dry_run=True).ok
    assert is_admitted == (server.minor >= 34)
    deployment = workload("Deployment", server.ns, "api", 1)
    deployment["spec"]["template"]["spec"].update(own)
    assert (not server.check(pod(server.ns, **own))["errors"]) == is_admitted
    assert (not server.check(deployment)["errors"]) == is_admitted

    server.api.create(deployment).must()
    assert server.check(deployment)["workloads"][0]["rollout"] == "none"


def test_a_pods_own_request_is_filled_in_before_admission(server):
    server.api.create(limit_range(server.ns, {"type": "Container", "defaultRequest": {"cpu": "100m"}})).must()
    limited = {"resources": {"limits": {"cpu": "2"}}}

    def stored_spec():
        return server.api.create(pod(server.ns, **limited), dry_run=True).must()["spec"]

    wait_for("LimitRanger to see its policy", lambda: stored_spec()["containers"][0]["resources"])
    spec = stored_spec()
    charged = (spec.get("resources") or spec["containers"][0]["resources"])["requests"]["cpu"]
    assert charged == ("2" if server.minor >= 34 else "100m")
    deployment = workload("Deployment", server.ns, "api", 1)
    deployment["spec"]["template"]["spec"].update(limited)
    assert server.check(deployment)["workloads"][0]["steady"]["requests.cpu"] == charged


def test_a_jobs_manager_is_kept_from_1_32(server):
    job = manifest("batch/v1", "Job", "train", server.ns, spec={
        "managedBy": "example.com/queue", "template": {"spec": pod_spec(restartPolicy="Never")}})
    is_kept = "managedBy" in server.api.create(job, dry_run=True).must()["spec"]
    assert is_kept == (server.minor >= 32)
    assert server.check(job)["workloads"][0]["replicas"] == (0 if is_kept else 1)


def test_a_stateful_set_has_neither_max_unavailable_nor_recreate(server):
    eager = workload("StatefulSet", server.ns, "db", 3, {"cpu": "1"},
                     updateStrategy={"type": "RollingUpdate", "rollingUpdate": {"maxUnavailable": 3}})
    stored = server.api.create(eager, dry_run=True).must()
    assert "maxUnavailable" not in stored["spec"]["updateStrategy"]["rollingUpdate"]
    assert "drops a StatefulSet's maxUnavailable" in server.check(
        resource_quota(server.ns, {"pods": "2"}), eager)["errors"][0]["message"]

    recreating = workload("StatefulSet", server.ns, "db", 1, updateStrategy={"type": "Recreate"})
    assert server.api.create(recreating, dry_run=True).code == 422
    assert [error["rule"] for error in server.check(recreating)["errors"]] == ["invalid"]


def test_limit_ranger_checks_a_claim_whose_size_stays(server):
    data = claim(server.ns, "100Gi", "data")
    server.api.create(data).must()
    server.api.create(limit_range(server.ns, {"type": "PersistentVolumeClaim", "max": {"storage": "10Gi"}})).must()
    server.wait_until_refused(claim(server.ns, "100Gi"))
    data["metadata"]["labels"] = {"tier": "gold"}
    assert "maximum storage usage" in server.api.patch(data, {"metadata": data["metadata"]}).message
    assert [error["rule"] for error in server.check(data)["errors"]] == ["limit-range"]


def test_the_fields_and_kinds_of_later_versions_are_absent(server):
    driver = manifest("storage.k8s.io/v1", "CSIDriver", "disk.example", spec={"preventPodSchedulingIfMissing": True})
    assert "preventPodSchedulingIfMissing" not in server.api.create(driver, dry_run=True).must()["spec"]
    served = server.api.call("GET", "/apis/scheduling.k8s.io").must()["versions"]
    assert [version["version"] for version in served] == ["v1"]
