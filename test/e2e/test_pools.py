"""Node pools with the real scheduler, the ways round one, and volume slots."""

import pytest

from harness.control_plane import ControlPlane
from harness.lab import Lab
from harness.load import burst, codes
from harness.objects import cluster_quota, device_claim, manifest, pod, pod_spec, unique
from harness.organisation import examples, fill, kubeconfig_of, leader_with_standby, node, wait_reason
from harness.programs import ROOT, wait_for

GPU = {"nvidia.com/gpu": 1}
TAINT = {"key": "gpu", "value": "h100", "effect": "NoSchedule"}
TOLERATES = [{"key": "gpu", "operator": "Exists"}]
EBS = "ebs.csi.aws.com"


def pool_team(lab, hard, taints=()):
    """A namespace under a ClusterQuota with the pools h100 and t4."""
    labels = {"team": unique("team")}
    pools = {"h100": {"nodeSelector": {"matchLabels": {"gpu": "h100"}}, "taints": list(taints)},
             "t4": {"nodeSelector": {"matchLabels": {"gpu": "t4"}}}}
    keys = {f"{pool}.pool.allot.dev/pods": amount for pool, amount in hard.items()}
    return lab.create(cluster_quota(labels, keys, pools=pools)), lab.namespace(labels)


def bind(lab, unbound, name):
    metadata = unbound["metadata"]
    return lab.api.send("POST", f"/api/v1/namespaces/{metadata['namespace']}/pods/{metadata['name']}/binding",
                        manifest("v1", "Binding", metadata["name"], target={"kind": "Node", "name": name}))


def on_node(name):
    """The affinity of a DaemonSet's pod."""
    term = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [name]}]}
    return {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}}


def daemon_set(namespace):
    labels = {"app": unique("agent")}
    return manifest("apps/v1", "DaemonSet", None, namespace, spec={
        "selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod_spec()}})


def start_scheduler(lab):
    lab.component("kube-scheduler", f"--kubeconfig={kubeconfig_of(lab, 'system:kube-scheduler')}")


@pytest.mark.concurrent
def test_no_burst_puts_more_on_a_pool_than_its_limit_through_a_crash(stock_lab):
    lab, hard = stock_lab, {"h100": 20, "t4": 40}
    lab.create(*(node(f"{pool}-{n}", {"gpu": pool}) for pool in ["h100", "t4", "none"] for n in range(3)))
    quota, namespace = pool_team(lab, hard)
    replicas = [lab.allot(wait=False, commit_window="10s") for _ in range(3)]
    lab.register(lab.balancer([replica.wait_ready() for replica in replicas]))
    start_scheduler(lab)
    first = lab.api.create(pod(namespace)).must()
    wait_for("the scheduler", lambda: lab.api.get(first)["spec"].get("nodeName"))
    leader = leader_with_standby(replicas)

    def create(number):
        if number == 45:
            leader.kill()
        if number in (10, 40):
            return lab.api.create(daemon_set(namespace))
        return lab.api.create(pod(namespace, nodeSelector=[{"gpu": "h100"}, {"gpu": "t4"}, {}][number % 3]))

    def on_pools():
        """None while some pod has no node."""
        names = [each["spec"].get("nodeName") for each in lab.api.pods(namespace)]
        return all(names) and {pool: sum(name.startswith(pool) for name in names) for pool in hard}

    def is_full():
        count = wait_for("every pod to be bound", on_pools)
        assert all(count[pool] <= hard[pool] for pool in hard), count
        for pool in hard:
            fill(lab.api, lambda: pod(namespace, nodeSelector={"gpu": pool}))
        return count == hard

    lab.api.create(daemon_set(namespace)).must()
    wait_for("a DaemonSet's first pod", lambda: len(lab.api.pods(namespace)) > 1)
    assert codes(burst(create, range(200)))[403] > 0
    wait_for("both pools to be exactly full", is_full, 120)
    assert wait_for("the DaemonSets' late pods to be bound", on_pools) == hard
    assert any("ownerReferences" in each["metadata"] for each in lab.api.pods(namespace))
    assert lab.api.create(pod(namespace, affinity=on_node("none-0"))).ok
    wait_for("the status", lambda: lab.api.get(quota)["status"]["used"] == {
        f"{pool}.pool.allot.dev/pods": str(amount) for pool, amount in hard.items()})


def test_a_daemon_set_is_forecast_by_the_pools_of_its_nodes(stock_lab):
    lab = stock_lab
    lab.create(*(node(f"{pool}-{n}", {"gpu": pool}) for pool in ["h100", "t4", "none"] for n in range(2)))
    _, roomy = pool_team(lab, {"h100": 2, "t4": 2})
    quota, tight = pool_team(lab, {"h100": 1, "t4": 2})
    lab.register(lab.allot())

    assert lab.api.create(daemon_set(roomy)).warnings == []
    wait_for("a pod for each node", lambda: len(lab.api.pods(roomy)) == 6)

    (warning,) = lab.api.create(daemon_set(tight)).warnings
    assert "5 of 6 replicas fit" in warning and f"Raise {quota['metadata']['name']} to 2." in warning
    wait_for("a pod for all nodes but one", lambda: len(lab.api.pods(tight)) == 5)
    lab.api.patch(quota, {"spec": {"hard": {"h100.pool.allot.dev/pods": 2}}}).must()
    wait_for("the advice to work", lambda: len(lab.api.pods(tight)) == 6)


def test_a_claim_on_a_device_class_counts_under_its_extended_resource(kubernetes, tmp_path):
    with ControlPlane(flags=["--feature-gates=DRAExtendedResource=true"]) as plane, Lab(plane, tmp_path) as lab:
        namespace = lab.namespace(labels := {"team": "research"})
        lab.create(manifest("resource.k8s.io/v1", "DeviceClass", "gpu",
                            spec={"extendedResourceName": "nvidia.com/gpu"}))
        quota = lab.create(cluster_quota(labels, {"requests.nvidia.com/gpu": 4}))
        lab.register(lab.allot())
        assert lab.api.create(pod(namespace, limits=GPU)).ok
        claims = [device_claim(namespace, {"exactly": {"deviceClassName": "gpu"}}) for _ in range(16)]
        assert codes(burst(lab.api.create, claims)) == {201: 3, 403: 13}
        assert lab.api.create(pod(namespace, limits=GPU)).code == 403
        wait_for("the status", lambda: lab.api.get(quota).get("status", {}).get("used") == {
            "requests.nvidia.com/gpu": "4"})


def test_the_manuals_example_and_room_that_comes_back(lab):
    ((quota,),) = examples("pools.md")
    lab.create(quota, node("t4-0", {"gpu": "t4"}, **{"nvidia.com/gpu": "64"}))
    namespace = lab.namespace({"team": "research"})
    lab.register(lab.allot())
    assert "pool h100 has no Node" in wait_reason(lab, quota, "Mismatch", "PoolsMatchNodes")["message"]

    denial = fill(lab.api, lambda: pod(namespace, limits=GPU))
    assert denial.message.split("request: ")[1] in (ROOT / "docs" / "pools.md").read_text()
    assert len(lab.api.pods(namespace)) == 8
    assert lab.api.create(pod(namespace, limits={"nvidia.com/gpu": 40}, nodeSelector={"gpu": "t4"})).ok
    pinned = pod(namespace, limits={"nvidia.com/gpu": 8}, nodeSelector={"gpu": "h100"})
    assert lab.api.create(pinned).code == 403

    start_scheduler(lab)
    wait_for("the unpinned pods to be bound to the T4s", lambda: lab.api.create(pinned).ok)
    lab.create(node("h100-0", {"gpu": "h100"}))
    wait_reason(lab, quota, "Match", "PoolsMatchNodes")


def test_no_update_gets_round_a_pool(lab):
    lab.create(node("h100-0", {"gpu": "h100"}, [TAINT]), plain := node("plain"), node("t4-0", {"gpu": "t4"}))
    quota, namespace = pool_team(lab, {"h100": 1}, [TAINT])
    lab.register(allot := lab.allot())
    holder = lab.api.create(pod(namespace, tolerations=TOLERATES)).must()

    def is_refused(reply):
        return reply.code == 403 and "exceeded quota" in reply.message

    avoiding = lab.api.create(pod(namespace)).must()
    assert is_refused(lab.api.patch(avoiding, {"spec": {"tolerations": avoiding["spec"]["tolerations"] + TOLERATES}}))
    assert is_refused(bind(lab, avoiding, "h100-0"))
    assert is_refused(bind(lab, avoiding, "a-node-to-come"))
    assert is_refused(lab.api.create(pod(namespace, nodeName="h100-0")))
    assert lab.api.create(pod(namespace, nodeName="plain", tolerations=TOLERATES)).ok

    gated = lab.api.create(pod(namespace, schedulingGates=[{"name": "example.com/wait"}])).must()
    assert is_refused(lab.api.patch(gated, {"spec": {"affinity": on_node("h100-0")}}))
    assert lab.api.patch(gated, {"spec": {"affinity": on_node("t4-0")}}).ok

    assert bind(lab, holder, "t4-0").ok
    wait_for("the room to come back", lambda: bind(lab, avoiding, "h100-0").ok)
    assert is_refused(fill(lab.api, lambda: pod(namespace, tolerations=TOLERATES)))

    # A relabelled node stays open. It is counted and reported.
    lab.api.patch(plain, {"metadata": {"labels": {"gpu": "h100"}}}).must()
    allot.wait_log("node plain was relabelled")
    assert "Node plain lacks a taint" in wait_reason(lab, quota, "Mismatch", "PoolsMatchNodes")["message"]
    wait_for("its pod to count", lambda: lab.api.get(quota)["status"]["used"] == {"h100.pool.allot.dev/pods": "2"})

    assert "has no pool a100" in lab.api.patch(quota, {"spec": {"hard": {"a100.pool.allot.dev/pods": 1}}}).message


@pytest.mark.concurrent
def test_volume_slots_are_exact_held_back_and_outlive_a_plugins_restart(lab):
    drivers = [{"name": EBS, "nodeID": "n", "allocatable": {"count": 6}}]
    csi_node = lab.create(node("disks"), manifest("storage.k8s.io/v1", "CSINode", "disks", spec={"drivers": drivers}))
    namespace = lab.namespace()
    replicas = [lab.allot(hold_back_volumes=f"{EBS}=2") for _ in range(2)]
    lab.register(lab.balancer(replicas))
    leader = leader_with_standby(replicas)

    def with_disk():
        return pod(namespace, nodeName="disks",
                   volumes=[{"name": "disk", "awsElasticBlockStore": {"volumeID": unique("vol")}}])

    assert codes(burst(lab.api.create, [with_disk() for _ in range(32)])) == {201: 4, 403: 28}
    assert [leader.metric(f"allot_volume_slots_{side}", driver=EBS) for side in ["used", "limit"]] == [4, 4]

    # The second node's limit shows when the replicas have seen the change before it.
    lab.api.patch(csi_node, {"spec": {"drivers": []}}).must()
    lab.create(node("later"), manifest("storage.k8s.io/v1", "CSINode", "later", spec={"drivers": drivers}))
    wait_for("the change", lambda: leader.metric("allot_node_volume_slots_limit", node="later"))
    assert all("has 4 of 4" in reply.message for reply in burst(lab.api.create, [with_disk() for _ in range(4)]))
