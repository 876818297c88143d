"""Random writes, and what they have stored."""

import random
import time
from collections import Counter
from datetime import datetime, timezone
from functools import partial
from concurrent.futures import Executor
from typing import Any, Callable

from harness.client import object_path
from harness.lab import Lab
from harness.load import attempt
from harness.objects import cluster_quota, manifest, pod

from .recount import KEYS, Json, Node, Usage, breaches, charge, grow

GROUP = "allot.dev/v1alpha1"
TREES = ["red", "green", "blue", "grey"]
# Each share's path below its root, and the label that picks its members.
SHARES = {"a": "team", "b": "team", "a-x": "squad", "a-y": "squad"}
NAMESPACES = 20
PODS_PER_NAMESPACE = 12  # Names are used again, so that creates also meet AlreadyExists and reservations of old pods.


def uid_in(reply: Json) -> str:
    """A delete that meets another is answered with a Status, which may name no uid."""
    return str(reply.get("details", reply["metadata"]).get("uid"))


def names(stored: list[tuple[str, Json]], verb: str) -> set[tuple[str, str]]:
    return {(one["metadata"].get("namespace"), one["metadata"].get("name")) for did, one in stored if did == verb}


class Tenants:
    """Four trees of quotas over twenty namespaces. `pods`, `quotas` and `labels` follow the API server's replies."""

    def __init__(self, lab: Lab, dice: random.Random, clients: Executor) -> None:
        self.api, self.dice, self.clients = lab.api, dice, clients
        self.pods: dict[str, Json] = {}
        self.quotas: dict[str, Json] = {}
        self.labels = {f"tenant-{number}": self._some_labels(TREES[number % 4]) for number in range(NAMESPACES)}
        self.counts: Counter[str] = Counter()
        for name, labels in self.labels.items():
            lab.namespace(labels, name)
        for tree in TREES:
            lab.namespace(name=f"{tree}-leads")
            lab.namespace(name=f"{tree}-a-leads")
            for share in ["", *SHARES]:
                self._keep(self.api.create(self._some_quota(tree, share)).must())

    def trees(self, now: float) -> list[Node]:
        shares = [one for one in self.quotas.values() if one["kind"] == "QuotaShare"]
        return [grow(self.quotas[tree], shares, self.labels, now) for tree in TREES]

    def usage(self) -> Usage:
        usage: Usage = {name: Counter() for name in self.labels}
        for one in self.pods.values():
            usage[one["metadata"]["namespace"]].update(charge(one))
        return usage

    def read_back(self) -> None:
        """Replaces what the replies showed with what is stored."""
        self.pods = {one["metadata"]["uid"]: one for one in self.api.list("v1", "Pod")}
        self.quotas = {one["metadata"]["name"]: one for kind in ["ClusterQuota", "QuotaShare"]
                       for one in self.api.list(GROUP, kind)}
        self.labels = {one["metadata"]["name"]: one["metadata"]["labels"] for one in self.api.list("v1", "Namespace")
                       if one["metadata"]["name"] in self.labels}

    def write_pods(self, stable: set[str]) -> list[str]:
        """Sends a few writes at once, mostly to one tree. Returns the limits that they passed in `stable` trees."""
        tree = self.dice.choice(TREES)
        namespaces = [name for name, labels in self.labels.items() if labels["dept"] == tree] or list(self.labels)
        writes = [self._some_write(self.dice.choice(namespaces)) for _ in range(self.dice.randint(2, 8))]
        # A raise that ends during the writes still counts.
        roots = [root for root in self.trees(time.time() - 1) if root.name in stable]
        replies = list(self.clients.map(attempt, [write for _, write in writes]))
        self.counts.update(f"{verb} {reply.code}" for (verb, _), reply in zip(writes, replies))
        stored = [(verb, reply.body) for (verb, _), reply in zip(writes, replies) if reply.ok]
        if any(reply.code in (0, 504) for reply in replies) or names(stored, "create") & names(stored, "delete"):
            # What is stored is in doubt. A delete can remove a new pod of its name, and no reply shows that.
            self.counts["bursts not checked"] += 1
            self.read_back()
            return []
        # A delete is two writes to etcd, and its reply has the second one's version. So deletes are taken first.
        deleted = {uid_in(one) for verb, one in stored if verb == "delete"}
        self.pods = {uid: one for uid, one in self.pods.items() if uid not in deleted}
        found: list[str] = []
        stored = [(verb, one) for verb, one in stored if uid_in(one) not in deleted]
        for verb, one in sorted(stored, key=lambda write: int(write[1]["metadata"]["resourceVersion"])):
            metadata, before = one["metadata"], self.usage()
            self.pods[metadata["uid"]] = one
            after, namespace = self.usage(), metadata["namespace"]
            for root in roots:
                self.counts["checked"] += namespace in root.members and bool(after[namespace] - before[namespace])
                found += [f"a {verb} of {namespace}/{metadata['name']} passed {breach}"
                          for breach in breaches(root, before, after, namespace)]
        return found

    def edit(self) -> set[str]:
        """Relabels a namespace, moves a floor, or changes a quota or share. Returns the trees that may differ."""
        tree = self.dice.choice(TREES)
        if self.dice.random() < 0.3:
            return self._edit_floor(tree)
        if self.dice.random() < 0.4:
            return self._relabel(self.dice.choice(list(self.labels)), tree)
        wanted = self._some_quota(tree, self.dice.choice(["", *SHARES]))
        old = self.quotas.get(wanted["metadata"]["name"])
        if old and old["kind"] == "QuotaShare" and self.dice.random() < 0.15:
            self.api.delete(old).must()
            del self.quotas[old["metadata"]["name"]]
            self.counts["tree edit 200"] += 1
            return {tree}
        patch = [{"op": "replace", "path": "/spec", "value": wanted["spec"]}]
        reply = self.api.patch(old, patch, strategy="json") if old else self.api.create(wanted)
        self.counts[f"tree edit {reply.code}"] += 1
        if reply.ok:
            self._keep(reply.body)
        return {tree} if reply.ok else set()

    def _edit_floor(self, tree: str) -> set[str]:
        """Up to most of the tree's room, so that a floor often comes while others hold it."""
        share = self.quotas.get(f"{tree}-{self.dice.choice(list(SHARES))}")
        if not share:
            return set()
        floor = self._some_amounts(0, 10, [self.dice.choice(KEYS)])
        reply = self.api.patch(share, {"spec": {"floor": floor}})
        self.counts[f"floor edit {reply.code}"] += 1
        if reply.ok:
            self._keep(reply.body)
        return {tree} if reply.ok else set()

    def _relabel(self, name: str, tree: str) -> set[str]:
        old = self.labels[name]["dept"]
        labels = self._some_labels(tree if self.dice.random() < 0.3 else old)
        reply = self.api.patch(manifest("v1", "Namespace", name), {"metadata": {"labels": labels}})
        self.counts[f"relabel {reply.code}"] += 1
        if reply.ok:
            self.labels[name] = labels
        return {old, labels["dept"]}

    def _keep(self, quota: Json) -> None:
        self.quotas[quota["metadata"]["name"]] = quota

    def _some_labels(self, tree: str) -> dict[str, str]:
        return {"dept": tree, "team": self.dice.choice("aaabbc"), "squad": self.dice.choice("xyz")}

    def _some_amounts(self, least: int, most: int, keys: list[str]) -> dict[str, str]:
        """Room for about that many pods."""
        return {key: str(self.dice.randint(least, most)) if key == "pods" else
                f"{self.dice.randint(least, most) * (300 if key == 'requests.cpu' else 200)}m" for key in keys}

    def _some_keys(self, keys: list[str]) -> list[str]:
        return [key for key in keys if self.dice.random() < 0.5]

    def _some_quota(self, tree: str, share: str) -> Json:
        hard = self._some_amounts(3, 12, self._some_keys(KEYS)) if share else self._some_amounts(12, 24, KEYS)
        spec: Json = {"perNamespace": self._some_amounts(4, 9, self._some_keys(KEYS[:1]))}
        spec["perNamespace"].update({key: "70%" for key in self._some_keys(list(hard)[1:])})
        if raised := self._some_keys(self._some_keys(list(hard))):
            until = datetime.fromtimestamp(int(time.time()) + self.dice.randint(5, 90), timezone.utc)
            spec["raises"] = [{"by": self._some_amounts(1, 4, raised), "until": until.strftime("%FT%TZ")}]
        if not share:
            pools = {"fast": {"nodeSelector": {"matchLabels": {"pool": "fast"}}}}
            root: Json = cluster_quota({"dept": tree}, hard, tree, sharesFrom=f"{tree}-leads", pools=pools, **spec)
            return root
        parent = tree if len(share) == 1 else f"{tree}-a"
        spec |= {"hard": hard, "floor": self._some_amounts(1, 6 if parent == tree else 2, self._some_keys(KEYS)),
                 "namespaceSelector": {"matchLabels": {SHARES[share]: share[-1]}},
                 "parent": {"kind": "ClusterQuota", "name": tree} if parent == tree else
                           {"kind": "QuotaShare", "namespace": f"{tree}-leads", "name": parent},
                 **({"sharesFrom": f"{tree}-a-leads"} if share == "a" else {})}
        made: Json = manifest(GROUP, "QuotaShare", f"{tree}-{share}", f"{parent}-leads", spec=spec)
        return made

    def _some_write(self, namespace: str) -> tuple[str, Callable[[], Any]]:
        stored = [one for one in self.pods.values() if one["metadata"]["namespace"] == namespace]
        requests = {"cpu": f"{self.dice.randint(1, 10) * 50}m"}
        verb = self.dice.choices(["create", "resize", "delete"], [55, 27, 18])[0] if stored else "create"
        if verb == "delete":
            return verb, partial(self.api.delete, self.dice.choice(stored))
        if verb == "resize":
            patch = {"spec": {"containers": [{"name": "app", "resources": {"requests": requests}}]}}
            return verb, partial(self.api.call, "PATCH", object_path(self.dice.choice(stored), "resize"), patch,
                                 "application/strategic-merge-patch+json")
        selector = self.dice.choice([{}, {"pool": "fast"}, {"pool": "slow"}])
        new = pod(namespace, f"pod-{self.dice.randrange(PODS_PER_NAMESPACE)}", requests, nodeSelector=selector)
        return verb, partial(self.api.create, new, retries=0)
