"""A mutating webhook that injects a container, as a service mesh does."""

import base64
import json

from .objects import manifest, pod, unique
from .other_webhook import Webhook
from .programs import wait_for

LABEL = "mesh"
PROXY = {"name": "proxy", "resources": {"requests": {"cpu": "250m", "memory": "64Mi"}}}


def install_mesh(lab):
    """Pods get PROXY in namespaces that have the label. An Injector tells allot of those where it is "declared"."""
    server = lab.closing(Webhook(lab.certificate, _inject))
    webhook = {"name": "mesh.example.com", "sideEffects": "None", "admissionReviewVersions": ["v1"],
               "timeoutSeconds": 30, "namespaceSelector": {"matchExpressions": [{"key": LABEL, "operator": "Exists"}]},
               "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"], "operations": ["CREATE"]}],
               "clientConfig": {"url": f"https://127.0.0.1:{server.port}/",
                                "caBundle": base64.b64encode(lab.certificate.cert.read_bytes()).decode()}}
    lab.create(manifest("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", None, webhooks=[webhook]),
               manifest("allot.dev/v1alpha1", "Injector", unique("mesh"), spec={
                   "when": [{"namespaceLabels": {"matchLabels": {LABEL: "declared"}}}], "containers": [PROXY]}))
    probe = pod(lab.namespace({LABEL: "probe"}))
    wait_for("the API server to call the mesh",
             lambda: len(lab.api.create(probe, dry_run=True).must()["spec"]["containers"]) == 2)


def _inject(_):
    patch = [{"op": "add", "path": "/spec/containers/-", "value": {**PROXY, "image": "proxy"}}]
    return {"allowed": True, "patchType": "JSONPatch", "patch": base64.b64encode(json.dumps(patch).encode()).decode()}
