"""Every state that the pods of some namespaces pass through, so that a test sees a limit passed for only a moment."""

import json
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from .programs import wait_for


class PodHistory:
    """Watches from before the first pod until `close`. `measure(pod)` gives what a live pod uses, under any keys."""

    def __init__(self, api, namespaces, measure):
        self._api, self._namespaces, self._measure = api, namespaces, measure
        self._pods, self._used, self._peaks = {}, Counter(), Counter()
        self._lock, self._closed, self._thread = threading.Lock(), threading.Event(), ThreadPoolExecutor(1)
        listed = api.send("GET", "/api/v1/pods?limit=1").must()
        self._following = self._thread.submit(self._follow, listed["metadata"]["resourceVersion"])

    def _follow(self, version):
        while not self._closed.is_set():
            body = self._api.send("GET", f"/api/v1/pods?watch=1&timeoutSeconds=1&resourceVersion={version}").must()
            # The client parses a body that has just one event.
            for event in [body] if isinstance(body, dict) else map(json.loads, body.splitlines()):
                assert event["type"] != "ERROR", event
                version = event["object"]["metadata"]["resourceVersion"]
                if event["object"]["metadata"]["namespace"] in self._namespaces:
                    self._record(event["object"], event["type"] == "DELETED")

    def _record(self, pod, is_gone):
        with self._lock:
            self._used.subtract(self._usage_of(self._pods.pop(pod["metadata"]["uid"], None)))
            if not is_gone:
                self._pods[pod["metadata"]["uid"]] = pod
                self._used.update(self._usage_of(pod))
            self._peaks |= self._used

    def _usage_of(self, pod):
        return self._measure(pod) if pod and pod["status"]["phase"] not in ("Succeeded", "Failed") else {}

    def peaks(self):
        """The most that was ever stored under each key. Call it when the pods are at rest."""
        def versions(pods):
            return {pod["metadata"]["resourceVersion"] for pod in pods}

        def has_caught_up():
            assert not self._following.done(), self._following.exception()
            stored = versions(self._api.pods(*self._namespaces))
            with self._lock:
                return stored == versions(self._pods.values())

        wait_for("the watch of pods to catch up", has_caught_up)
        return dict(self._peaks)

    def close(self):
        self._closed.set()
        self._thread.shutdown()
