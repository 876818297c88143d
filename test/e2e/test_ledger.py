"""One allot in place of the built-in plugins, behind a real API server."""

import threading
import time

import pytest

from harness.load import burst, codes
from harness.objects import claim, device_claim, limit_range, manifest, pod, resource_quota, service
from harness.programs import wait_for

pytestmark = pytest.mark.concurrent


def limited_namespace(lab, hard):
    namespace = lab.namespace()
    lab.create(resource_quota(namespace, hard))
    return namespace


def test_200_creates_against_room_for_50_store_exactly_50(lab):
    namespace = limited_namespace(lab, {"pods": 50})
    lab.register(lab.allot())

    replies = burst(lab.api.create, [pod(namespace) for _ in range(200)], clients=32)

    assert codes(replies) == {201: 50, 403: 150}
    assert len(lab.api.pods(namespace)) == 50
    refusal = lab.api.create(pod(namespace))
    assert refusal.body["reason"] == "Forbidden"
    assert "exceeded quota: quota, requested: pods=1, used: pods=50, limited: pods=50" in refusal.message


def test_creating_one_name_60_times_uses_room_for_one(lab):
    namespace = limited_namespace(lab, {"pods": 2})
    lab.register(lab.allot(commit_window="40s"))

    assert codes(burst(lab.api.create, [pod(namespace, "same")] * 60)) == {201: 1, 409: 59}

    assert lab.api.create(pod(namespace), retries=0).code == 201
    assert lab.api.create(pod(namespace)).code == 403


def test_a_delete_frees_room_and_a_dry_run_takes_none(lab):
    namespace = limited_namespace(lab, {"pods": 1})
    lab.register(lab.allot(commit_window="40s"))
    lab.api.create(pod(namespace), dry_run=True).must()
    first = lab.api.create(pod(namespace), retries=0).must()
    assert lab.api.create(pod(namespace)).code == 403

    lab.api.delete(first).must()

    wait_for("the room to be free", lambda: lab.api.create(pod(namespace)).ok, 30)


def race(lab, resource, write, objects):
    """Writes two objects, and lets neither commit until both have been sent for review."""
    both = threading.Event()
    names = set()

    def after_both(request):
        names.add(request["name"])
        if len(names) == 2:
            both.set()
        return both.wait(25)

    lab.register(lab.allot(commit_window="40s"))
    lab.other_webhook(after_both, resource, "UPDATE")
    return codes(burst(write, objects))


def test_of_two_resizes_that_fit_only_singly_one_passes(lab):
    namespace = limited_namespace(lab, {"requests.cpu": 3})
    pods = [lab.create(pod(namespace, requests={"cpu": 1})) for _ in range(2)]
    patch = {"spec": {"containers": [{"name": "app", "resources": {"requests": {"cpu": 2}}}]}}

    outcome = race(lab, "pods/resize", lambda one: lab.api.patch(one, patch, "resize", "strategic-merge"), pods)

    assert outcome == {200: 1, 403: 1}


def test_of_two_claim_expansions_that_fit_only_singly_one_passes(lab):
    namespace = limited_namespace(lab, {"requests.storage": "3Gi"})
    expandable = lab.create(manifest("storage.k8s.io/v1", "StorageClass", None, provisioner="disk.example.com",
                                     allowVolumeExpansion=True))["metadata"]["name"]
    claims = [lab.create(claim(namespace, "1Gi", storageClassName=expandable)) for _ in range(2)]
    for one in claims:
        lab.api.patch(one, {"status": {"phase": "Bound", "capacity": {"storage": "1Gi"}}}, "status").must()
    patch = {"spec": {"resources": {"requests": {"storage": "2Gi"}}}}

    assert race(lab, "persistentvolumeclaims", lambda one: lab.api.patch(one, patch), claims) == {200: 1, 403: 1}


def test_a_write_that_another_webhook_refuses_gets_its_room_back_after_the_window(lab):
    namespace = limited_namespace(lab, {"pods": 1})
    allot = lab.allot(commit_window="3s")
    lab.register(allot)
    lab.other_webhook(lambda request: request["name"] != "refused")

    start = time.monotonic()
    assert "the other webhook" in lab.api.create(pod(namespace, "refused")).message

    def admitted():
        reply = lab.api.create(pod(namespace), retries=0)
        assert reply.ok or (reply.code == 429 and "Retry-After" in reply.headers)
        return reply.ok

    wait_for("the room to come back", admitted)
    assert time.monotonic() - start >= 3
    wait_for("every reservation to end", lambda: allot.metric("allot_open_reservations") == 0)


def test_each_update_that_can_grow_usage_reaches_allot(lab):
    """The webhook's conditions skip most updates. These must not be among them."""
    gold = "gold.storageclass.storage.k8s.io/requests.storage"
    namespace = limited_namespace(lab, {"services.nodeports": 0, gold: 0})
    lab.create(resource_quota(namespace, {"pods": 0}, name="deadlines", scopes=["Terminating"]))
    beta = "volume.beta.kubernetes.io/storage-class"
    classless = claim(namespace, "1Gi", storageClassName="gold")
    classless["metadata"]["annotations"] = {beta: ""}
    updates = [
        (pod(namespace), {"spec": {"activeDeadlineSeconds": 60}}),
        (service(namespace), {"spec": {"type": "NodePort"}}),
        (service(namespace, type="LoadBalancer", allocateLoadBalancerNodePorts=False),
         {"spec": {"allocateLoadBalancerNodePorts": True}}),
        (claim(namespace, "1Gi"), {"spec": {"storageClassName": "gold"}}),
        (classless, {"metadata": {"annotations": {beta: None}}}),
    ]
    lab.create(*(obj for obj, _ in updates))
    lab.register(lab.allot())

    for obj, patch in updates:
        assert "exceeded quota" in lab.api.patch(obj, patch).message, patch


def test_a_limit_range_refuses_as_the_built_in_plugin_does(lab, stock_lab):
    def refusal(where):
        namespace = where.namespace()
        where.create(limit_range(namespace, {"type": "Container", "max": {"cpu": 1}}))
        too_big = pod(namespace, "big", limits={"cpu": 2})
        return wait_for("a refusal", lambda: where.api.create(too_big, dry_run=True).message)

    lab.register(lab.allot())
    assert refusal(lab).endswith(refusal(stock_lab).split("is forbidden: ")[1])


def test_devices_are_counted_as_the_built_in_plugin_counts_them(lab, stock_lab):
    key = "gpu.deviceclass.resource.k8s.io/devices"

    def gpus(**wanted):
        return {"deviceClassName": "gpu", **wanted}

    def refusals(where):
        namespace = where.namespace()
        where.create(device_claim(namespace, {"exactly": gpus(count=2)}))
        assert where.create_counted(resource_quota(namespace, {key: 3}), {key: "2"}).warnings == []
        wait_for("the quota to bind", lambda: where.api.create(
            device_claim(namespace, {"exactly": gpus(count=2)}), dry_run=True).code == 403)
        replies = [where.api.create(device_claim(namespace, *requests)) for requests in [
            [{"exactly": gpus(allocationMode="All")}],
            [{"exactly": gpus()}, {"firstAvailable": [gpus(name="few", count=2), gpus(name="many", count=5)]}],
            [{"exactly": gpus()}],
            [{"exactly": gpus()}]]]
        return [reply.message.partition("exceeded quota")[2] for reply in replies]

    lab.register(lab.allot(), countedResources=["resourceclaims.resource.k8s.io"])
    ours = refusals(lab)
    assert ours == refusals(stock_lab)
    assert [bool(refusal) for refusal in ours] == [True, True, False, True]


def test_a_pod_that_names_a_node_with_no_volume_slot_is_refused(lab):
    namespace, driver = lab.namespace(), "disk.example.com"
    node = lab.create(manifest("v1", "Node", None))["metadata"]["name"]
    lab.create(manifest("storage.k8s.io/v1", "CSINode", node,
                        spec={"drivers": [{"name": driver, "nodeID": node, "allocatable": {"count": 1}}]}))
    disks = lab.create(manifest("storage.k8s.io/v1", "StorageClass", None, provisioner=driver))["metadata"]["name"]
    lab.create(*(claim(namespace, "1Gi", name, storageClassName=disks) for name in "ab"))

    def mounting(name, **spec):
        return pod(namespace, volumes=[{"name": "data", "persistentVolumeClaim": {"claimName": name}}], **spec)

    lab.create(mounting("a", nodeName=node))
    unbound = lab.create(mounting("b"))["metadata"]["name"]
    lab.register(lab.allot())

    assert lab.api.create(mounting("a", nodeName=node)).ok
    assert "exceed max volume count" in lab.api.create(mounting("b", nodeName=node)).message
    binding = lab.api.create(manifest("v1", "Binding", unbound, namespace, target={"name": node}))
    assert binding.ok and "exceed max volume count" in binding.warnings[0]
