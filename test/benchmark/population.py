"""Seeded objects for a large cluster."""

import itertools
import json
import random
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import yaml
from harness.objects import cluster_quota, limit_range, manifest, resource_quota, workload

NAMESPACES, TEAMS, NODES, PODS = 10_000, 1_000, 5_000, 150_000
ROOMY = {"pods": "1M", "requests.cpu": "1M", "requests.memory": "1Pi", "limits.memory": "1Ei"}


def team_labels(index: int) -> dict[str, str]:
    return {"team": f"team-{index % TEAMS}", "division": f"division-{index % 10}"}


def surroundings() -> Iterator[Any]:
    """All but the pods. Every namespace has a quota and a LimitRange, and every node a volume limit."""
    for index in range(TEAMS):
        yield cluster_quota({"team": f"team-{index}"}, ROOMY, f"team-{index}")
    for index in range(NAMESPACES):
        namespace = manifest("v1", "Namespace", f"ns-{index}")
        namespace["metadata"]["labels"] = team_labels(index)
        yield namespace
        yield resource_quota(f"ns-{index}", ROOMY)
        yield limit_range(f"ns-{index}", {"type": "Container", "max": {"cpu": "64", "memory": "256Gi"}})
    for index in range(NODES):
        name = f"node-{index}.compute.internal"
        node = manifest("v1", "Node", name)
        node["metadata"]["labels"] = {"kubernetes.io/hostname": name, "kubernetes.io/os": "linux",
                                      "topology.kubernetes.io/zone": f"zone-{index % 3}"}
        yield node
        yield manifest("storage.k8s.io/v1", "CSINode", name,
                       spec={"drivers": [{"name": "ebs.csi.aws.com", "nodeID": name, "allocatable": {"count": 25}}]})


def pods(count: int, namespaces: int = NAMESPACES) -> Iterator[Any]:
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


def deployments(count: int) -> Iterator[Any]:
    """Ten to a namespace, under a quota and a LimitRange."""
    for index in range(count):
        namespace = f"ns-{index // 10}"
        if index % 10 == 0:
            yield manifest("v1", "Namespace", namespace)
            yield resource_quota(namespace, ROOMY)
            yield limit_range(namespace, {"type": "Container", "default": {"cpu": "4", "memory": "1Gi"}})
        yield workload("Deployment", namespace, f"service-{index}", 1 + index % 7, {"cpu": f"{10 + index % 990}m"})


def as_pages(folder: Path, objects: Iterator[Any]) -> Path:
    """Lists of 250, as the API server's pages are. Written on first use."""
    if not folder.exists():
        folder.mkdir()
        for number, page in enumerate(iter(lambda: list(itertools.islice(objects, 250)), [])):
            (folder / f"{number:04}.json").write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": page}))
    return folder


def as_yaml(file: Path, objects: Iterable[Any]) -> Path:
    file.write_text(yaml.dump_all(objects, Dumper=getattr(yaml, "CSafeDumper", yaml.SafeDumper)))
    return file
