"""Usage: seeds.py FOLDER. Makes the fuzzers' first inputs from the conformance cases, the example and world.yaml."""

import json
import sys
from pathlib import Path
from typing import Any

import yaml

ROOT = Path(__file__).resolve().parents[2]
MANAGED = [{"manager": "kubectl", "fieldsV1": {"f:spec": {".": {}, 'k:{"name":"a"}': [1, -2.5, True, None]}}}]
DEVICES = {"apiVersion": "resource.k8s.io/v1", "kind": "ResourceClaim", "metadata": {"name": "c", "namespace": "a"},
           "spec": {"devices": {"requests": [{"exactly": {"deviceClassName": "gpu", "count": 2}},
                                             {"firstAvailable": [{"deviceClassName": "b", "allocationMode": "All"}]}]}}}
ANCHORS = """# A comment
apiVersion: v1
kind: List
items:
- &pod {apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: 'c', image: "i\\n"}]}}
- <<: *pod
  metadata:
    name: !!str b
    annotations: {text: yes, quote: "\\'", colon: a:, accent: é}
---
"""
WORLD = yaml.safe_load(Path(__file__).with_name("world.yaml").read_text())
WORLDS = [WORLD["base"] + group for group in WORLD["groups"].values()]


def as_json(*values: Any) -> list[bytes]:
    return [json.dumps(value, separators=(",", ":")).encode() for value in values]


def review_of(item: dict[str, Any], operation: str) -> dict[str, Any]:
    group, _, version = item["apiVersion"].rpartition("/")
    plural = item["kind"].lower() + ("es" if item["kind"].endswith("s") else "s")
    return {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {
        "uid": "1", "operation": operation, "userInfo": {"username": "lead"}, "name": item["metadata"]["name"],
        "namespace": item["metadata"].get("namespace", ""), "object": item,
        "oldObject": item if operation == "UPDATE" else None,
        "kind": {"group": group, "version": version, "kind": item["kind"]},
        "resource": {"group": group, "version": version, "resource": plural}}}


def for_standby() -> list[bytes]:
    handovers = [{"version": 2, "seen": {"pods": "9"}, "reservations": some}
                 for some in [WORLD["reservations"], *([one, one] for one in WORLD["reservations"])]]
    update = {"version": 1, "session": "s", "through": 7, "takeOver": True, "cutOff": False, "news": handovers[1]}
    return as_json({"message": WORLD["poll"]}, {"message": update}, *({"message": one} for one in handovers),
                   *({"state": state, "message": one} for state in WORLDS[:2] for one in handovers))


def for_commands() -> list[bytes]:
    return as_json(*({"state": world} for world in WORLDS), {"state": WORLDS[-1][2:]},
                   *({"state": state, "manifests": world[2:][-4:], "release": release} for world in WORLDS
                     for state, release in [(world, "shop"), (world[:-1], "")]))


def for_kubeconfig() -> list[bytes]:
    texts = ["10.0.0.0/8, .a.test,[::1]:443,*.b", "../b?c=d", "https://b:1/", "1h2.5m", "2027-01-01T00:00:00.5+02:00",
             "a=b,!c,d notin (e, f)", "[::1]:8443"]
    configs = [{**WORLD["kubeconfig"], "contexts": [{"name": "x", "context": {"cluster": "c", "user": "u",
                                                                              "namespace": text}}]} for text in texts]
    return as_json(*configs) + [yaml.safe_dump(configs[0]).encode()]


def for_scripts() -> list[bytes]:
    inputs = []
    for file in sorted(ROOT.glob("deploy/chart/files/workload-kinds/*.yaml")):
        kind = yaml.safe_load(file.read_text())["spec"]
        for row in yaml.safe_load((file.parent / "cases" / file.name).read_text()):
            item = {**row["object"], "apiVersion": kind["group"] + "/v1", "kind": kind["kind"],
                    "metadata": {"name": "it", "uid": "it", **row["object"].get("metadata", {})}}
            quota = {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "q"},
                     "spec": {"hard": row.get("quota", {"requests.memory": "4Gi"})}}
            inputs.append({"state": [quota, *row.get("others", []), *[item] * ("stored" in row)], "object": item})
    return as_json(*inputs)


def seeds() -> dict[str, list[bytes]]:
    cases: list[dict[str, Any]] = [json.loads(line) for file in sorted(ROOT.glob("test/conformance/*.jsonl"))
                                   for line in file.read_text().splitlines()]
    texts = [case["text"] for case in cases if "text" in case]
    reviews = [{"state": case["state"], "review": case["review"]} for case in cases if "review" in case][::3]
    for case in reviews[::4]:
        (case["review"]["request"]["object"] or {}).get("metadata", {})["managedFields"] = MANAGED
    bundles = [[*case["state"], case["manifest"]] for case in cases if "manifest" in case]
    bundles.insert(0, [DEVICES])
    events = [[{"type": kind, "object": item} for item, kind in zip(case["state"], ["ADDED", "MODIFIED", "DELETED"])]
              for case in reviews[::4]]
    events += [[{"type": "ADDED", "object": bundle[-1]}] for bundle in bundles[::4]]
    events += [[{"type": "ADDED", "object": item} for item in world] for world in WORLDS]
    reviews += [{"state": [one for one in world if one is not item or operation == "UPDATE"],
                 "review": review_of(item, operation)}
                for world in WORLDS for item in world[2 * (world is not WORLDS[0]):]
                for operation in ["CREATE", "UPDATE"]]
    events += [stream[:1] for stream in events]
    events.append([{"type": "BOOKMARK", "object": {"metadata": {"resourceVersion": "12"}}},
                   {"type": "ERROR", "object": {"kind": "Status", "code": 410, "message": "too old"}}])
    return {
        "commands": for_commands(),
        "kubeconfig": for_kubeconfig(),
        "scripts": for_scripts(),
        "standby": for_standby(),
        "quantity": [f"{left} {right}".encode() for left, right in zip(texts, texts[1:])],
        "review": as_json(*reviews) + [file.read_bytes() for file in sorted(ROOT.glob("deploy/reviews/*.json"))],
        "manifests": [yaml.safe_dump_all(bundle).encode() for bundle in bundles[::4] + WORLDS]
        + [json.dumps({"apiVersion": "v1", "kind": "List", "items": bundle}).encode() for bundle in bundles]
        + [ANCHORS.encode(), ANCHORS.replace("\n", "\r\n").encode("utf-16")]
        + [file.read_bytes() for file in sorted(ROOT.glob("deploy/example/*.yaml"))],
        "watch": ["".join(json.dumps(event) + "\n" for event in stream).encode() for stream in events]
        + [b'{"type":"BOOKMARK","object":{"deep":' + b"[" * 1001 + b'"]\\""' + b"]" * 1001 + b"}}\n"],
    }


if __name__ == "__main__":
    for target, inputs in seeds().items():
        folder = Path(sys.argv[1], target)
        folder.mkdir(parents=True, exist_ok=True)
        for index, content in enumerate(inputs):
            (folder / f"{index:03}").write_bytes(content)
