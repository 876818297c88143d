"""Each list, string and depth of allot's own kinds works at its limit, and is refused past it, in bounded memory."""

import functools
import json
import subprocess
from pathlib import Path

import pytest

from harness.objects import cluster_quota, manifest, workload
from harness.programs import allot_binary

GROUP = "allot.dev/v1alpha1"


@functools.cache
def caps():
    """Sanitizers reserve terabytes of addresses, and are slow."""
    binary = Path(allot_binary()).read_bytes()
    return [] if b"__asan_init" in binary or b"__tsan_init" in binary else ["prlimit", f"--as={512 << 20}", "--cpu=30"]


def check(objects, *flags):
    namespace = manifest("v1", "Namespace", "web")
    text = "\n---\n".join(map(json.dumps, [namespace, *objects, workload("Deployment", "web", "shop", 2, {"cpu": 1})]))
    return subprocess.run([*caps(), allot_binary(), "check", *flags, "-"], input=text, capture_output=True, text=True,
                          timeout=300)


def root(**spec):
    return cluster_quota({}, {"pods": 100, "requests.cpu": 100}, "root", **{"sharesFrom": "leads", **spec})


def share(name, namespace="leads", **spec):
    return manifest(GROUP, "QuotaShare", name, namespace, spec={
        "parent": {"kind": "ClusterQuota", "name": "root"}, "hard": {"pods": 50},
        "namespaceSelector": {"matchLabels": {"team": name}}, **spec})


def chain(depth):
    return [root(sharesFrom="n0"), *(
        share(f"s{level}", f"n{level}", sharesFrom=f"n{level + 1}", namespaceSelector={},
              **({"parent": {"kind": "QuotaShare", "namespace": f"n{level - 1}", "name": f"s{level - 1}"}}
                 if level else {})) for level in range(depth))]


def forest(count):
    """Eight shares, each of which has an eighth of the rest below it."""
    return [root(), *(share(f"top{n}", sharesFrom=f"n{n}") for n in range(8)), *(
        share(f"s{n}", f"n{n % 8}", parent={"kind": "QuotaShare", "namespace": "leads", "name": f"top{n % 8}"})
        for n in range(count - 8))]


def keys(count):
    return {f"requests.example.com/k{n}": 1 for n in range(count)}


def injector(name="mesh", **spec):
    return manifest(GROUP, "Injector", name, spec={"when": [{"hostNetwork": True}], "containers": [{"name": "a"}],
                                                   **spec})


def kind(name="dbs", **pod_set):
    return manifest(GROUP, "WorkloadKind", f"{name}.example.com", spec={
        "group": "example.com", "kind": name.title(), "resource": name,
        "podSets": pod_set.pop("podSets", None) or [{"resources": "spec.size", **pod_set}]})


def custom(**spec):
    return manifest("example.com/v1", "Dbs", "db", "web", spec={"size": {"requests": {"cpu": 1}}, **spec})


def canary(count):
    steps = [{"setWeight": n % 100} for n in range(count)]
    return {**workload("Rollout", "web", "canary", 2, {"cpu": 1}, strategy={"canary": {"steps": steps}}),
            "apiVersion": "argoproj.io/v1alpha1"}


POOL = {"nodeSelector": {"matchLabels": {"gpu": "a"}}}
RAISE = {"by": {"pods": 1}, "until": "2099-01-01T00:00:00Z"}

# The limit, the objects with that many, and what is said past it.
LIMITS = {
    "depth of shares": (8, chain, "over 8 shares deep"),
    "shares in a namespace": (1024, lambda n: [root(), *(share(f"s{i}") for i in range(n))], "limit of 1024"),
    "shares in a tree": (4096, forest, "limit of 4096"),
    "keys of a share": (64, lambda n: [{**root(), "spec": {**root()["spec"], "hard": keys(64)}},
                                       share("a", hard=keys(n))], "more than 64 keys"),
    "keys that only shares have": (16, lambda n: [root(), share("a", hard=keys(n))], "may bring 16 keys"),
    "caps of a ClusterQuota": (1024, lambda n: [root(perNamespace=keys(n))], "more than 1024 keys"),
    "raises": (32, lambda n: [root(raises=[RAISE] * n)], "more than 32 entries"),
    "pools": (32, lambda n: [root(pools={f"p{i}": POOL for i in range(n)})], "more than 32 entries"),
    "taints of a pool": (16, lambda n: [root(pools={"p": {**POOL, "taints": [
        {"key": f"k{i}", "effect": "NoSchedule"} for i in range(n)]}})], "more than 16 entries"),
    "Injectors": (64, lambda n: [injector(f"i{i}") for i in range(n)], "64 Injectors"),
    "conditions of an Injector": (16, lambda n: [injector(when=[{"hostNetwork": True}] * n)], "more than 16 entries"),
    "containers of an Injector": (16, lambda n: [injector(containers=[{"name": f"c{i}"} for i in range(n)])],
                                  "more than 16 entries"),
    "WorkloadKinds": (64, lambda n: [kind(f"k{i}") for i in range(n)], "64 WorkloadKinds"),
    "pod sets": (8, lambda n: [kind(podSets=[{"resources": "a"}] * n)], "more than 8 entries"),
    "factors of a count": (4, lambda n: [kind(count=[{"path": "a"}] * n)], "more than 4 entries"),
    "bytes of a path": (512, lambda n: [kind(resources="a" * n)], "is not a path"),
    "claims of a custom pod": (64, lambda n: [kind(claims=[{"path": "spec.disks", "size": "size"}]),
                                              custom(disks=[{"size": 1}] * n)], "one claim too many"),
    "weights of a canary": (256, lambda n: [canary(n)], "more than 256 weights"),
}


@pytest.mark.parametrize("name", LIMITS)
def test_the_limit_is_exact_and_is_named_past_it(name):
    limit, objects, cause = LIMITS[name]
    at = check(objects(limit))
    assert at.returncode == 0 and cause not in at.stdout + at.stderr, at.stdout[-2000:] + at.stderr
    for count in [limit + 1, limit + 40]:
        past = check(objects(count))
        assert past.returncode in (0, 1, 2) and cause in past.stdout + past.stderr, past.stdout[-2000:] + past.stderr
