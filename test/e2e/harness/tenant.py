"""A namespace with a quota, for tests of forecasts."""

import json
import subprocess

from .objects import resource_quota, workload
from .programs import allot_binary, wait_for

HALF = {"cpu": "500m"}


class Tenant:
    """A namespace whose quota both the API server and allot know."""

    def __init__(self, lab, allot, hard, labels=None):
        self.lab, self.name = lab, lab.namespace(labels)
        self.quota = lab.create(resource_quota(self.name, hard, name="q"))
        wait_for("the quota's status", lambda: lab.api.get(self.quota)["status"].get("used"))
        wait_for("allot to see the quota", lambda: allot.metric("allot_quota_hard", namespace=self.name))
        self.allot = allot

    def kubectl(self, *words, stdin=None):
        """Returns the warnings. The command must succeed."""
        done = self.lab.kubectl("-n", self.name, *words, stdin=stdin)
        assert done.returncode == 0, done.stderr
        return [line.removeprefix(f"Warning: {self.name}/") for line in done.stderr.splitlines()]

    def apply(self, obj):
        return self.kubectl("apply", "-f", "-", stdin=json.dumps(obj))

    def deployment(self, replicas, requests=HALF, **spec):
        return workload("Deployment", self.name, "api", replicas, requests, **spec)

    def run_pods(self):
        """Plays the kubelet, and returns the cpu request of each pod."""
        pods = self.lab.api.pods(self.name)
        for pod in pods:
            if pod["status"]["phase"] != "Running":
                ready = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
                self.lab.api.patch(pod, {"status": ready}, "status")
        return sorted(pod["spec"]["containers"][0]["resources"]["requests"]["cpu"] for pod in pods)

    def settle(self, pods, refusal=None):
        """Waits for exactly these pods and, if given, for an event that shows the controller was refused one more."""
        def refused():
            return any(refusal in event["message"] for event in self.lab.api.list("v1", "Event", self.name))

        wait_for(f"pods {pods} and {refusal}", lambda: self.run_pods() == pods and (not refusal or refused()))
        assert self.run_pods() == pods

    def wait_until_cached(self, cpu):
        wait_for("allot to see the pods", lambda: self.allot.metric(
            "allot_quota_used", namespace=self.name, resource="requests.cpu") == cpu)

    def _ask(self, command, *words, stdin=None):
        done = subprocess.run([allot_binary(), command, f"--kubeconfig={self.lab.plane.kubeconfig}", "-n", self.name,
                               "-o", "json", *words], input=stdin, capture_output=True, text=True)
        assert done.returncode in (0, 1), done.stderr
        return json.loads(done.stdout)

    def check(self, obj):
        """The findings of `allot check` on the cluster, written as `apply` returns warnings."""
        findings = self._ask("check", "-", stdin=json.dumps(obj))["findings"]
        return [f"{finding['name']}: {finding['message']}" for finding in findings]

    def blocked(self):
        """The same of `allot status`."""
        return [f"{one['name']}: {reason}" for one in self._ask("status")["blocked"] for reason in one["reasons"]]
