"""A stand-in for cert-manager."""

import threading

from .authority import Authority
from .objects import manifest
from .programs import wait_for

CRD = manifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", "certificates.cert-manager.io", spec={
    "group": "cert-manager.io", "scope": "Namespaced", "names": {"kind": "Certificate", "plural": "certificates"},
    "versions": [{"name": "v1", "served": True, "storage": True,
                  "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}}]})


def tls_secret(name, namespace, pair, authority=None):
    files = {"tls.crt": pair.cert, "tls.key": pair.key, **({"ca.crt": authority.cert} if authority else {})}
    return manifest("v1", "Secret", name, namespace, stringData={key: file.read_text() for key, file in files.items()})


class CertManager:
    """Makes the Secret of the Certificate `allot`."""

    def __init__(self, api, folder, namespace):
        self._api, self._namespace, self._authority = api, namespace, Authority(folder)
        api.create(CRD).must()
        wait_for("Certificates", lambda: api.call("GET", "/apis/cert-manager.io/v1/certificates").ok)
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._run)
        self._thread.start()

    def close(self):
        self._done.set()
        self._thread.join()

    def _run(self):
        while not self._done.wait(0.3):
            if certificate := self._api.get(manifest("cert-manager.io/v1", "Certificate", "allot", self._namespace)):
                self._issue(certificate["spec"])

    def _issue(self, spec):
        if not self._api.get(manifest("v1", "Secret", spec["secretName"], self._namespace)):
            pair = self._authority.issue("serverAuth,clientAuth", f"/CN={spec['commonName']}",
                                         ",".join(f"DNS:{name}" for name in spec["dnsNames"]))
            self._api.create(tls_secret(spec["secretName"], self._namespace, pair, self._authority))
