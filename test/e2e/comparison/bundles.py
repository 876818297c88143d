"""Random namespaces: what runs there, a tight quota, and the bundle that is applied to it."""

import random
from dataclasses import dataclass, replace

from harness.objects import cluster_quota, manifest, pod_spec, resource_quota

SIDECAR = {"pods": 0, "requests.cpu": 250, "requests.memory": 64}
UNITS = {"pods": "", "requests.cpu": "m", "requests.memory": "Mi"}
STRATEGIES = [{}, {}, {}, {"type": "Recreate"}, {"rollingUpdate": {"maxUnavailable": 1}},
              {"rollingUpdate": {"maxUnavailable": 1, "maxSurge": 0}},
              {"rollingUpdate": {"maxUnavailable": 0, "maxSurge": "100%"}}]


@dataclass(frozen=True)
class App:
    kind: str
    name: str
    replicas: int
    cpu: int
    memory: int
    strategy: dict
    version: int = 1
    minimum: int = 0  # Of its HorizontalPodAutoscaler, if it has one.
    is_group: bool = False  # Its pods are admitted all or none.

    @property
    def pods(self):
        return max(self.replicas, self.minimum)

    def each(self, key, mesh):
        own = {"pods": 1, "requests.cpu": self.cpu, "requests.memory": self.memory}[key]
        return own + (SIDECAR[key] if mesh else 0)

    def objects(self, namespace):
        labels = {"app": self.name}
        # A pod that has a node terminates, and holds its room, until the kubelet is done with it.
        pods = pod_spec({"cpu": f"{self.cpu}m", "memory": f"{self.memory}Mi"}, nodeName="node",
                        terminationGracePeriodSeconds=3600)
        pods["containers"][0]["image"] = f"app:{self.version}"
        spec = {"template": {"metadata": {"labels": labels}, "spec": pods}}
        if self.is_group:
            spec["template"]["metadata"]["annotations"] = {"allot.dev/group-size": str(self.replicas)}
        if self.kind == "Job":
            pods["restartPolicy"] = "Never"
            spec.update(parallelism=self.replicas, completions=self.replicas)
        else:
            spec.update(replicas=self.replicas,
                        selector=labels if self.kind == "ReplicationController" else {"matchLabels": labels})
        if self.kind == "Deployment":
            spec["strategy"] = self.strategy
        version = {"Job": "batch/v1", "ReplicationController": "v1"}.get(self.kind, "apps/v1")
        yield manifest(version, self.kind, self.name, namespace, spec=spec)
        if self.minimum:
            yield manifest("autoscaling/v2", "HorizontalPodAutoscaler", self.name, namespace, spec={
                "scaleTargetRef": {"apiVersion": version, "kind": self.kind, "name": self.name},
                "minReplicas": self.minimum, "maxReplicas": self.minimum})


@dataclass(frozen=True)
class Bundle:
    seed: int
    mesh: str  # Empty, "declared" by an Injector, or "learnt" from the stored pods.
    stored: list
    applied: list
    hard: dict  # In UNITS.
    reserve: dict | None = None  # A part of `hard`, which may be empty. With None, the quota is a ResourceQuota.

    def quota(self, namespace):
        def written(amounts):
            return {key: f"{value}{UNITS[key]}" for key, value in amounts.items()}

        if self.reserve is None:
            return resource_quota(namespace, written(self.hard), name="q")
        return cluster_quota({"kubernetes.io/metadata.name": namespace}, written(self.hard), namespace,
                             reserve={"amounts": written(self.reserve)})

    def passes_hard(self):
        lasting = [app for app in self.applied if app.kind != "Job"]
        return any(sum(app.pods * app.each(key, self.mesh) for app in lasting) > self.hard[key] for key in self.hard)

    def gives_room_back(self, app):
        return any(old.name == app.name and (app.pods < old.pods or app.cpu < old.cpu or app.memory < old.memory)
                   for old in self.stored)


def _new_app(dice, name, kinds):
    return App(dice.choice(kinds), name, dice.choice([1, 1, 2, 2, 3, 4]), dice.choice([100, 250, 500]),
               dice.choice([64, 128, 256]), dice.choice(STRATEGIES))


def _changed(dice, app):
    scaled = replace(app, replicas=max(1, app.replicas + dice.choice([-1, 1, 2])))
    changes = [app, scaled, replace(app, minimum=app.replicas + dice.choice([1, 2]))]
    if app.kind != "ReplicationController":
        changes += [replace(app, version=2)] * 3 + [
            replace(scaled, version=2), replace(app, cpu=app.cpu * 2), replace(app, cpu=app.cpu // 2),
            replace(app, memory=app.memory + 64)]
    return dice.choice(changes)


def _under_cluster_quota(dice, bundle):
    """Only a ClusterQuota has a reserve, and heeds groups."""
    names = {app.name for app in bundle.stored}
    applied = [replace(app, is_group=app.name not in names and dice.random() < 0.7) for app in bundle.applied]
    reserve = {key: int(dice.choice([0.5, 1, 1, 2]) * dice.choice(applied).each(key, bundle.mesh))
               for key in bundle.hard if dice.random() < 0.8}
    hard = {key: amount + reserve.get(key, 0) for key, amount in bundle.hard.items()}
    return replace(bundle, applied=applied, hard=hard, reserve=reserve)


def make_bundle(seed):
    """Those with an even seed are under a ClusterQuota."""
    dice = random.Random(seed)
    mesh = dice.choice(["", "", "declared", "learnt"])
    kinds = ["Deployment"] * 6 + ["StatefulSet"] * 2 + ["ReplicationController"]
    # Nothing can tell of an undeclared sidecar before a workload has a pod.
    old, new = dice.choice([(2, 0), (3, 0)] if mesh == "learnt" else [(0, 3), (1, 1), (2, 0), (2, 1), (3, 0), (3, 1)])
    stored = [_new_app(dice, f"old{index}", kinds) for index in range(old)]
    applied = [_changed(dice, app) for app in stored] + [
        _new_app(dice, f"new{index}", kinds + ["Job"] * 2) for index in range(new)]
    dice.shuffle(applied)

    hard = {}
    for key in dice.sample(sorted(UNITS), dice.choice([1, 1, 2])):
        before, after = (sum(app.pods * app.each(key, mesh) for app in apps) for apps in (stored, applied))
        spare = dice.choice([-1, 0, 0, 0.5, 1, 1, 2]) * dice.choice(applied).each(key, mesh)
        hard[key] = max(before, after + int(spare))
    bundle = Bundle(seed, mesh, stored, applied, hard)
    return bundle if seed % 2 else _under_cluster_quota(dice, bundle)
