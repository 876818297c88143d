"""The arithmetic of a tree of quotas, done from scratch and with none of allot's code. Amounts are in thousandths."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Iterator

Json = dict[str, Any]
Usage = dict[str, Counter[str]]  # By namespace, then by key.
Series = dict[tuple[str, str, str, str], int]  # By metric, namespace, name and key.

POOL_KEY = "fast.pool.allot.dev/requests.cpu"
KEYS = ["pods", "requests.cpu", POOL_KEY]


def thousandths(amount: str | int) -> int:
    text = str(amount)
    return int(text[:-1]) if text.endswith("m") else int(text) * 1000


def charge(pod: Json) -> Counter[str]:
    """Of a pod with one container and no node. It is charged to the pool unless it selects other nodes."""
    cpu = thousandths(pod["spec"]["containers"][0]["resources"]["requests"]["cpu"])
    avoids_pool = pod["spec"].get("nodeSelector", {}).get("pool", "fast") != "fast"
    return Counter({"pods": 1000, "requests.cpu": cpu, POOL_KEY: 0 if avoids_pool else cpu})


@dataclass
class Node:
    """A ClusterQuota, or a share that is bound to one."""

    namespace: str
    name: str
    members: set[str]
    hard: dict[str, int]
    per_namespace: dict[str, int]
    floor: dict[str, int]  # As far as it is funded.
    shares: list["Node"] = field(default_factory=list)

    def walk(self) -> Iterator["Node"]:
        yield self
        for share in self.shares:
            yield from share.walk()

    def used(self, usage: Usage, key: str) -> int:
        return sum(usage[member][key] for member in self.members if member in usage)

    def held(self, usage: Usage, key: str) -> int:
        return self.used(usage, key) + sum(
            max(share.floor.get(key, 0), share.held(usage, key)) - share.used(usage, key) for share in self.shares)

    def is_within_a_floor(self, usage: Usage, key: str, namespace: str) -> bool:
        """Whether a share of the namespace holds no more than its floor, and those on the way to it use no more."""
        for share in (one for one in self.shares if namespace in one.members):
            floor = share.floor.get(key, 0)
            return share.held(usage, key) <= floor or (
                share.used(usage, key) <= floor and share.is_within_a_floor(usage, key, namespace))
        return False


def amounts(spec: Json, name: str) -> dict[str, int]:
    return {key: thousandths(amount) for key, amount in spec.get(name, {}).items()}


def grow(quota: Json, shares: list[Json], labels: dict[str, dict[str, str]], now: float,
         unfunded: Counter[str] | None = None) -> Node:
    """The tree under `quota`, over the namespaces in `labels`. `unfunded` is what its parent has left for floors."""
    spec, metadata = quota["spec"], quota["metadata"]
    wanted = spec["namespaceSelector"]["matchLabels"].items()
    members = {name: own for name, own in labels.items() if wanted <= own.items()}
    plain = amounts(spec, "hard")
    hard = dict(plain)
    for one in spec.get("raises", []):
        if datetime.fromisoformat(one["until"]).timestamp() > now:
            hard.update({key: hard[key] + more for key, more in amounts(one, "by").items() if key in hard})
    caps = {key: hard[key] * int(cap[:-1]) // 100 if cap.endswith("%") else thousandths(cap)
            for key, cap in spec.get("perNamespace", {}).items()}
    floor: dict[str, int] = {}
    if unfunded is not None:
        floor = {key: min(asked, plain.get(key, asked), unfunded[key]) for key, asked in amounts(spec, "floor").items()}
        unfunded.subtract(floor)
    node = Node(metadata.get("namespace", ""), metadata["name"], set(members), hard, caps, floor)
    left = Counter(plain if unfunded is None else floor)
    for share in sorted(shares, key=lambda one: str(one["metadata"]["name"])):
        if (share["spec"]["parent"]["name"], share["metadata"]["namespace"]) == (node.name, spec.get("sharesFrom")):
            node.shares.append(grow(share, shares, members, now, left))
            members = {name: own for name, own in members.items() if name not in node.shares[-1].members}
    return node


def breaches(root: Node, before: Usage, after: Usage, namespace: str) -> Iterator[str]:
    """Each limit that one write in `namespace` has passed."""
    for key in after[namespace] - before.get(namespace, Counter()):
        for node in root.walk():
            if namespace not in node.members:
                continue
            if key in node.per_namespace and after[namespace][key] > node.per_namespace[key]:
                yield f"{node.name}: {key} is {after[namespace][key]}m, over perNamespace {node.per_namespace[key]}m"
            if key not in node.hard:
                continue
            if (used := node.used(after, key)) > node.hard[key]:
                yield f"{node.name}: {key} is {used}m, over hard {node.hard[key]}m"
            elif (held := node.held(after, key)) > node.hard[key] and not node.is_within_a_floor(after, key, namespace):
                yield f"{node.name}: {key} is held to {held}m, over hard {node.hard[key]}m"


def totals(root: Node, usage: Usage) -> Series:
    """What /metrics must report of this tree."""
    series: Series = {}
    for node in root.walk():
        for key, hard in node.hard.items():
            series["allot_quota_hard", node.namespace, node.name, key] = hard
            series["allot_quota_used", node.namespace, node.name, key] = node.used(usage, key)
            if any(share.floor.get(key) for share in node.shares):
                series["allot_quota_held", node.namespace, node.name, key] = node.held(usage, key)
        for key, floor in node.floor.items():
            if floor:
                series["allot_quota_floor", node.namespace, node.name, key] = floor
    for member in root.members:
        for key in root.hard:
            series["allot_namespace_used", member, root.name, key] = usage.get(member, Counter())[key]
    return series
