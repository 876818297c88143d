"""A budget in hours under a real kubelet, with the chart's rights."""

import datetime
import json

import pytest

from harness.installation import PATIENCE, Installation
from harness.objects import cluster_quota, manifest, pod
from harness.programs import allot_binary, wait_for
from harness.registered import is_enforced

GRACE = 5


def seconds_run(stored):
    ended = stored["status"]["containerStatuses"][0]["state"]["terminated"]["finishedAt"]
    return (datetime.datetime.fromisoformat(ended) -
            datetime.datetime.fromisoformat(stored["status"]["startTime"])).total_seconds()


def test_a_deadline_ends_a_pod_an_early_end_gives_hours_back_and_the_record_outlives_the_release(node):
    node.import_binary(allot_binary(), "localhost/allot:new")
    allot, api = Installation(node), node.api
    namespace = manifest("v1", "Namespace", "timed")
    namespace["metadata"]["labels"] = {"team": "timed"}
    quota = cluster_quota({"team": "timed"}, {"pods": 10}, "timed", hours={"hard": {"pods": 1}})
    allot.install()
    for obj in namespace, quota:
        api.create(obj).must()
    allot.wait_settled()
    wait_for("the quota to be enforced", lambda: is_enforced(api, quota))

    def waiting_pod(deadline):
        made = pod("timed", activeDeadlineSeconds=deadline, terminationGracePeriodSeconds=GRACE, restartPolicy="Never",
                   automountServiceAccountToken=False)
        made["spec"]["containers"][0]["image"] = "localhost/pause:1"
        return made

    def wait_state(made, state):
        wait_for(f"a container that is {state}", lambda: any(
            state in one["state"] for one in api.get(made)["status"].get("containerStatuses", [])), PATIENCE)

    overrunning, early, next_one = waiting_pod(15), waiting_pod(3000), waiting_pod(3000)
    for made in overrunning, early:
        wait_for("the pod to be admitted", lambda: api.create(made).ok)
    assert "hours of pods" in api.create(next_one, dry_run=True).message
    wait_state(early, "running")
    assert "would lengthen it" in api.delete(early, grace=600).message

    node.signal(api.get(early), "SIGTERM")
    for made in early, overrunning:
        wait_state(made, "terminated")
    wait_for("the deadline", lambda: api.get(overrunning)["status"].get("reason") == "DeadlineExceeded", PATIENCE)
    wait_for("the hours to come back", lambda: api.create(next_one, dry_run=True).ok)
    wait_for("both ends to be seen", lambda: api.get(quota)["status"]["used"]["pods"] == "0")
    truth = seconds_run(api.get(early)) + seconds_run(api.get(overrunning))

    # The next routine record is minutes away, so only the leader's last one has these hours.
    allot.uninstall()
    (row,) = json.loads(node.run(allot_binary(), "usage", "timed", "--since=1d", "--output=json").stdout)["rows"]
    print(f"reported {row['hours'] * 3600:.1f} pod-seconds of {truth}")
    assert row["hours"] * 3600 == pytest.approx(truth, abs=2)
