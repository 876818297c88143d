"""Real controllers try again as soon as room comes free."""

import time

from harness.objects import cluster_quota, manifest, pod, pod_spec, resource_quota, unique, workload
from harness.organisation import install_roles
from harness.programs import wait_for

CPU = {"cpu": "1"}
# A controller's back-off doubles from 5 ms, and a Job's from 1 s. After this long the next try is over 10 s away.
REFUSED_FOR = 21


def four_workloads(namespace):
    daemons = workload("DaemonSet", namespace, "daemons", 1, CPU)
    del daemons["spec"]["replicas"]
    daemons["spec"]["template"]["spec"]["nodeSelector"] = {"only": namespace}
    job = manifest("batch/v1", "Job", "job", namespace,
                   spec={"template": {"spec": pod_spec(CPU, restartPolicy="Never")}})
    return [workload("Deployment", namespace, "web", 1, CPU), workload("StatefulSet", namespace, "db", 1, CPU),
            daemons, job]


def node_for(namespace):
    node = manifest("v1", "Node", unique("node"))
    node["metadata"]["labels"] = {"only": namespace}
    return node


def wake_conditions(api, namespaces):
    kinds = [("apps/v1", "ReplicaSet"), ("apps/v1", "StatefulSet"), ("apps/v1", "DaemonSet"), ("batch/v1", "Job")]
    return [condition for namespace in namespaces for kind in kinds for one in api.list(*kind, namespace)
            for condition in one["status"].get("conditions", []) if condition["type"].startswith("allot.dev/")]


def test_refused_workloads_get_their_pods_when_room_comes_free_also_after_a_takeover(stock_lab):
    lab, api = stock_lab, stock_lab.api
    labels = {"team": unique("team")}
    member, neighbour, plain = lab.namespace(labels), lab.namespace(labels), lab.namespace()
    quota = lab.create(resource_quota(plain, {"requests.cpu": "4"}))
    wait_for("the quota controller", lambda: api.get(quota).get("status"))
    hogs = [lab.create(pod(namespace, "hog", {"cpu": "4"})) for namespace in [neighbour, plain]]
    lab.create(cluster_quota(labels, {"requests.cpu": "4"}))
    for namespace in [member, plain]:
        api.patch(lab.create(node_for(namespace)), {"spec": {"taints": []}}).must()
    installed = lab.install(replicas=2, kubeconfig=install_roles(lab))

    began = time.monotonic()
    lab.create(*four_workloads(member), *four_workloads(plain))
    time.sleep(REFUSED_FOR - 4)
    installed.leader().stop()
    leader = installed.leader()
    time.sleep(max(0, began + REFUSED_FOR - time.monotonic()))
    assert [one["metadata"]["name"] for one in api.pods(member, plain)] == ["hog"]
    assert leader.metric("allot_wakes_total", kind="ReplicaSet") == 0

    freed = time.monotonic()
    for hog in hogs:
        api.delete(hog).must()
    wait_for("all eight pods, before the back-off ends", lambda: len(api.pods(member, plain)) == 8, 10)
    print(f"all pods came {time.monotonic() - freed:.1f} s after the room")
    for kind in ["ReplicaSet", "StatefulSet", "DaemonSet", "Job"]:
        assert 1 <= leader.metric("allot_wakes_total", kind=kind) <= 4, kind
    wait_for("the conditions to go", lambda: not wake_conditions(api, [member, plain]))
    assert not leader.log_lines("cannot wake")


def test_waking_is_on_unless_it_is_switched_off(lab):
    assert lab.allot().metric("allot_wakes_total") == 0
    assert lab.allot(wake="off").metric("allot_wakes_total") is None
