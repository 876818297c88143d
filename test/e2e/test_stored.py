"""All that earlier releases stored still opens. test/stored/README.md says where the objects come from."""

import base64
import json
import ssl

import pytest

from harness.checking import as_stream, check_report
from harness.control_plane import ControlPlane
from harness.lab import Lab
from harness.objects import claim, creation_review, pod, service
from harness.organisation import run_allot
from harness.programs import ROOT, wait_for
from harness.reviews import owned

STORED = ROOT / "test" / "stored"


@pytest.fixture(scope="module")
def plane(kubernetes):
    """The recorded objects name their namespaces, so these tests share a control plane with no others."""
    with ControlPlane() as made:
        for name in ["stored-a", "stored-b"]:
            made.api.create({"apiVersion": "v1", "kind": "Namespace",
                             "metadata": {"name": name, "labels": {"team": "stored"}}}).must()
        made.api.create(pod("stored-a", "running", {"cpu": "1"})).must()
        yield made


@pytest.fixture
def lab(plane, tmp_path):
    with Lab(plane, tmp_path) as made:
        yield made


def restore(lab, path):
    """Stores a recorded object with its status, and returns the recording."""
    recorded = json.loads((STORED / path).read_text())
    if recorded["kind"] in ("Lease", "Secret"):
        recorded["metadata"]["namespace"] = lab.home
    stored = lab.create(recorded)
    assert stored.get("spec") == recorded.get("spec")
    if "status" in recorded:
        assert lab.api.patch(stored, {"status": recorded["status"]}, "status").must()["status"] == recorded["status"]
    return recorded


def code(allot, obj):
    review = creation_review(owned(obj))
    review["request"]["dryRun"] = True
    response = allot.review(review)
    return 200 if response["allowed"] else response["status"]["code"]


@pytest.mark.parametrize("release, format_version", [("0.1.0", 1), ("0.2.0", 1), ("0.2.0", 2)])
def test_a_recorded_quota_binds_and_a_recorded_handover_holds_its_room(lab, release, format_version):
    """Of 4 cpu, a pod uses 1 and the handover holds 2. It also holds all the storage and the one node port."""
    quota = restore(lab, f"{release}/cluster-quota.json")
    restore(lab, f"{release}/lease-handover-{format_version}.json")
    assert "ClusterQuota stored" in run_allot("status", "--kubeconfig", lab.plane.kubeconfig, "-n", "stored-a").stdout

    allot = lab.allot(commit_window=None)
    wait_for("a leader", allot.owns_ledger)

    assert allot.metric("allot_takeovers_total") == allot.metric("allot_takeovers_total", way="handover") == 1
    # Format 2 says that a namespace has unknown pods in flight, so no pod has room for certain.
    assert [code(allot, pod("stored-a", None, {"cpu": cpu})) for cpu in ["1", "1001m", "3001m"]] == [
        200 if format_version == 1 else 429, 429, 403]
    assert code(allot, claim("stored-a", "1Mi")) == 429
    assert code(allot, service("stored-a", type="NodePort")) == 429
    wait_for("a new status", lambda: lab.api.get(quota)["status"].get("writer", {}).get("namespace") == lab.home)
    assert lab.api.get(quota)["status"]["used"] == quota["status"]["used"]


def test_a_recorded_lease_is_waited_out_with_its_own_commit_window(lab):
    lease = restore(lab, "0.2.0/lease-held.json")
    lab.api.patch(lease, {"spec": {"leaseDurationSeconds": 1}}).must()

    lab.allot().wait_log("without a handover: writes under a quota get 429 for 600s")


def test_a_recorded_share_binds(lab):
    restore(lab, "0.2.0/cluster-quota.json")
    restore(lab, "0.2.0/quota-share.json")
    member = lab.namespace({"team": "stored", "part": "stored"})
    allot = lab.allot()
    wait_for("a leader", allot.owns_ledger)

    assert [code(allot, pod(member, None, {"cpu": cpu})) for cpu in ["1", "1001m"]] == [200, 403]


def test_the_ca_of_a_recorded_secret_stays_in_use(lab):
    secret = restore(lab, "0.2.0/secret.json")

    allot = lab.allot(tls_cert_file=None, tls_private_key_file=None, ca_lifetime="876000h")

    data = lab.api.get(secret)["data"]
    for key in ["signing-ca.crt", "signing-ca.key", "ca.crt"]:
        assert data[key] == secret["data"][key]
    assert ssl.get_server_certificate((allot.host, allot.port)) == base64.b64decode(data["tls.crt"]).decode()


@pytest.mark.parametrize("cpu, rules", [("3", []), ("3001m", ["exceeded-quota"])])
def test_check_reads_a_recorded_snapshot(cpu, rules):
    report = check_report(as_stream(pod("stored-a", "new", {"cpu": cpu})), "--state", STORED / "0.2.0/snapshot.json")

    assert [finding["rule"] for finding in report["errors"]] == rules
