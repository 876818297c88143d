"""Seeded objects for a large cluster."""

import itertools
import json
import random
import time
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import yaml
from harness.objects import cluster_quota, limit_range, manifest, resource_quota, workload

NAMESPACES, NODES, PODS = 10_000, 5_000, 150_000
ROOMY = {"pods": "1M", "requests.cpu": "1M", "requests.memory": "1Pi", "limits.memory": "1Ei"}
POOLS = {f"pool-{index}": {"nodeSelector": {"matchLabels": {"pool": f"pool-{index}"}}} for index in range(4)}
ROOMY_POOLS = {f"{pool}.pool.allot.dev/requests.cpu": "1M" for pool in POOLS}


def timestamp() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def namespace(name: str, labels: dict[str, str]) -> Any:
    obj = manifest("v1", "Namespace", name)
    obj["metadata"]["labels"] = labels
    return obj


def share(home: str, name: str, parent: dict[str, str], labels: dict[str, str], **spec: Any) -> Any:
    return manifest("allot.dev/v1alpha1", "QuotaShare", name, home,
                    spec={"parent": parent, "namespaceSelector": {"matchLabels": labels}, **spec})


def surroundings(namespaces: int) -> Iterator[Any]:
    """All but the pods. Ten namespaces make a team, whose ClusterQuota has two shares, and in one of ten, pools."""
    teams = namespaces // 10
    for index in range(teams):
        name, pooled = f"team-{index}", index % 10 == 0
        yield cluster_quota({"team": name}, ROOMY | (ROOMY_POOLS if pooled else {}), name, sharesFrom=f"ns-{index}",
                            **({"pools": POOLS} if pooled else {}))
        for stage in ["live", "test"]:
            yield share(f"ns-{index}", stage, {"kind": "ClusterQuota", "name": name}, {"stage": stage},
                        floor={"requests.cpu": "100"})
    for index in range(namespaces):
        name = f"ns-{index}"
        yield namespace(name, {"team": f"team-{index % teams}", "division": f"division-{index % 10}",
                               "stage": ["live", "test"][index // teams % 2]})
        yield resource_quota(name, ROOMY)
        yield limit_range(name, {"type": "Container", "max": {"cpu": "64", "memory": "256Gi"}})
        yield workload("Deployment", name, "front", 2, {"cpu": f"{10 + index % 990}m", "memory": "1Gi"},
                       {"cpu": "1", "memory": "1Gi"})
    for index in range(NODES * namespaces // NAMESPACES):
        name = f"node-{index}.compute.internal"
        node = manifest("v1", "Node", name)
        node["metadata"]["labels"] = {"kubernetes.io/hostname": name, "kubernetes.io/os": "linux",
                                      "topology.kubernetes.io/zone": f"zone-{index % 3}", "pool": f"pool-{index % 4}"}
        yield node
        yield manifest("storage.k8s.io/v1", "CSINode", name,
                       spec={"drivers": [{"name": "ebs.csi.aws.com", "nodeID": name, "allocatable": {"count": 25}}]})


def budget(depth: int = 0, pooled: bool = False, **spec: Any) -> Iterator[Any]:
    """A ClusterQuota over the namespace `bench`, which lies `depth` shares down. Each level has 250, with floors."""
    yield namespace("bench", {"dept": "bench", **{f"level-{level}": "share-249" for level in range(depth)}})
    yield cluster_quota({"dept": "bench"}, ROOMY | (ROOMY_POOLS if pooled else {}), "bench", sharesFrom="level-0",
                        **({"pools": POOLS} if pooled else {}), **spec)
    parent = {"kind": "ClusterQuota", "name": "bench"}
    for level in range(depth):
        home = f"level-{level}"
        yield namespace(home, {})
        for index in range(250):
            last = index == 249
            yield share(home, f"share-{index:03}", parent, {home: f"share-{index:03}"}, hard=ROOMY,
                        floor={"requests.cpu": str(1000 - 250 * level) if last else "1"},
                        **({"sharesFrom": f"level-{level + 1}"} if last else {}))
        parent = {"kind": "QuotaShare", "namespace": home, "name": "share-249"}


def pods(count: int, namespaces: int) -> Iterator[Any]:
    """Pods of workloads that have 1 to 30 replicas (6 on average), 1 to 3 containers and amounts of their own.

    In one workload of five each pod has amounts of its own, as under an autoscaler. In one of ten each has a claim.
    """
    chance = random.Random(1)

    def uid() -> str:
        return str(uuid.UUID(int=chance.getrandbits(128), version=4))

    def containers() -> list[Any]:
        return [{"name": name, "image": f"example.com/{name}:1", "resources": {
            "requests": {"cpu": f"{chance.randint(10, 2000)}m", "memory": f"{chance.randint(32, 4096)}Mi"},
            "limits": {"cpu": str(chance.randint(2, 8)), "memory": f"{chance.randint(4, 16)}Gi"}}}
            for name in ["app", "proxy", "logs"][:chance.randint(1, 3)]]

    def replicas(index: int) -> Iterator[Any]:
        owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": f"service-{index}-{uid()[:8]}", "uid": uid(),
                 "controller": True}
        shared = containers()
        for replica in range(chance.choice([1, 1, 2, 2, 2, 3, 3, 5, 11, 30])):
            name = f"{owner['name']}-{replica:05}"
            spec = {"containers": containers() if index % 5 == 0 else shared,
                    "nodeName": f"node-{chance.randrange(NODES)}.compute.internal"}
            if index % 10 == 1:
                spec["volumes"] = [{"name": "data", "persistentVolumeClaim": {"claimName": f"data-{name}"}}]
            pod = manifest("v1", "Pod", name, f"ns-{index % namespaces}", spec=spec, status={"phase": "Running"})
            pod["metadata"].update(uid=uid(), ownerReferences=[owner], labels={"app": f"service-{index}"})
            yield pod

    return itertools.islice(itertools.chain.from_iterable(map(replicas, itertools.count())), count)


def for_each_user(name: str, labels: dict[str, str]) -> Any:
    """A ClusterQuota with a cap for each value of the pods' label `user`, and with a unit of 8 terms."""
    keys = ["pods", "requests.cpu", "requests.memory", "requests.ephemeral-storage", "limits.memory",
            *(f"requests.example.com/gpu-{model}" for model in "abc")]
    terms = [{"key": key, "weight": 3, "per": "1Gi" if "memory" in key else 1} for key in keys]
    credits = {"unit.allot.dev/credits": "1P"}
    return cluster_quota(labels, ROOMY | credits, name, units={"credits": terms},
                         perLabel=[{"pod": "user", "hard": {"pods": "1M", **credits}}])


def users_pods(count: int, users: int, home: str) -> Iterator[Any]:
    for index, pod in enumerate(pods(count, 1)):
        pod["metadata"].update(namespace=home, labels={"user": f"user-{index % users:04}"})
        yield pod


def deployments(count: int) -> Iterator[Any]:
    """Ten to a namespace, under a quota and a LimitRange."""
    for index in range(count):
        name = f"ns-{index // 10}"
        if index % 10 == 0:
            yield manifest("v1", "Namespace", name)
            yield resource_quota(name, ROOMY)
            yield limit_range(name, {"type": "Container", "default": {"cpu": "4", "memory": "1Gi"}})
        yield workload("Deployment", name, f"service-{index}", 1 + index % 7, {"cpu": f"{10 + index % 990}m"})


def as_pages(folder: Path, objects: Iterable[Any]) -> Path:
    """Lists of 250, as the API server's pages are. Written on first use."""
    if not folder.exists():
        folder.mkdir()
        rest = iter(objects)
        for number, page in enumerate(iter(lambda: list(itertools.islice(rest, 250)), [])):
            (folder / f"{number:04}.json").write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": page}))
    return folder


def as_yaml(file: Path, objects: Iterable[Any]) -> Path:
    file.write_text(yaml.dump_all(objects, Dumper=getattr(yaml, "CSafeDumper", yaml.SafeDumper)))
    return file
