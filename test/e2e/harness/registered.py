"""Replicas that keep their own webhook entries, behind a balancer that stands for the Service."""

import time
from urllib.parse import urlparse

from .objects import manifest
from .programs import free_port, wait_for

CONFIGURATION = ("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration")
# An API server loads a stored configuration within milliseconds, and shows no sign of it.
TIME_TO_LOAD = 0.3


def is_enforced(api, quota):
    """Whether the condition Enforced of the quota's present spec is true."""
    stored = api.get(quota)
    status = stored.get("status", {})
    return status.get("observedGeneration") == stored["metadata"]["generation"] and any(
        one["type"] == "Enforced" and one["status"] == "True" for one in status["conditions"])


def paths_of(configuration):
    clients = [entry["clientConfig"] for entry in configuration.get("webhooks", [])]
    return {urlparse(client["url"]).path if "url" in client else client["service"]["path"] for client in clients}


class Registered:
    """Get one from Lab.install. Quotas that exist before it are enforced at once; for later ones, `wait_enforced`."""

    def __init__(self, lab, count, options):
        self.lab, port = lab, free_port()
        lab.api.create(manifest(*CONFIGURATION, "allot")).must()
        lab.before_processes_end(self.switch_off)
        options = {"register": f"https://127.0.0.1:{port}", "webhook_timeout": "10s", **options}
        self.replicas = [one.wait_ready() for one in [lab.allot(wait=False, **options) for _ in range(count)]]
        self.balancer = lab.balancer(self.replicas, port=port)
        wait_for("the entries", self.entries)
        time.sleep(TIME_TO_LOAD)

    def configuration(self):
        return self.lab.api.get(manifest(*CONFIGURATION, "allot"))

    def entries(self):
        return self.configuration().get("webhooks", [])

    def path(self):
        (path,) = paths_of(self.configuration())
        return path

    def leader(self):
        return wait_for("a leader", lambda: next(
            (one for one in self.replicas if one.process.poll() is None and one.owns_ledger()), None))

    def wait_enforced(self, quota):
        wait_for("the quota to be enforced", lambda: is_enforced(self.lab.api, quota))

    def switch_off(self):
        self.lab.api.delete(manifest(*CONFIGURATION, "allot"))
        time.sleep(TIME_TO_LOAD)
