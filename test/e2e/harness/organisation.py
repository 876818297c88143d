"""Shares, roles and Nodes, allot with the chart's own rights, and the examples of the manual."""

import json
import re
import subprocess

import yaml

from . import chart
from .control_plane import TOKEN
from .load import attempt
from .objects import manifest, unique
from .programs import ROOT, allot_binary, wait_for

RBAC = "rbac.authorization.k8s.io"
ALLOT_API = "allot.dev/v1alpha1"


def examples(page):
    """For each YAML block of a page of the manual, its objects."""
    blocks = re.findall(r"^```yaml\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.MULTILINE | re.DOTALL)
    return [list(yaml.safe_load_all(block)) for block in blocks]


def quota_share(parent, name, labels, **spec):
    """A share of `parent`, in the namespace that its sharesFrom names."""
    reference = {"kind": parent["kind"], **{key: parent["metadata"][key] for key in ["name", "namespace"]
                                            if key in parent["metadata"]}}
    return manifest(ALLOT_API, "QuotaShare", name, parent["spec"]["sharesFrom"],
                    spec={"parent": reference, "namespaceSelector": {"matchLabels": labels}, **spec})


def applied_quota(namespace, name):
    return manifest(ALLOT_API, "AppliedQuota", name, namespace)


def node(name, labels=None, taints=(), **capacity):
    room = {"cpu": "1000", "memory": "1000Gi", "pods": "500", **capacity}
    made = manifest("v1", "Node", name, spec={"taints": list(taints)},
                    status={"capacity": room, "allocatable": room, "conditions": [{"type": "Ready", "status": "True"}]})
    made["metadata"]["labels"] = labels or {}
    return made


def role_binding(namespace, role, user):
    return manifest(f"{RBAC}/v1", "RoleBinding", None, namespace, subjects=[{"kind": "User", "name": user}],
                    roleRef={"apiGroup": RBAC, "kind": "ClusterRole", "name": role})


def install_roles(lab):
    """Creates the chart's roles, and returns a kubeconfig for allot's ServiceAccount."""
    lab.create(*(obj for obj in chart.render(lab.home) if obj["apiVersion"] == f"{RBAC}/v1"
                 or obj["kind"] == "ServiceAccount"))
    return lab.plane.write_kubeconfig(lab.folder / "allot.kubeconfig", user={"token": lab.token("allot")})


def kubeconfig_of(lab, user, namespace=None):
    path = lab.plane.write_kubeconfig(lab.folder / unique("kubeconfig"), user={"token": TOKEN, "as": user})
    config = json.loads(path.read_text())
    config["contexts"][0]["context"]["namespace"] = namespace
    path.write_text(json.dumps(config))
    return path


def run_allot(*words, stdin=None, code=0, env=None):
    """Runs a command, which must exit with `code`, and returns the CompletedProcess."""
    done = subprocess.run([allot_binary(), *map(str, words)], input=stdin, capture_output=True, text=True, timeout=120,
                          env=env)
    assert done.returncode == code, done.stdout + done.stderr
    return done


def condition(lab, obj, kind="Enforced"):
    """Empty until the status is that of the stored spec."""
    stored = lab.api.get(obj)
    return next((one for one in stored.get("status", {}).get("conditions", [])
                 if one["type"] == kind and one["observedGeneration"] == stored["metadata"]["generation"]), {})


def wait_reason(lab, obj, reason, kind="Enforced"):
    seen = {}

    def matches():
        seen.update(condition(lab, obj, kind))
        return seen.get("reason") == reason

    try:
        wait_for(f"{kind} to have the reason {reason}", matches)
    except AssertionError as error:
        raise AssertionError(f"{error}: {seen}") from None
    return seen


def fill(api, make):
    """Creates `make()` until a quota refuses it for good, and returns that denial."""
    def refusal():
        while (reply := attempt(api.create, make())).ok:
            pass
        return reply.code == 403 and reply

    return wait_for("a denial", refusal, 120)


def leader_with_standby(replicas):
    return wait_for("a leader with a standby",
                    lambda: next((one for one in replicas if one.metric("allot_has_standby") == 1), None))


def run_pods(lab, *namespaces):
    """Plays the kubelet, and returns the pods."""
    pods = lab.api.pods(*namespaces)
    for pod in pods:
        if pod["status"]["phase"] == "Pending":
            lab.api.patch(pod, {"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}},
                          "status")
    return pods
