"""Plays the kubelet, and tells when a namespace's controllers have got as far as they can. It reads no forecast."""

import collections
import itertools
import re
import time
from fractions import Fraction

from harness.objects import manifest, unique

KINDS = [("v1", "Pod"), ("v1", "ResourceQuota"), ("v1", "ReplicationController"), ("apps/v1", "Deployment"),
         ("apps/v1", "ReplicaSet"), ("apps/v1", "StatefulSet"), ("batch/v1", "Job")]
SUFFIXES = {"": 1, "m": Fraction(1, 1000), "k": 1000, "Ki": 1 << 10, "Mi": 1 << 20, "Gi": 1 << 30}
ACCOUNTS = {"ReplicaSet": "replicaset-controller", "ReplicationController": "replication-controller",
            "StatefulSet": "statefulset-controller", "Job": "job-controller"}
ROUNDS_AT_REST = 3
_nudges = itertools.count()


def amount(text):
    digits, suffix = re.fullmatch(r"(\d+)(\w*)", text).groups()
    return int(digits) * SUFFIXES[suffix]


def _owned(objects, owner):
    return [one for one in objects
            if any(ref["uid"] == owner["metadata"]["uid"] for ref in one["metadata"].get("ownerReferences", []))]


def _wanted(maker):
    if maker["kind"] == "Job":
        return maker["spec"]["completions"] - maker["status"].get("succeeded", 0)
    return maker["spec"]["replicas"]


class View:
    """The objects of one namespace, as they were just listed."""

    def __init__(self, api, objects):
        self.api, self.of = api, objects
        self.live = [pod for pod in objects["Pod"] if pod["status"]["phase"] != "Succeeded"]

    def run_pods(self):
        """Starts new pods, ends those of Jobs a round later, and removes deleted ones. False if there was none."""
        if leaving := [pod for pod in self.live if "deletionTimestamp" in pod["metadata"]]:
            for pod in leaving:
                self.api.delete(pod)
        ending = [pod for job in self.of["Job"] for pod in _owned(self.live, job)]
        due = [pod for pod in self.live
               if pod not in leaving and (pod["status"]["phase"] == "Pending" or pod in ending)]
        for pod in due:
            starts = pod["status"]["phase"] == "Pending"
            status = {"phase": "Running" if starts else "Succeeded",
                      "conditions": [{"type": "Ready", "status": str(starts)}]}
            self.api.patch(pod, {"status": status}, "status")
        return bool(due or leaving)

    def used(self, key):
        if key == "pods":
            return len(self.live)
        return sum(amount(container["resources"]["requests"][key.removeprefix("requests.")])
                   for pod in self.live for container in pod["spec"]["containers"])

    def _quotas_are_current(self):
        return all(quota["status"].get("hard") == quota["spec"]["hard"] and
                   all(amount(used) == self.used(key) for key, used in quota["status"]["used"].items())
                   for quota in self.of["ResourceQuota"])

    def _is_refused(self, maker):
        """Whether the API server refuses its next pod. If not, this ends its controller's back-off."""
        metadata, template = maker["metadata"], maker["spec"]["template"]
        owner = {"apiVersion": maker["apiVersion"], "kind": maker["kind"], "name": metadata["name"],
                 "uid": metadata["uid"], "controller": True}
        pod = manifest("v1", "Pod", unique(metadata["name"]), metadata["namespace"], spec=template["spec"])
        pod["metadata"].update(annotations=template["metadata"].get("annotations"), ownerReferences=[owner])
        controller = self.api.as_user(f"system:serviceaccount:kube-system:{ACCOUNTS[maker['kind']]}")
        if "exceeded quota" in controller.create(pod, dry_run=True).message:
            return True
        self.api.patch(maker, {"metadata": {"annotations": {"nudge": str(next(_nudges))}}})
        return False

    def _fate(self, app, stalled):
        """True if it is done, False if it is stuck, None if it is on its way."""
        (stored,) = [one for one in self.of[app.kind] if one["metadata"]["name"] == app.name]
        status = stored["status"]
        makers = _owned(self.of["ReplicaSet"], stored) if app.kind == "Deployment" else [stored]
        counts = [len(_owned(self.live, maker)) for maker in makers]
        if any(count > _wanted(maker) for maker, count in zip(makers, counts)):
            return None
        refused = [stalled and self._is_refused(maker)
                   for maker, count in zip(makers, counts) if count < _wanted(maker)]
        if not all(refused):
            return None
        if app.kind == "Job":
            return False if refused else _wanted(stored) == 0 or None
        if app.kind == "StatefulSet" and refused:  # It writes no status while it fails.
            return False
        if (stored["spec"]["replicas"], status.get("readyReplicas", 0), status.get("observedGeneration")) != (
                app.pods, sum(counts), stored["metadata"]["generation"]):
            return None
        updated = sum(counts) if app.kind == "ReplicationController" else status.get("updatedReplicas")
        return False if refused else updated == sum(counts) == app.pods or None

    def stuck(self, apps, stalled):
        """The names of those that are stuck, or None while anything is on its way."""
        if self.run_pods() or not self._quotas_are_current():
            return None
        fates = {app.name: self._fate(app, stalled) for app in apps}
        return None if None in fates.values() else {name for name, done in fates.items() if not done}

    def versions(self):
        return sorted(one["metadata"]["resourceVersion"] for objects in self.of.values() for one in objects)


def look(api, namespaces):
    found = {namespace: collections.defaultdict(list) for namespace in namespaces}
    for (version, kind), scope in itertools.product(KINDS, namespaces if len(namespaces) < 4 else [None]):
        for one in api.list(version, kind, scope):
            if one["metadata"]["namespace"] in found:
                found[one["metadata"]["namespace"]][kind].append(one)
    return {namespace: View(api, objects) for namespace, objects in found.items()}


def settle(api, apps_by_namespace, seconds=900):
    """Runs the namespaces until each is at rest, and returns the names of the workloads that are stuck in each."""
    stuck, last, rounds, deadline = {}, {}, collections.Counter(), time.monotonic() + seconds
    while waiting := sorted(apps_by_namespace.keys() - stuck.keys()):
        assert time.monotonic() < deadline, f"{waiting} did not come to rest"
        for namespace, view in look(api, waiting).items():
            stalled, last[namespace] = last.get(namespace) == view.versions(), view.versions()
            names = view.stuck(apps_by_namespace[namespace], stalled)
            rounds[namespace] = rounds[namespace] + 1 if names else 0
            if names == set() or rounds[namespace] == ROUNDS_AT_REST:
                stuck[namespace] = names
        time.sleep(0.5)
    return stuck
