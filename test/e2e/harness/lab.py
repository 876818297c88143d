"""One test's share of a control plane."""

import base64
import contextlib

from . import chart
from .allot import Allot, as_flags
from .client import collection_path
from .network import ApiProxy, Balancer
from .objects import cluster_quota, manifest, unique
from .other_webhook import OtherWebhook
from .programs import wait_for
from .registered import CONFIGURATION, Registered


class Lab(contextlib.ExitStack):
    """Makes namespaces, objects, allot processes and webhooks, and removes them when the test ends.

        def test_a_full_quota_refuses(lab):
            namespace = lab.namespace()
            lab.create(resource_quota(namespace, {"pods": 0}))
            lab.register(lab.allot())
            assert lab.api.create(pod(namespace)).code == 403

    What is created before `allot()` is in its cache. What is created later arrives by watch, so use `wait_for`.
    `api` is an administrator's client, `plane` the ControlPlane, `home` the namespace of allot's Lease and Secret.
    """

    def __init__(self, plane, folder):
        super().__init__()
        self.plane, self.api, self.folder = plane, plane.api, folder
        self.kubectl, self.certificate = plane.kubectl, plane.certificate
        # Undone in reverse: webhooks go first, so that no clean-up is sent to an allot that has stopped.
        self._objects, self._processes, self._webhooks = (self.enter_context(contextlib.ExitStack()) for _ in range(3))
        self._objects.callback(self._delete_leftovers)
        self._namespaces = []
        self.home = self.namespace()

    def namespace(self, labels=None, name=None):
        """Creates a namespace and returns its name."""
        namespace = manifest("v1", "Namespace", name or unique("ns"))
        namespace["metadata"]["labels"] = labels or {}
        self._namespaces.append(self.api.create(namespace).must()["metadata"]["name"])
        return self._namespaces[-1]

    def team(self, hard, namespaces=3):
        """Creates namespaces that share a ClusterQuota. Returns the quota and the list of their names."""
        labels = {"team": unique("team")}
        return self.create(cluster_quota(labels, hard)), [self.namespace(labels) for _ in range(namespaces)]

    def _delete_leftovers(self):
        """Every later allot would have to list them, and controllers would keep working on them."""
        for kind in [("apps/v1", "Deployment"), ("apps/v1", "ReplicaSet"), ("apps/v1", "StatefulSet"),
                     ("apps/v1", "DaemonSet"), ("batch/v1", "Job"), ("v1", "ResourceQuota"), ("v1", "Pod")]:
            for namespace in self._namespaces:
                self.api.send("DELETE", collection_path(*kind, namespace) + "?gracePeriodSeconds=0")

    def create_counted(self, quota, used):
        """Creates a ResourceQuota over objects that were just made, and returns the reply once its status has `used`.

        Kubernetes' controller counts from a cache, and not again for minutes. So a quota that came early is made anew.
        """
        def attempt():
            reply = self.api.create(quota)
            reply.must()
            counted = wait_for("the quota's status", lambda: self.api.get(quota)["status"].get("used"))
            if counted == used:
                return [reply]
            self.api.delete(quota).must()

        return wait_for(f"a status with {used}", attempt)[0]

    def create(self, *objects):
        """Creates objects that must be accepted, deletes them after the test, and returns the last as stored."""
        for obj in objects:
            stored = self.api.create(obj).must()
            self._objects.callback(self.api.delete, stored)
        return stored

    def closing(self, thing):
        """Calls `thing.close()` after the test, once the webhooks are gone."""
        return self._processes.enter_context(contextlib.closing(thing))

    def allot(self, wait=True, env=None, **options):
        """Starts `allot serve` on this cluster and waits until it is ready. See `as_flags` for `options`."""
        defaults = dict(kubeconfig=self.plane.kubeconfig, namespace=self.home, commit_window="5s", shutdown_delay="0s",
                        tls_cert_file=self.certificate.cert, tls_private_key_file=self.certificate.key, threads=2)
        allot = self.closing(Allot(self.folder, as_flags(**{**defaults, **options}), env))
        return allot.wait_ready() if wait else allot

    def balancer(self, replicas, **address):
        return self.closing(Balancer(replicas, **address))

    def proxy(self, api=None, user=None):
        """An ApiProxy. Start allot with `kubeconfig=proxy.kubeconfig` to send its traffic through it."""
        proxy = self.closing(ApiProxy((api or self.api).port, self.certificate))
        proxy.kubeconfig = self.plane.write_kubeconfig(self.folder / unique("kubeconfig"), proxy.port, user)
        return proxy

    def token(self, account, namespace=None):
        """A token for a ServiceAccount that exists, by default in `home`."""
        path = f"/api/v1/namespaces/{namespace or self.home}/serviceaccounts/{account}/token"
        return self.api.send("POST", path, {"spec": {}}).must()["status"]["token"]

    def second_api_server(self, *flags):
        """Another API server on the same etcd. Start it before `register`."""
        server = self.plane.add_server(*flags)
        self._objects.callback(self.plane.servers.remove, server)
        self._objects.callback(server.stop)
        return server

    def component(self, name, *flags):
        """Runs kube-scheduler or kube-controller-manager until the test ends."""
        process = self.plane.start_component(name, *flags)
        self._processes.callback(process.wait)
        self._processes.callback(process.kill)

    def register(self, target, name="allot", trust=True, **values):
        """Registers an Allot or a Balancer by hand, and waits until the API servers call it.

        The entries are the chart's fixed ones, which send all that 0.2.0 judged from every namespace. See `install`.
        `values` are the chart's, such as countedResources=["configmaps"]. With trust=False, caBundle is left for allot
        to fill in. The timeout is longer than the chart's, since the test machine may be busy.
        """
        rendered = chart.render(**{"timeoutSeconds": 10, "transition": "from-0.2.0", **values})
        return self._register(name, chart.only(rendered, CONFIGURATION[1])["webhooks"], target.port, trust)

    def install(self, replicas=1, **options):
        """Starts replicas that keep their own entries, as the chart's do, and returns a Registered."""
        return Registered(self, replicas, options)

    def other_webhook(self, decide, resource="pods", operation="CREATE"):
        """Registers an OtherWebhook, by default for pod creates."""
        rule = {"apiGroups": [""], "apiVersions": ["v1"], "resources": [resource], "operations": [operation]}
        webhook = {"name": "other.example.com", "rules": [rule], "timeoutSeconds": 30,
                   "sideEffects": "None", "admissionReviewVersions": ["v1"]}
        self._register(unique("other"), [webhook], self.closing(OtherWebhook(self.certificate, decide)).port, True)

    def _register(self, name, webhooks, port, trust):
        # An API server loads a configuration as a whole. So one more entry, whose condition fails on a marked dry run,
        # shows when it has, and calls nobody.
        mark = unique("mark")
        sentinel = {"name": "loaded.example.com", "sideEffects": "None", "admissionReviewVersions": ["v1"],
                    "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "resources": ["podtemplates"],
                               "operations": ["CREATE"]}],
                    "matchConditions": [{"name": "fails", "expression": f"request.name == '{mark}' && object.absent"}]}
        template = {"spec": {"containers": [{"name": "app", "image": "app"}]}}
        probe = manifest("v1", "PodTemplate", mark, self.home, template=template)

        def wait_until_loaded(loaded):
            wait_for(f"webhook configuration {name} to be loaded: {loaded}", lambda: all(
                ("absent" in server.create(probe, dry_run=True).message) == loaded for server in self.plane.servers))

        client = {"url": f"https://127.0.0.1:{port}/validate"}
        if trust:
            client["caBundle"] = base64.b64encode(self.certificate.cert.read_bytes()).decode()
        entries = [{**webhook, "clientConfig": client} for webhook in [*webhooks, sentinel]]
        configuration = self.api.create(manifest(*CONFIGURATION, name, webhooks=entries)).must()
        self._webhooks.callback(wait_until_loaded, False)
        self._webhooks.callback(self.api.delete, configuration)
        self._webhooks.callback(self._revive_api_servers)
        wait_until_loaded(True)
        return configuration

    def before_processes_end(self, callback, *arguments):
        self._webhooks.callback(callback, *arguments)

    def _revive_api_servers(self):
        """A test that failed while an API server was down must not take the later tests with it."""
        for server in self.plane.servers:
            if server.process.poll() is not None:
                server.start()
