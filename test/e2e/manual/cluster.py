"""One control plane on which each page finds a fresh installation of allot."""

import contextlib
import time

from harness import chart
from harness.lab import Lab
from harness.organisation import ALLOT_API, install_roles
from harness.programs import wait_for
from harness.registered import TIME_TO_LOAD

HOME = "allot-system"


class Cluster:
    def __init__(self, plane):
        self.plane, self.api, self.kubeconfig = plane, plane.api, plane.kubeconfig
        wait_for("the standard namespaces", lambda: len(self.api.list("v1", "Namespace")) == 4)
        self._original = {path for path, _ in self._objects()}
        self._settled = None

    @contextlib.contextmanager
    def installation(self, folder):
        """allot runs with the chart's rights, and may count the kinds that the chart's defaults allow."""
        with Lab(self.plane, folder) as lab:
            self._empty()
            lab.home = lab.namespace(name=HOME)
            (container,) = chart.only(chart.render(HOME), "Deployment")["spec"]["template"]["spec"]["containers"]
            counted = [flag.partition("=")[2] for flag in container["args"] if flag.startswith("--counted-resources=")]
            lab.install(kubeconfig=install_roles(lab), counted_resources=counted).leader()
            yield self

    def settle(self):
        """Waits until allot knows the present quotas and their members, and the API server sends it their writes."""
        namespaces = [one["metadata"].get("labels", {}) for one in self.api.list("v1", "Namespace")]

        def is_known(level):
            status, selector = level.get("status", {}), level["spec"]["namespaceSelector"]
            members = sum(selector.get("matchLabels", {}).items() <= labels.items() for labels in namespaces)
            has_plain_members = level["kind"] == "ClusterQuota" and "matchExpressions" not in selector
            return (status.get("observedGeneration") == level["metadata"]["generation"]
                    and (not has_plain_members or status.get("namespaceCount", 0) == members)
                    and all(one["reason"] != "NotRegistered" for one in status.get("conditions", [])))

        def levels():
            return self.api.list(ALLOT_API, "ClusterQuota") + self.api.list(ALLOT_API, "QuotaShare")

        wait_for("the status of each quota and share", lambda: all(map(is_known, levels())))
        now = namespaces, [level["spec"] for level in levels()]
        if now != self._settled:
            time.sleep(TIME_TO_LOAD)
        self._settled = now

    def _objects(self):
        """The path and the metadata of every object that can be deleted."""
        groups = self.api.send("GET", "/apis").must()["groups"]
        for prefix in ["/api/v1", *(f"/apis/{group['preferredVersion']['groupVersion']}" for group in groups)]:
            listed = self.api.send("GET", prefix)
            for resource in listed.body["resources"] if listed.ok else []:
                if {"list", "delete"} <= set(resource["verbs"]):
                    found = self.api.send("GET", f"{prefix}/{resource['name']}")
                    for metadata in (item["metadata"] for item in (found.body["items"] if found.ok else [])):
                        scope = f"/namespaces/{metadata['namespace']}" if resource["namespaced"] else ""
                        yield f"{prefix}{scope}/{resource['name']}/{metadata['name']}", metadata

    def _empty(self):
        """Deletes all that an earlier page made. The namespace controller would take five seconds for that."""
        def is_empty():
            left = [(path, metadata) for path, metadata in self._objects()
                    if path not in self._original and metadata.get("namespace") != "kube-system"]
            has_contents = any("namespace" in metadata for _, metadata in left)
            for path, metadata in left:
                self.api.send("DELETE", f"{path}?gracePeriodSeconds=0&propagationPolicy=Background")
                if metadata.get("finalizers"):
                    self.api.send("PATCH", path, {"metadata": {"finalizers": None}}, "application/merge-patch+json")
                if path == f"/api/v1/namespaces/{metadata['name']}" and not has_contents:
                    self.api.send("PUT", f"{path}/finalize", {**self.api.send("GET", path).body, "spec": {}})
            return not left

        wait_for("an empty cluster", is_empty)
