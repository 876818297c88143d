"""Usage: seeds.py FOLDER. Makes each fuzzer's first inputs from the conformance cases and the example."""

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
    events += [stream[:1] for stream in events]
    events.append([{"type": "BOOKMARK", "object": {"metadata": {"resourceVersion": "12"}}},
                   {"type": "ERROR", "object": {"kind": "Status", "code": 410, "message": "too old"}}])
    return {
        "quantity": [f"{left} {right}".encode() for left, right in zip(texts, texts[1:])],
        "review": [json.dumps(case, separators=(",", ":")).encode() for case in reviews]
        + [file.read_bytes() for file in sorted(ROOT.glob("deploy/reviews/*.json"))],
        "manifests": [yaml.safe_dump_all(bundle).encode() for bundle in bundles[::4]]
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
