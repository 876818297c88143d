"""No healthy write waits for allot, and no tenant hurts another."""

import itertools
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness.client import object_path
from harness.faults import FaultyProxy
from harness.load import Load, burst, codes
from harness.objects import creation_review, limit_range, manifest, pod, resource_quota, workload
from harness.programs import wait_for
from harness.reviews import ask, owned

pytestmark = pytest.mark.concurrent


def team(lab, hard):
    return lab.team(hard, namespaces=1)[1][0]


def leader(lab, **options):
    allot = lab.allot(**{"commit_window": None, **options})
    wait_for("a leader", allot.owns_ledger)
    return allot


def test_a_person_is_told_to_retry_and_a_controller_is_not(lab):
    namespace = team(lab, {"pods": 1})
    allot = leader(lab)
    lab.register(allot)
    assert ask(allot, namespace) == 200

    person, controller = (lab.api.create(one, retries=0) for one in [pod(namespace), owned(pod(namespace))])

    assert (person.code, person.headers["Retry-After"]) == (429, "1")
    assert (controller.code, controller.headers["Retry-After"]) == (429, None)


def test_replica_sets_that_wait_do_not_retry_inside_the_controllers_workers(stock_lab):
    """A worker that retried would send ten reviews for each failure that it reports, and serve no one else."""
    lab = stock_lab
    stuck, bystander = team(lab, {"pods": 1}), team(lab, {"pods": 3})
    allot = leader(lab)
    lab.register(allot)
    assert ask(allot, stuck) == 200

    lab.create(*(workload("ReplicaSet", stuck, f"app-{n}", 1) for n in range(20)),
               workload("ReplicaSet", bystander, "app", 3))

    wait_for("all 20 to report the 429", lambda: all(
        one["status"].get("conditions") for one in lab.api.list("apps/v1", "ReplicaSet", stuck)), 30)
    wait_for("the bystander's pods", lambda: len(lab.api.pods(bystander)) == 3)


def test_a_workload_beside_a_webhook_that_refuses_some_pods_is_never_throttled(stock_lab):
    lab, calls = stock_lab, itertools.count()
    namespace = team(lab, {"pods": 1000})
    allot = leader(lab)
    lab.register(allot)
    lab.other_webhook(lambda _: next(calls) % 20 != 0)

    replica_set = lab.create(workload("ReplicaSet", namespace, "app", 30))
    wait_for("30 pods", lambda: len(lab.api.pods(namespace)) == 30)
    time.sleep(2)  # The refused ones are now old enough to count against their owner.
    lab.api.patch(replica_set, {"spec": {"replicas": 60}}).must()
    wait_for("60 pods", lambda: len(lab.api.pods(namespace)) == 60)

    assert allot.metric("allot_reviews_total", verdict="throttled") == 0
    failures = [event["message"] for event in lab.api.list("v1", "Event", namespace) if event["type"] == "Warning"]
    assert all("refused by the other webhook" in failure for failure in failures)


def test_an_owner_is_held_back_only_once_its_failed_writes_take_half_of_the_room(lab):
    crowded, roomy = team(lab, {"pods": 10}), team(lab, {"pods": 10})
    allot, uid = leader(lab), str(uuid.uuid4())

    def allowed(namespace, owner):
        return allot.review(creation_review(owned(pod(namespace), owner)))["allowed"]

    assert all(allowed(namespace, uid) for namespace in [crowded] * 6 + [roomy] * 4)
    time.sleep(2.1)

    assert not allowed(crowded, uid)
    assert allowed(crowded, str(uuid.uuid4()))
    assert allowed(roomy, uid), "its uid in another namespace is another owner"


def test_a_counted_kind_that_others_displace_passes_with_a_warning(lab):
    namespace = lab.namespace()
    lab.create(resource_quota(namespace, {"count/configmaps": 0}))
    allot = leader(lab)

    def review():
        return allot.review(creation_review(manifest("v1", "ConfigMap", None, namespace)))

    wait_for("the quota to bind", lambda: review().get("status", {}).get("code") == 403)
    crowd, _ = lab.team({f"count/kind{n}s.example.com": 1 for n in range(128)}, namespaces=0)

    assert "more than 128 kinds" in wait_for("it to be displaced", lambda: review().get("warnings"))[0]
    assert review()["allowed"]
    lab.api.delete(crowd).must()
    wait_for("the quota to bind again", lambda: review().get("status", {}).get("code") == 403)


def test_large_workloads_cost_only_their_own_namespace_its_forecasts(lab):
    heavy, light = team(lab, {"pods": 1}), team(lab, {"pods": 1})
    allot = leader(lab)
    resources = {"limits": {f"{'x' * 200}.io/r{n}": 1 for n in range(250)}}
    large = [workload("Deployment", heavy, f"large-{n}", 0) for n in range(8)]
    for one in large:
        one["spec"]["template"]["spec"]["containers"] = [{"name": f"c{n}", "image": "a", "resources": resources}
                                                         for n in range(12)]
    lab.create(*large)
    wait_for("some not to be kept", lambda: allot.metric("allot_objects_not_kept_whole"), 30)
    lab.register(allot)

    def warnings(namespace):
        return " ".join(lab.api.create(workload("Deployment", namespace, "app", 5), dry_run=True).warnings)

    def scale_up():
        path = object_path(large[-1], "scale") + "?dryRun=All"
        return " ".join(lab.api.send("PATCH", path, {"spec": {"replicas": 5}}, "application/merge-patch+json").warnings)

    assert "too large" in scale_up()
    assert "pods" in warnings(light) and "too large" not in warnings(light)
    for one in large[:-1]:
        lab.api.delete(one).must()
    wait_for("forecasts to come back", lambda: "pods" in scale_up() and "too large" not in scale_up())


def test_a_huge_review_under_a_huge_limit_range_fails_no_other_tenants_write(lab):
    tenant, victim = lab.namespace(), team(lab, {"pods": "1k"})
    lab.create(limit_range(tenant, {"type": "Container", "max": {f"x.io/r{n}": 1 for n in range(3000)}}))
    lab.register(leader(lab), timeoutSeconds=3)
    wide = workload("Deployment", tenant, "wide", 1)
    wide["spec"]["template"]["spec"]["containers"] = [{"name": f"c{n}", "image": "a"} for n in range(3000)]

    with Load(lambda _: lab.api.create(pod(victim), retries=0), clients=1) as load, ThreadPoolExecutor(3) as pool:
        replies = list(pool.map(lambda _: lab.api.create(wide, dry_run=True), range(3)))
        load.wait_more(2)

    assert set(codes(load.replies)) == {201}
    assert all(reply.ok and reply.warnings for reply in replies)


@pytest.mark.parametrize("work", ["reading", "advice", "scrapes"])
def test_long_work_is_not_done_on_the_threads_that_serve(lab, work):
    tenant = lab.namespace()
    review = creation_review(workload("Deployment", tenant, "wide", 1))
    for field in ["kind", "resource"]:
        review["request"][field]["group"] = "apps"
    if work == "reading":
        review["request"]["options"] = [{"a": "b"}] * 100_000
    elif work == "advice":
        lab.create(limit_range(tenant, {"type": "Container", "max": {f"x.io/r{n}": 1 for n in range(3000)}}))
        review["request"]["object"]["spec"]["template"]["spec"]["containers"] = [{"name": f"c{n}"} for n in range(20)]
    else:
        lab.create(*(resource_quota(tenant, {f"requests.x.io/r{n}": 1 for n in range(200)}, f"q{number}")
                     for number in range(10)))
    allot = leader(lab)

    def nanoseconds_of(name):
        return sum(int((thread / "schedstat").read_text().split()[0])
                   for thread in Path(f"/proc/{allot.process.pid}/task").iterdir()
                   if (thread / "comm").read_text().strip() == name)

    threads = ["allot-serve", "allot-chores" if work == "scrapes" else "allot-work"]
    before = {name: nanoseconds_of(name) for name in threads}
    for _ in range(10):
        if work == "scrapes":
            assert "allot_quota_hard{" in allot.call("GET", "/metrics").must()
        else:
            allot.review(review)
    serving, apart = (nanoseconds_of(name) - spent for name, spent in before.items())

    assert serving < apart


def test_failed_creates_of_one_name_are_one_reservation(lab):
    namespace = team(lab, {"pods": 2})
    allot, same = leader(lab), owned(pod(namespace))

    assert all(allot.review(creation_review(same))["allowed"] for _ in range(500))

    assert allot.metric("allot_open_reservations") == 1


def test_a_flood_of_failed_creates_is_capped_and_handed_over_at_its_own_namespaces_cost(lab):
    tenant, victim = team(lab, {"pods": "1M"}), team(lab, {"pods": 2})
    allot = leader(lab)

    assert set(burst(lambda _: ask(allot, tenant), range(5000), clients=2)) == {200}
    assert (ask(allot, tenant), ask(allot, victim)) == (429, 200)

    allot.stop()
    wait_for("a leader", allot.start().wait_ready().owns_ledger)
    assert allot.metric("allot_takeovers_total", way="handover") == 1
    assert [ask(allot, namespace) for namespace in [tenant, victim, victim]] == [429, 200, 429]


def test_a_flood_of_failed_creates_is_settled_without_a_request_for_each(lab):
    tenant, proxy = team(lab, {"pods": "1M"}), FaultyProxy(lab)
    allot = leader(lab, commit_window="2s", kubeconfig=proxy.kubeconfig)

    assert {ask(allot, tenant) for _ in range(1000)} == {200}

    wait_for("them all to end", lambda: allot.metric("allot_open_reservations") == 0)
    assert 0 < proxy.count(f"/namespaces/{tenant}/pods") < 200


def test_an_infeasible_resize_and_the_next_are_charged_to_a_cluster_quota(lab):
    namespace = team(lab, {"requests.cpu": 10})
    one = lab.create(pod(namespace, requests={"cpu": 9}, nodeName="eight-cores"))
    actual = {"name": "app", "image": "app", "imageID": "", "ready": True, "restartCount": 0, "state": {"running": {}},
              "allocatedResources": {"cpu": 1}, "resources": {"requests": {"cpu": 1}}}
    lab.api.patch(one, {"status": {"phase": "Running", "containerStatuses": [actual], "conditions": [
        {"type": "PodResizePending", "status": "True", "reason": "Infeasible"}]}}, "status").must()
    lab.register(leader(lab))

    def resize(cpu):
        patch = {"spec": {"containers": [{"name": "app", "resources": {"requests": {"cpu": cpu}}}]}}
        return lab.api.patch(one, patch, "resize", "strategic-merge").code

    assert lab.api.create(pod(namespace, requests={"cpu": 3})).code == 403
    assert (resize(11), resize(7)) == (403, 200)
    wait_for("the room that it gave up", lambda: lab.api.create(pod(namespace, requests={"cpu": 3})).ok)
    assert resize(8) == 403


@pytest.mark.parametrize("grace", [9223372037, 2 ** 63 - 1])
def test_a_grace_period_that_overflows_frees_no_room(lab, grace):
    namespace = team(lab, {"pods": 1})
    lab.api.delete(lab.create(pod(namespace, nodeName="lost")), grace=grace).must()

    assert len(lab.api.pods(namespace)) == 1
    assert ask(leader(lab), namespace) == 403
