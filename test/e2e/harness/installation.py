"""allot on a Node, handled with the commands of docs/install.md, and a team that keeps creating pods."""

import base64
import contextlib
import json
import time

from .chart import CHART
from .lab import CONFIGURATION
from .load import Load, codes
from .objects import cluster_quota, manifest, pod
from .programs import wait_for

HOME = "allot-system"
PATIENCE = 180


def is_ready(one):
    return any(condition["type"] == "Ready" and condition["status"] == "True"
               for condition in one["status"].get("conditions", []))


class Installation:
    """The namespace `busy` has a ClusterQuota with room, and `full` one with none. No pod in them is ever run."""

    def __init__(self, node):
        self.node, self.api = node, node.api
        for name, labels in ((HOME, {"pod-security.kubernetes.io/enforce": "restricted"}),
                             ("busy", {"team": "busy"}), ("full", {"team": "full"})):
            namespace = manifest("v1", "Namespace", name)
            namespace["metadata"]["labels"] = labels
            self.api.create(namespace).must()
            wait_for("its ServiceAccount", lambda: self.api.get(manifest("v1", "ServiceAccount", "default", name)))

    def helm(self, *words, check=True, **values):
        file = self.node.folder / "values.json"
        file.write_text(json.dumps(values))
        return self.node.helm(*words, "--namespace", HOME, *(["--values", file] if values else []), check=check)

    def install(self, *flags, chart=CHART, tag="new", check=True):
        # The timeout is longer than the chart's, since the test machine may be busy.
        return self.helm("install", "allot", chart, *flags, check=check, timeoutSeconds=10,
                         image={"repository": "localhost/allot", "tag": tag})

    def upgrade(self, *flags, check=True, **values):
        return self.helm("upgrade", "allot", CHART, "--reset-then-reuse-values", *flags, check=check, **values)

    def is_installed(self):
        return self.api.get(manifest("apps/v1", "Deployment", "allot", HOME)) is not None

    def uninstall(self):
        self.helm("uninstall", "allot", "--ignore-not-found")
        wait_for("the pods to go", lambda: not self.pods(), PATIENCE)

    def pods(self):
        return self.api.pods(HOME)

    @contextlib.contextmanager
    def until_the_old_pods_are_gone(self):
        old = self.node.kubectl("-n", HOME, "get", "pods", "-l", "app.kubernetes.io/name=allot", "-o", "name").stdout
        yield
        self.node.kubectl("-n", HOME, "wait", "--for=delete", f"--timeout={PATIENCE}s", *old.split())

    def wait_settled(self):
        """Until only the new pods are there, and the quotas are enforced."""
        self.node.kubectl("--namespace", HOME, "rollout", "status", "deployment/allot", f"--timeout={PATIENCE}s")
        wait_for("two ready pods alone", lambda: [is_ready(one) for one in self.pods()] == [True, True], PATIENCE)
        for team, pods in ("busy", 100000), ("full", 0):
            self.api.create(cluster_quota({"team": team}, {"pods": pods}, team))
        self.wait_enforced()

    def wait_enforced(self):
        wait_for("a refusal", lambda: "exceeded quota" in self.create("full", dry_run=True).message, PATIENCE)
        wait_for("a create to pass", lambda: self.create("busy").ok, PATIENCE)

    def create(self, namespace, **options):
        return self.api.create(pod(namespace, schedulerName="none", automountServiceAccountToken=False), **options)

    def leader(self):
        def holder():
            lease = self.api.get(manifest("coordination.k8s.io/v1", "Lease", "allot", HOME))
            address = lease["spec"].get("holderIdentity", "").split(":")[0].strip("[]")
            return next((one for one in self.pods() if one["status"].get("podIP") == address), None)

        return wait_for("a leader", holder)

    def metrics(self):
        """Those that the leader gives to anyone."""
        path = f"/api/v1/namespaces/{HOME}/pods/https:{self.leader()['metadata']['name']}:8443/proxy/metrics"
        return self.api.call("GET", path).message

    def wait_for_standby(self):
        wait_for("a standby", lambda: "\nallot_has_standby 1" in self.metrics(), PATIENCE)

    def configuration(self):
        return self.api.get(manifest(*CONFIGURATION, "allot"))

    def bundles(self):
        return {base64.b64decode(webhook["clientConfig"].get("caBundle", "")).decode()
                for webhook in self.configuration().get("webhooks", [])}

    def entry_names(self):
        return {webhook["name"] for webhook in self.configuration().get("webhooks", [])}

    def logs(self):
        return self.node.kubectl("--namespace", HOME, "logs", "--selector=app.kubernetes.io/name=allot", "--prefix",
                                 "--tail=40", "--ignore-errors", check=False).stdout

    @contextlib.contextmanager
    def creating(self, retries=10):
        """Creates pods steadily. `passed_at` of what it yields has the times of those that passed."""
        def create(_):
            reply = self.create("busy", retries=retries)
            if reply.ok:
                load.passed_at.append(time.monotonic())
            return reply

        load = Load(create, clients=2, pause=0.15)
        load.passed_at = []
        with load:
            yield load
            load.wait_more(6, 201)

    @contextlib.contextmanager
    def passing_no_limit(self):
        with Load(lambda _: self.create("full"), clients=1, pause=0.1) as load:
            yield
        assert codes(load.replies).keys() == {403}, [reply for reply in load.replies if reply.code != 403][:3]

    @contextlib.contextmanager
    def failing_no_create(self):
        """A 429 is retried as client-go does. Any other refusal fails the test."""
        with self.creating() as load:
            load.wait_more(2)
            yield load
        failed = [reply for reply in load.replies if not reply.ok]
        print(f"{len(load.replies)} creates, longest pause {longest_pause(load.passed_at):.1f} s")
        assert not failed, f"{len(failed)} of {len(load.replies)} creates failed, first {failed[0]}"


def longest_pause(times):
    times = sorted(times)
    return max(later - earlier for earlier, later in zip(times, times[1:]))
