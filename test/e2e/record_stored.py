"""Records what the last release stores, for test_stored.py. Run it with Debian's Python: record_stored.py FOLDER"""

import json
import os
import sys
import tempfile
from pathlib import Path

import yaml

from harness import released
from harness.control_plane import ControlPlane
from harness.lab import Lab
from harness.objects import claim, cluster_quota, creation_review, manifest, pod, service
from harness.organisation import condition, quota_share, run_allot
from harness.programs import wait_for

A_CENTURY = "876000h"
SET_BY_THE_SERVER = ["managedFields", "resourceVersion", "uid", "creationTimestamp", "generation"]


def record(lab, folder):
    def save(name, obj):
        stored = lab.api.get(obj)
        for field in SET_BY_THE_SERVER:
            stored["metadata"].pop(field, None)
        (folder / name).write_text(json.dumps(stored, indent=1) + "\n")

    def start():
        allot = lab.allot(commit_window="10m", tls_cert_file=None, tls_private_key_file=None, ca_lifetime=A_CENTURY)
        wait_for("a leader", allot.owns_ledger)
        return allot

    for name in ["stored-a", "stored-b"]:
        lab.namespace({"team": "stored"}, name)
    hard = {"requests.cpu": "4", "requests.storage": "2Gi", "services.nodeports": "1"}
    quota = lab.create(cluster_quota({"team": "stored"}, hard, "stored", sharesFrom="stored-a"))
    share = lab.create(quota_share(quota, "part", {"part": "stored"}, hard={"requests.cpu": "1"}))
    lab.create(pod("stored-a", "running", {"cpu": "1"}))
    lease = manifest("coordination.k8s.io/v1", "Lease", "allot", lab.home)

    allot = start()
    wait_for("the statuses", lambda: condition(lab, quota) and condition(lab, share))
    save("cluster-quota.json", quota)
    save("quota-share.json", share)
    save("secret.json", manifest("v1", "Secret", "allot-tls", lab.home))
    save("lease-held.json", lease)
    run_allot("snapshot", "--kubeconfig", lab.plane.kubeconfig, "-n", "stored-a", folder / "snapshot.json")
    for write in pod("stored-a", "p", {"cpu": "2"}), claim("stored-a", "2Gi", "c"), service(
            "stored-a", "s", type="NodePort"):
        assert allot.review(creation_review(write))["allowed"]
    allot.stop()
    save("lease-handover-1.json", lease)

    # More reservations than fit in the Lease.
    allot = start()
    for _ in range(1000):
        assert allot.review(creation_review(pod("stored-b", None, {"cpu": "0"})))["allowed"]
    allot.stop()
    save("lease-handover-2.json", lease)


if __name__ == "__main__":
    os.environ["ALLOT"] = released.binary()
    crds = [yaml.safe_load(file.read_text()) for file in (released.chart() / "crds").glob("*.yaml")]
    with tempfile.TemporaryDirectory() as scratch, ControlPlane(crds=crds) as plane, Lab(plane, Path(scratch)) as made:
        record(made, Path(sys.argv[1]))
