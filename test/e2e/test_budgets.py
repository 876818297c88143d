"""The reserve and groups under Kubernetes' own controllers. ALLOT_ROUNDS=20 lets two Jobs race that many times."""

import os
import time
from collections import Counter

import pytest

from comparison.cluster import amount
from harness.client import object_path
from harness.history import PodHistory
from harness.load import burst
from harness.objects import cluster_quota, cluster_role, manifest, pod, pod_spec, unique, workload
from harness.organisation import examples, leader_with_standby, run_pods
from harness.programs import ROOT, wait_for

PATIENCE = 180
GROUP_SIZE = "allot.dev/group-size"


@pytest.fixture(scope="module", autouse=True)
def controllers(bare_plane):
    """Each under its own ServiceAccount, as in a real cluster, since the reserve goes by who makes a pod."""
    process = bare_plane.start_component("kube-controller-manager", "--use-service-account-credentials",
                                         "--controllers=deployment,replicaset,job")
    yield
    process.kill()
    process.wait()


def cpu_of(one):
    return amount(one["spec"]["containers"][0]["resources"]["requests"]["cpu"])


def deployment(namespace, name, replicas, cpu, **rolling):
    """Its pods have a node, so a deleted one holds its room until the test ends it."""
    made = workload("Deployment", namespace, name, replicas, {"cpu": cpu}, strategy={"rollingUpdate": rolling})
    made["spec"]["template"]["spec"].update(nodeName="node", terminationGracePeriodSeconds=3600)
    return made


def roll(lab, obj, cpu):
    container = {"name": "app", "image": unique("app"), "resources": {"requests": {"cpu": cpu}}}
    return lab.api.patch(obj, {"spec": {"template": {"spec": {"containers": [container]}}}})


def finish_rollouts(lab, namespaces, each_round=lambda: None):
    """Plays the kubelet until every Deployment has only its new pods."""
    def are_done():
        each_round()
        leaving = [one for one in run_pods(lab, *namespaces) if "deletionTimestamp" in one["metadata"]]
        for one in leaving:
            lab.api.delete(one)
        stored = [one for namespace in namespaces for one in lab.api.list("apps/v1", "Deployment", namespace)]
        return len(lab.api.pods(*namespaces)) == sum(one["spec"]["replicas"] for one in stored) and all(
            one["status"].get("observedGeneration") == one["metadata"]["generation"] and
            {one["status"].get(count) for count in ["replicas", "updatedReplicas", "readyReplicas"]} == {
                one["spec"]["replicas"]} for one in stored)

    wait_for("the rollouts to finish", are_done, PATIENCE)


def wait_for_refusal(lab, namespace, name):
    """The message of an Event which says that a quota refused a pod of this workload."""
    return wait_for(f"a refusal of {name}", lambda: next(
        (event["message"] for event in lab.api.list("v1", "Event", namespace)
         if event["involvedObject"]["name"].startswith(name) and "exceeded quota" in event["message"]), None), PATIENCE)


@pytest.mark.concurrent
def test_rollouts_share_a_reserve_through_a_crash_and_never_pass_hard(lab):
    labels = {"team": unique("team")}
    lab.create(cluster_quota(labels, {"requests.cpu": 20}, reserve={"amounts": {"requests.cpu": "10%"}}))
    first, second = namespaces = [lab.namespace(labels) for _ in range(2)]
    allot = lab.install(replicas=2)
    history = lab.closing(PodHistory(lab.api, namespaces, lambda one: {"cpu": cpu_of(one)}))
    apps = [(deployment(first, "steady", 3, 2), 2), (deployment(first, "eager", 4, 1, maxSurge="100%"), 1),
            (deployment(second, "bold", 2, 2, maxUnavailable=1), 2), (deployment(second, "wide", 4, 1, maxSurge=3), 1)]
    lab.create(*(app for app, _ in apps))
    finish_rollouts(lab, namespaces)
    assert "reserve: requests.cpu=2" in lab.api.create(pod(first, requests={"cpu": "1m"})).message

    leader = leader_with_standby(allot.replicas)
    old = {one["metadata"]["uid"] for one in lab.api.pods(*namespaces)}
    assert [roll(lab, app, cpu).code for app, cpu in apps] == [200] * 4

    def kill_half_way():
        if leader.process.poll() is None and sum(
                one["metadata"]["uid"] not in old for one in lab.api.pods(*namespaces)) >= 4:
            leader.kill()

    finish_rollouts(lab, namespaces, kill_half_way)
    assert leader.process.poll() is not None
    assert not old & {one["metadata"]["uid"] for one in lab.api.pods(*namespaces)}
    assert history.peaks() == {"cpu": 20}


def test_a_rollout_to_larger_pods_goes_as_far_as_its_growth_has_room(lab):
    labels = {"team": unique("team")}
    lab.create(cluster_quota(labels, {"requests.cpu": 13}, reserve={"amounts": {"requests.cpu": 4}}))
    namespace = lab.namespace(labels)
    lab.install()
    history = lab.closing(PodHistory(lab.api, [namespace], lambda one: {"cpu": cpu_of(one)}))
    app = lab.create(deployment(namespace, "api", 3, 2, maxSurge="100%"))
    finish_rollouts(lab, [namespace])

    assert "rollout" not in " ".join(warning for warning in roll(lab, app, 3).warnings if "next rollout" not in warning)
    finish_rollouts(lab, [namespace])
    assert [cpu_of(one) for one in lab.api.pods(namespace)] == [3, 3, 3]
    assert history.peaks()["cpu"] <= 13

    # A pod of 4 fits in the reserve, but the cpu by which it is larger would stay there.
    for event in lab.api.list("v1", "Event", namespace):
        lab.api.delete(event)
    assert "reserve" in " ".join(roll(lab, app, 4).warnings)
    assert "requested: requests.cpu=4, used: requests.cpu=9" in wait_for_refusal(lab, namespace, "api")
    assert [cpu_of(one) for one in lab.api.pods(namespace)] == [3, 3, 3]


def test_the_manuals_reserve_serves_a_successor_and_a_named_user_and_no_growth(lab):
    ((quota,),) = examples("workloads/rollouts.md")
    lab.create(quota)
    namespace = lab.namespace(quota["spec"]["namespaceSelector"]["matchLabels"])
    (named,), tenant = quota["spec"]["reserve"]["users"], lab.api.as_user("tom")
    lab.create(*(obj for user in ["tom", named] for obj in cluster_role(user, ([""], ["pods"], ["create"]))))
    lab.install()
    app = lab.create(deployment(namespace, "api", 4, 2))
    finish_rollouts(lab, [namespace])

    denial = tenant.create(pod(namespace, requests={"cpu": 1})).message
    assert denial.split("request: ")[1] in (ROOT / "docs/workloads/rollouts.md").read_text()
    model, *_ = lab.api.pods(namespace)
    forged = pod(namespace, model["metadata"]["generateName"] + "forged", {"cpu": 2})
    forged["metadata"].update({field: model["metadata"][field] for field in ["labels", "ownerReferences"]})
    assert "The reserve is only for pods that replace others" in tenant.create(forged).message
    assert [lab.api.as_user(named).create(pod(namespace, requests={"cpu": cpu}), dry_run=True).code
            for cpu in ["2", "2001m"]] == [201, 403]

    # The evicted pod is never ended, so its successor can only have come from the reserve.
    eviction = manifest("policy/v1", "Eviction", model["metadata"]["name"], namespace)
    lab.api.send("POST", object_path(model, "eviction"), eviction).must()
    wait_for("the successor", lambda: len(lab.api.pods(namespace)) == 5)
    assert not [event for event in lab.api.list("v1", "Event", namespace) if event["reason"] == "FailedCreate"]
    finish_rollouts(lab, [namespace])

    assert "4 of 5 replicas fit" in " ".join(lab.api.patch(app, {"spec": {"replicas": 5}}).warnings)
    assert "reserve: requests.cpu=2" in wait_for_refusal(lab, namespace, "api")
    assert len(lab.api.pods(namespace)) == 4


def job(namespace, name):
    """The manual's, which has 8 pods of 1 cpu."""
    (_, made), = examples("budgets/groups.md")
    return {**made, "metadata": {"namespace": namespace, "name": name}}


def live_pods(lab, namespaces):
    return [one for one in lab.api.pods(*namespaces) if one["status"]["phase"] != "Succeeded"]


def end(lab, pods):
    for one in pods:
        lab.api.patch(one, {"status": {"phase": "Succeeded"}}, "status").must()


def job_of(one):
    return one["metadata"]["ownerReferences"][0]["name"]


@pytest.mark.concurrent
def test_of_two_jobs_that_do_not_both_fit_one_is_whole_and_the_other_follows(lab):
    (quota, _), = examples("budgets/groups.md")
    lab.create(quota)
    namespaces = [lab.namespace(quota["spec"]["namespaceSelector"]["matchLabels"]) for _ in range(2)]
    allot = lab.install(replicas=2)
    history = lab.closing(PodHistory(lab.api, namespaces, lambda one: {"cpu": cpu_of(one)}))

    for number in range(int(os.environ.get("ALLOT_ROUNDS", 2))):
        jobs = {name: job(namespace, name) for name, namespace in zip([f"a{number}", f"b{number}"], namespaces)}
        leader, crashes = leader_with_standby(allot.replicas), number % 3 == 1
        assert all(reply.ok for reply in burst(lab.api.create, jobs.values()))
        if crashes:
            wait_for("the first pod", lambda: live_pods(lab, namespaces), PATIENCE)
            leader.kill()
        wait_for("eight pods", lambda: len(live_pods(lab, namespaces)) >= 8, PATIENCE)
        pods = live_pods(lab, namespaces)
        assert list(Counter(map(job_of, pods)).values()) == [8]
        (loser,) = jobs.keys() - {job_of(pods[0])}
        refusal = wait_for_refusal(lab, jobs[loser]["metadata"]["namespace"], loser)
        assert "Its group of 8 pods is admitted whole or not at all" in refusal

        # With five pods of room it still may not start.
        end(lab, pods[:3])
        template = jobs[loser]["spec"]["template"]
        probe = manifest("v1", "Pod", None, namespaces[0], spec=template["spec"])
        probe["metadata"].update(template["metadata"], labels={"allot.dev/group": "probe"})
        wait_for("a refusal with 5 in use",
                 lambda: "used: requests.cpu=5," in lab.api.create(probe, dry_run=True).message)
        assert loser not in map(job_of, live_pods(lab, namespaces))

        end(lab, pods[3:])
        ended = time.monotonic()
        wait_for("the second Job", lambda: list(map(job_of, live_pods(lab, namespaces))) == [loser] * 8, PATIENCE)
        print(f"round {number}{', a crash' * crashes}: the second was whole after {time.monotonic() - ended:.1f} s")
        end(lab, live_pods(lab, namespaces))
        if crashes:
            leader.start().wait_ready()
    assert history.peaks()["cpu"] <= 10


def test_room_is_kept_for_a_group_of_plain_pods_also_after_a_restart(lab):
    _, (namespace, other) = lab.team({"requests.cpu": 10}, namespaces=2)
    (replica,) = lab.install().replicas

    def member(size="4", **labels):
        made = manifest("v1", "Pod", None, namespace, spec=pod_spec({"cpu": 2}))
        made["metadata"].update(annotations={GROUP_SIZE: size}, labels=labels)
        return lab.api.create(made)

    run = {"allot.dev/group": "run"}
    assert f"metadata.annotations[{GROUP_SIZE}]: must be a whole number" in member("many", **run).message
    assert "metadata.labels[allot.dev/group]: is required" in member().message
    assert "needs requests.cpu=10 beside this pod" in member("6", **run).message
    assert member(**run).ok
    replica.stop()
    replica.start().wait_ready()
    wait_for("the kept room to refuse another pod", lambda: "kept for groups: requests.cpu=6" in lab.api.create(
        pod(other, requests={"cpu": 3}), dry_run=True).message)
    lone = lab.api.create(pod(other, requests={"cpu": 2})).must()
    joining = lab.api.patch(lone, {"metadata": {"annotations": {GROUP_SIZE: "100"}, "labels": run}})
    assert "may only be lowered or removed once the pod exists" in joining.message
    assert [member(**run).code for _ in range(4)] == [201, 201, 201, 403]
