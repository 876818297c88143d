"""A mutating webhook that injects a container, as a service mesh does."""

import base64
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from .network import server_context
from .objects import manifest, pod, unique
from .programs import wait_for

LABEL = "mesh"
PROXY = {"name": "proxy", "resources": {"requests": {"cpu": "250m", "memory": "64Mi"}}}


def install_mesh(lab):
    """Pods get PROXY in namespaces that have the label. An Injector tells allot of those where it is "declared"."""
    server = lab.closing(_Server(lab.certificate))
    webhook = {"name": "mesh.example.com", "sideEffects": "None", "admissionReviewVersions": ["v1"],
               "timeoutSeconds": 30, "namespaceSelector": {"matchExpressions": [{"key": LABEL, "operator": "Exists"}]},
               "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"], "operations": ["CREATE"]}],
               "clientConfig": {"url": f"https://127.0.0.1:{server.server_address[1]}/",
                                "caBundle": base64.b64encode(lab.certificate.cert.read_bytes()).decode()}}
    lab.create(manifest("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", None, webhooks=[webhook]),
               manifest("allot.dev/v1alpha1", "Injector", unique("mesh"), spec={
                   "when": [{"namespaceLabels": {"matchLabels": {LABEL: "declared"}}}], "containers": [PROXY]}))
    probe = pod(lab.namespace({LABEL: "probe"}))
    wait_for("the API server to call the mesh",
             lambda: len(lab.api.create(probe, dry_run=True).must()["spec"]["containers"]) == 2)


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, certificate):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.socket = server_context(certificate).wrap_socket(self.socket, server_side=True,
                                                              do_handshake_on_connect=False)
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        patch = [{"op": "add", "path": "/spec/containers/-", "value": {**PROXY, "image": "proxy"}}]
        response = {"uid": review.pop("request")["uid"], "allowed": True, "patchType": "JSONPatch",
                    "patch": base64.b64encode(json.dumps(patch).encode()).decode()}
        body = json.dumps({**review, "response": response}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
