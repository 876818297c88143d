"""allot keeps a ClusterQuota's `limits` as a LimitRange in each member, and Kubernetes' own plugin applies it."""

import time

from harness.objects import cluster_quota, limit_range, pod, unique
from harness.organisation import install_roles
from harness.programs import wait_for

LIMITS = [{"type": "Container", "defaultRequest": {"cpu": "100m"}, "max": {"memory": "1Gi"}}]


def test_a_member_has_the_teams_limit_range_for_as_long_as_it_is_one(stock_lab):
    lab, api = stock_lab, stock_lab.api
    labels = {"team": unique("team")}
    quota = lab.create(cluster_quota(labels, {"requests.cpu": "1"}, limits=LIMITS))
    name = "allot-" + quota["metadata"]["name"]
    taken = lab.namespace(labels)
    theirs = lab.create(limit_range(taken, {"type": "Container", "defaultRequest": {"cpu": "5m"}}, name=name))
    leader = lab.install(kubeconfig=install_roles(lab)).leader()

    member = lab.namespace(labels)
    began, wanted = time.monotonic(), limit_range(member, name=name)
    made = wait_for("the LimitRange", lambda: api.get(wanted))
    print(f"the LimitRange came after {time.monotonic() - began:.2f} s")
    assert made["metadata"]["ownerReferences"][0]["uid"] == quota["metadata"]["uid"]
    stored = wait_for("a pod that states nothing", lambda: (reply := api.create(pod(member))).ok and reply.body)
    assert stored["spec"]["containers"][0]["resources"]["requests"]["cpu"] == "100m"

    api.patch(made, {"spec": {"limits": [{"type": "Container"}]}}).must()
    wait_for("the edit to be undone", lambda: api.get(wanted)["spec"] == made["spec"])
    wait_for("the taken name in the status", lambda: any(
        f"in namespace {taken}: a LimitRange that allot did not make" in condition["message"]
        for condition in api.get(quota).get("status", {}).get("conditions", [])))
    wait_for("an Event", lambda: any(event["reason"] == "NameTaken" for event in api.list("v1", "Event", taken)))
    listed = lab.kubectl("get", "limitranges", "-A", "-l", "allot.dev/made-for", "-o", "name").stdout
    assert listed.count(name) == 1

    api.send("PATCH", f"/api/v1/namespaces/{member}", {"metadata": {"labels": {"team": None}}},
             "application/merge-patch+json").must()
    wait_for("the LimitRange to go", lambda: api.get(wanted) is None)
    assert api.get(theirs) == theirs
    assert not leader.log_lines("cannot write a team")
