"""ClusterQuota's status and membership, and how allot shares ResourceQuota with the built-in plugin."""

import re

import pytest

from harness.load import burst, codes
from harness.objects import cluster_quota, manifest, pod, resource_quota, workload
from harness.organisation import wait_reason
from harness.programs import wait_for


def wait_status(lab, quota, **expected):
    def matching():
        status = lab.api.get(quota).get("status", {})
        return expected.items() <= status.items() and status

    return wait_for(f"a status with {expected}", matching)


def test_a_denial_is_kubernetes_own_and_says_that_the_quota_is_shared(lab):
    _, (first, second, _) = lab.team({"requests.cpu": 1.5})
    lab.register(lab.allot())
    lab.api.create(pod(first, requests={"cpu": 1})).must()

    reply = lab.api.create(pod(second, requests={"cpu": "501m"}))

    assert (reply.code, reply.body["reason"]) == (403, "Forbidden")
    assert "exceeded quota" in reply.message and "shared" in reply.message
    assert lab.api.create(pod(second, requests={"cpu": "500m"})).ok
    assert lab.api.create(pod(lab.namespace(), requests={"cpu": 100})).ok


def test_every_matching_quota_is_charged_or_none(lab):
    wide, (first, second, _) = lab.team({"pods": 2})
    lab.create(cluster_quota({"kubernetes.io/metadata.name": first}, {"pods": 0}))
    lab.register(lab.allot(commit_window="40s"))

    assert codes(burst(lab.api.create, [pod(first) for _ in range(5)])) == {403: 5}

    assert [lab.api.create(pod(second), retries=0).code for _ in range(2)] == [201, 201]
    wait_status(lab, wide, used={"pods": "2"})


def test_status_shows_usage_and_is_written_only_on_change(lab):
    quota, (small, large, _) = lab.team({"pods": 10})
    lab.create(pod(small), pod(large), pod(large))
    proxy = lab.proxy()
    allot = lab.allot(kubeconfig=proxy.kubeconfig, lease_duration="2s")

    status = wait_status(lab, quota, used={"pods": "3"}, hard={"pods": "10"}, namespaceCount=3, observedGeneration=1)
    assert status["namespaces"][:2] == [{"name": large, "used": {"pods": "2"}}, {"name": small, "used": {"pods": "1"}}]
    lab.register(allot)
    wait_reason(lab, quota, "AllKeysEnforced")
    table = lab.kubectl("get", "clusterquota", quota["metadata"]["name"]).stdout
    assert re.search(r"NAMESPACES +ENFORCED +USED +AGE +MODE +EXEMPT\n\S+ +3 +True +pods: 3/10 ", table), table

    def requests(start):
        return sum(request.startswith(start) for request, _ in proxy.answers)

    renewal, status_write = "PUT /apis/coordination", "PATCH /apis/allot.dev/v1alpha1/clusterquotas"
    renewals = requests(renewal)
    wait_for("time to pass", lambda: requests(renewal) >= renewals + 5)
    assert requests(status_write) == 2  # Before the webhook was registered, and after.

    lab.api.patch(quota, {"spec": {"hard": {"pods": 20}}}).must()
    wait_status(lab, quota, hard={"pods": "20"}, observedGeneration=2)


def test_a_key_that_is_not_enforced_is_named_and_a_broken_quota_stops_no_other(lab):
    partial, (namespace,) = lab.team({"pods": 0, "count/secrets": 5}, namespaces=1)
    broken, _ = lab.team({"pods": True}, namespaces=1)
    lab.register(lab.allot(counted_resources="configmaps"))

    for quota, cause in (partial, "count/secrets"), (broken, "pods"):
        (condition,) = wait_status(lab, quota, observedGeneration=1)["conditions"]
        assert (condition["type"], condition["status"]) == ("Enforced", "False")
        assert cause in condition["message"]
    assert "count/secrets" not in lab.api.get(partial)["status"]["used"]
    assert lab.api.create(pod(namespace)).code == 403


def test_a_namespace_that_joins_brings_its_usage_and_keeps_its_pods(lab):
    quota, (member,) = lab.team({"pods": 2}, namespaces=1)
    joiner = lab.namespace()
    lab.create(*(pod(joiner) for _ in range(3)))
    lab.register(lab.allot())

    def relabel(labels):
        lab.api.patch(manifest("v1", "Namespace", joiner), {"metadata": {"labels": labels}}).must()

    relabel(quota["spec"]["namespaceSelector"]["matchLabels"])
    wait_status(lab, quota, used={"pods": "3"}, namespaceCount=2)
    assert lab.api.create(pod(member)).code == 403
    assert len(lab.api.pods(joiner)) == 3

    relabel({"team": None})
    wait_status(lab, quota, used={"pods": "0"}, namespaceCount=1)
    assert lab.api.create(pod(member)).ok


def test_a_namespace_that_the_watch_has_not_shown_is_fetched(lab):
    quota, _ = lab.team({"pods": 0}, namespaces=0)
    proxy = lab.proxy()
    lab.register(lab.allot(kubeconfig=proxy.kubeconfig))

    with proxy.hold_responses(r"/namespaces\?.*watch="):
        newcomer = lab.namespace(quota["spec"]["namespaceSelector"]["matchLabels"])
        assert "exceeded quota" in lab.api.create(pod(newcomer)).message


def test_in_place_of_the_plugin_allot_keeps_kubectl_describe_quota_true(lab):
    namespace = lab.namespace()
    lab.create(resource_quota(namespace, {"pods": 5, "requests.memory": "1Gi"}))
    lab.register(lab.allot())

    def shows(pods, memory):
        described = lab.kubectl("describe", "quota", "-n", namespace).stdout
        return re.search(rf"pods +{pods} +5\nrequests.memory +{memory} +1Gi", described)

    pods = [lab.api.create(pod(namespace, requests={"memory": "256Mi"})).must() for _ in range(2)]
    wait_for("two pods to be described", lambda: shows(2, "512Mi"))
    lab.api.delete(pods[0]).must()
    wait_for("one pod to be described", lambda: shows(1, "256Mi"))


@pytest.mark.parametrize("cluster, choice, refuser", [
    ("lab", "auto", "allot"),
    ("lab", "defer", "nobody"),
    ("stock_lab", "auto", "plugin"),
    ("stock_lab", "enforce", "allot"),
])
def test_who_enforces_a_resource_quota(request, cluster, choice, refuser):
    lab = request.getfixturevalue(cluster)
    namespace = lab.namespace()
    quota = lab.create(resource_quota(namespace, {"pods": 0}))
    if cluster == "stock_lab":
        wait_for("the plugin to know the quota", lambda: lab.api.create(pod(namespace), dry_run=True).code == 403)
    lab.register(lab.allot(resource_quota=choice))

    reply = lab.api.create(pod(namespace))

    assert ("nobody" if reply.ok else "allot" if "allot.dev" in reply.message else "plugin") == refuser
    assert reply.ok or "exceeded quota" in reply.message
    if refuser == "nobody":
        assert lab.api.get(quota)["status"] == {}


def test_a_replica_set_at_its_own_quota_does_not_starve_the_team(stock_lab):
    lab = stock_lab
    _, (greedy, *others) = lab.team({"pods": 10})
    wait_status(lab, lab.create(resource_quota(greedy, {"pods": 2})), used={"pods": "0"})
    replicas = [lab.allot(commit_window="40s") for _ in range(3)]
    lab.register(lab.balancer(replicas))

    replica_set = lab.create(workload("ReplicaSet", greedy, "greedy", 50))

    def refusals():
        events = lab.api.list("v1", "Event", greedy)
        return sum(event["count"] for event in events if "exceeded quota" in event["message"])

    wait_for("more refusals than the team has room", lambda: refusals() > 8)
    assert lab.api.get(replica_set)["status"]["replicas"] == 2
    assert codes(burst(lab.api.create, [pod(others[n % 2]) for n in range(12)])) == {201: 8, 403: 4}
