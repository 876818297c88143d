"""The Helm chart, installed in a real API server. With no kubelet, its pods are local processes."""

import json
import re
import time

import pytest
import yaml

from harness import chart
from harness.allot import Allot
from harness.authority import Authority
from harness.client import Api
from harness.lab import CONFIGURATION
from harness.load import burst, codes
from harness.objects import (claim, cluster_quota, cluster_role, limit_range, manifest, pod, resource_quota, service,
                             unique, workload)
from harness.programs import ROOT, free_port, wait_for
from harness.registered import TIME_TO_LOAD


class Release:
    """`helm install` into a namespace at the restricted Pod Security level. Only addresses differ from a cluster's."""

    def __init__(self, lab, *flags, by_kubectl=False, **values):
        self.lab, self.namespace = lab, lab.namespace({"pod-security.kubernetes.io/enforce": "restricted"})
        self.values = {"service": {"port": free_port()}, "port": free_port(), "timeoutSeconds": 10, **values}
        if by_kubectl:
            lab.callback(self.kubectl, "delete")
            self.apply()
        else:
            lab.callback(self.uninstall)
            self.helm("install", *flags)

    def kubectl(self, *words, **values):
        objects = chart.render(self.namespace, **{**self.values, **values})
        result = self.lab.kubectl(*words, "--filename=-", stdin=yaml.safe_dump_all(objects))
        assert result.returncode == 0, result.stderr
        return result.stdout

    def apply(self, **values):
        """Returns the version of each object."""
        applied = json.loads(self.kubectl("apply", "--output=json", **values))["items"]
        return [obj["metadata"]["resourceVersion"] for obj in applied]

    def helm(self, verb, *flags, **values):
        file = self.lab.folder / "values.json"
        file.write_text(json.dumps({**self.values, **values}))
        result = self.lab.plane.helm(verb, "allot", chart.CHART, "--namespace", self.namespace, "--values", file,
                                     *flags)
        assert result.returncode == 0, result.stderr

    def uninstall(self):
        result = self.lab.plane.helm("uninstall", "allot", "--namespace", self.namespace)
        assert result.returncode == 0, result.stderr
        time.sleep(TIME_TO_LOAD)

    def stored(self, api_version, kind):
        return self.lab.api.get(manifest(api_version, kind, "allot", self.namespace))

    def entries(self):
        return self.lab.api.get(manifest(*CONFIGURATION, "allot")).get("webhooks", [])

    def own_entries(self):
        return [entry for entry in self.entries() if entry["name"].count(".") == 3]

    def stop(self):
        for replica in self.replicas:
            replica.stop()

    def run(self):
        """Does the kubelet's and kube-proxy's work: each replica gets a loopback address, and the Service listens."""
        lab, deployment = self.lab, self.stored("apps/v1", "Deployment")["spec"]
        spec, port = deployment["template"]["spec"], self.values["port"]
        token = lab.token(spec["serviceAccountName"], self.namespace)
        kubeconfig = lab.plane.write_kubeconfig(lab.folder / "kubeconfig", user={"token": token})
        command, *flags = spec["containers"][0]["args"]
        assert command == "serve"
        self.replicas = []
        for index in range(deployment["replicas"]):
            address = f"127.0.0.{index + 2}"
            local = [flag.replace("$(POD_IP)", address).replace("--listen=:", f"--listen={address}:") for flag in flags]
            allot = Allot(lab.folder, [*local, f"--kubeconfig={kubeconfig}"], host=address, port=port)
            self.replicas.append(lab.closing(allot))
        for replica in self.replicas:
            replica.wait_ready()
        cluster_ip = self.stored("v1", "Service")["spec"]["clusterIP"]
        lab.balancer(self.replicas, host=cluster_ip, port=self.values["service"]["port"])
        wait_for("allot's entries", self.own_entries)
        time.sleep(TIME_TO_LOAD)
        return Api(lab.api.port, {"Authorization": f"Bearer {token}"})


def arguments_of(objects):
    return chart.only(objects, "Deployment")["spec"]["template"]["spec"]["containers"][0]["args"]


QUICK = ["--commit-window=3s", "--shutdown-delay=0s"]


@pytest.mark.concurrent
def test_allot_works_with_the_charts_arguments_and_rights(lab):
    shared, namespaces = lab.team({"pods": 20, "count/configmaps": 1})
    alone = lab.namespace()
    own = lab.create(resource_quota(alone, {"pods": 2, "services": 1, "requests.storage": "1Gi"}))
    lab.create(limit_range(alone, {"type": "PersistentVolumeClaim", "max": {"storage": "2Gi"}}))
    release = Release(lab, extraArgs=QUICK)
    account = release.run()

    assert codes(burst(lab.api.create, [pod(namespaces[n % 3]) for n in range(60)])) == {201: 20, 403: 40}
    for make in (lambda: manifest("v1", "ConfigMap", None, namespaces[0]), lambda: service(alone),
                 lambda: claim(alone, "1Gi")):
        assert [lab.api.create(make()).code for _ in range(2)] == [201, 403]
    assert "maximum storage usage" in lab.api.create(claim(alone, "3Gi")).message
    assert "2 of 5 replicas fit" in " ".join(lab.api.create(workload("Deployment", alone, "web", 5)).warnings)

    lab.other_webhook(lambda request: request["name"] != "refused")
    assert not lab.api.create(pod(alone, "refused")).ok
    wait_for("its room to come back", lambda: lab.api.create(pod(alone)).ok and len(lab.api.pods(alone)) == 2)
    for quota, used in (shared, "20"), (own, "2"):
        wait_for("a true status", lambda: lab.api.get(quota).get("status", {}).get("used", {}).get("pods") == used)

    assert sum(one.metric("allot_quota_hard", name=shared["metadata"]["name"]) or 0 for one in release.replicas) == 21
    owner = next(replica for replica in release.replicas if replica.owns_ledger())
    owner.stop()
    wait_for("a handover", lambda: any(one.owns_ledger() for one in release.replicas if one is not owner))
    for replica in release.replicas:
        assert replica.log_lines(r"cannot \w+ (resource|path)") == []
        replica.stop()
    for path in "/api/v1/secrets", f"/api/v1/namespaces/{release.namespace}/secrets":
        assert account.call("GET", path).code == 403


def test_a_tenant_cannot_leave_a_cluster_quota_or_set_the_mode_but_an_administrator_can(lab):
    quota, (name,) = lab.team({"pods": 0}, namespaces=1)
    namespace = manifest("v1", "Namespace", name)
    lab.create(*cluster_role("tenant", ([""], ["namespaces", "namespaces/status", "namespaces/finalize"], ["*"])),
               *cluster_role("steward", ([""], ["namespaces"], ["patch"]),
                             (["allot.dev"], ["clusterquotas"], ["update"])))
    tenant, steward = lab.api.as_user("tenant"), lab.api.as_user("steward")
    Release(lab, extraArgs=QUICK).run()

    for labels in {"team": None}, {"team": "another"}, {"allot.dev/mode": "audit"}:
        patch = {"metadata": {"labels": labels}}
        stored = lab.api.get(namespace)
        merged = {**stored["metadata"]["labels"], **labels}
        stored["metadata"]["labels"] = {key: value for key, value in merged.items() if value}
        for reply in (tenant.patch(namespace, patch), tenant.patch(namespace, patch, "status"),
                      tenant.send("PUT", f"/api/v1/namespaces/{name}/finalize", stored)):
            assert reply.code == 403 and "allot.dev" in reply.message, labels
    for labels in {"allot.dev/mode": "audit"}, quota["spec"]["namespaceSelector"]["matchLabels"]:
        new = manifest("v1", "Namespace", None)
        new["metadata"]["labels"] = labels
        assert tenant.create(new, dry_run=True).code == 403
    assert tenant.create(manifest("v1", "Namespace", None), dry_run=True).ok
    assert tenant.patch(namespace, {"metadata": {"labels": {"colour": "blue"}}}).ok
    assert lab.api.create(pod(name)).code == 403

    def label(labels):
        steward.patch(namespace, {"metadata": {"labels": labels}}).must()

    def wait_until_pods_pass(warned):
        def passes():
            reply = lab.api.create(pod(name), dry_run=True)
            return reply.ok and any("exceeded quota" in warning for warning in reply.warnings) == warned

        wait_for(f"pods to pass, warned: {warned}", passes)

    label({"allot.dev/mode": "warn"})
    wait_until_pods_pass(warned=True)
    label({"allot.dev/mode": "audit"})
    wait_until_pods_pass(warned=False)
    label({"allot.dev/mode": None})
    wait_for("enforcement to return", lambda: lab.api.create(pod(name), dry_run=True).code == 403)
    label({"team": None})
    wait_until_pods_pass(warned=False)


def test_the_cluster_survives_with_no_allot_running(lab):
    everywhere = lab.create(cluster_quota({}, {"pods": 1000, "services": 1000, "persistentvolumeclaims": 1000}))
    namespace, exempt = lab.namespace(), lab.namespace()
    held = [pod(namespace), service(namespace), claim(namespace, "1Gi")]
    for obj in held:
        obj["metadata"]["finalizers"] = ["example.com/hold"]
    lab.create(*held)
    release = Release(lab, exempt={"namespaces": [exempt]}, extraArgs=QUICK)
    release.run()
    release.stop()

    lab.api.restart()

    assert "failed calling webhook" in lab.api.create(pod(namespace)).message
    lab.api.patch(everywhere, {"spec": {"hard": {"pods": 2000}}}).must()
    own_pod = manifest("v1", "Pod", None, release.namespace,
                       spec=release.stored("apps/v1", "Deployment")["spec"]["template"]["spec"])
    lab.create(pod("kube-system"), own_pod, pod(exempt), workload("Deployment", namespace, "web", 1))
    assert lab.api.create(pod(release.namespace)).code == 403, "the namespace should be at the restricted level"
    lab.namespace({"made": "by-an-administrator"})
    lab.api.patch(held[2], {"spec": {"volumeName": "bound-by-the-controller"}}).must()
    for obj in held:
        lab.api.delete(obj).must()
        lab.api.patch(obj, {"metadata": {"finalizers": None}}).must()
        assert lab.api.get(obj) is None

    assert lab.kubectl("delete", "validatingwebhookconfiguration", "allot").returncode == 0
    wait_for("allot to be switched off", lambda: lab.api.create(pod(namespace)).ok)


@pytest.mark.parametrize("exempt", [{"users": ["operator"]}, {"groups": ["system:authenticated"]}])
def test_exempt_users_and_the_api_server_never_wait_for_allot(lab, exempt):
    _, (namespace,) = lab.team({"pods": 10, "services": 10}, 1)
    lab.create(*cluster_role("operator", ([""], ["pods", "services"], ["create"])),
               *cluster_role("system:apiserver", ([""], ["services"], ["create"])))
    flags = [flag for flag in arguments_of(chart.render(exempt=exempt)) if flag.startswith("--exempt-")]
    lab.install(**dict(flag.removeprefix("--").split("=") for flag in flags)).replicas[0].kill()
    operator = lab.api.as_user("operator")
    wait_for("the role to apply", lambda: operator.create(pod(namespace)).ok)
    assert operator.create(service(namespace)).ok
    assert lab.api.as_user("system:apiserver").create(service(namespace)).ok
    if "users" in exempt:
        assert [lab.api.create(make(namespace)).code for make in (pod, service)] == [500, 500]


def test_one_list_drives_the_rights_and_the_flag_and_has_no_secrets_by_default(kubernetes):
    def counted(**values):
        objects = chart.render(**values)
        (flag,) = [flag for flag in arguments_of(objects) if flag.startswith("--counted-resources=")]
        names = set(flag.partition("=")[2].split(","))
        annotations = chart.only(objects, CONFIGURATION[1])["metadata"]["annotations"]
        assert set(annotations["allot.dev/counted-resources"].split(",")) == names
        rules = chart.only(objects, "ClusterRole")["rules"]
        readable = {".".join([*rule["resources"], *rule["apiGroups"]]).rstrip(".")
                    for rule in rules if rule["verbs"] == ["get", "list", "watch"]}
        assert names <= readable and ("secrets" in names) == ("secrets" in readable)
        return names

    assert {"configmaps", "jobs.batch"} <= counted()
    added = ["secrets", "widgets.example.com"]
    assert counted(countedResources=added) - counted() == set(added)


def test_wake_false_stops_the_waking_and_drops_its_rights(kubernetes):
    for values, wakes in ({}, True), ({"wake": False}, False):
        objects = chart.render(**values)
        assert ("--wake=off" not in arguments_of(objects)) == wakes
        assert ("replicasets/status" in json.dumps(objects)) == wakes


def test_every_namespaced_kind_of_kubernetes_is_counted_by_default_but_secrets_and_events(lab):
    served = lab.kubectl("api-resources", "--namespaced", "--verbs=watch", "--output=name").stdout.split()
    (flag,) = [flag for flag in arguments_of(chart.render()) if flag.startswith("--counted-resources=")]
    built_in = {name for name in served if name.count(".") < 2 or name.endswith(".k8s.io")}
    assert built_in - set(flag.partition("=")[2].split(",")) == {"secrets", "events", "events.events.k8s.io"}


@pytest.mark.parametrize("values, cause", [
    ({"replicas": 1}, "replicas"),
    ({"mdoe": "warn"}, "mdoe"),
    ({"countedResources": ["*"]}, "countedResources"),
    ({"countedResources": ["events"]}, "while allot is down"),
    ({"tls": {"caBundle": "-----BEGIN CERTIFICATE-----"}}, "go together"),
    ({"transition": "true"}, "transition"),
    ({"namespace": "default"}, "a namespace of its own"),
    ({"countedResources": ["configmap"]}, "Kubernetes has no configmap"),
    ({"countedResources": ["jobs"]}, "Kubernetes has no jobs"),
    ({"countedResources": ["jobs.apps"]}, "Kubernetes has no jobs.apps"),
    ({"countedResources": ["ingress.networking.k8s.io"]}, "Kubernetes has no ingress.networking.k8s.io"),
    ({"networkPolicy": {"apiServerCIDRs": ["10.0.0.1"]}}, "apiServerCIDRs"),
    ({"networkPolicy": {"apiServerCIDRs": ["10.0.0.256/24"]}}, "apiServerCIDRs"),
    ({"networkPolicy": {"apiServerCIDRs": ["10.0.0.0/33"]}}, "apiServerCIDRs"),
    ({"networkPolicy": {"apiServerCIDRs": ["fd00:::1/64"]}}, "apiServerCIDRs"),
    ({"networkPolicy": {"extraPeers": [{"ipBlock": {"cidr": "10/8"}}]}}, "cidr"),
    ({"resources": {"limit": {"memory": "2Gi"}}}, "limit"),
    ({"resources": {"limits": {"memory": "2GB"}}}, "memory"),
    ({"resources": {"requests": {"cpus": 1}}}, "cpus"),
    ({"exempt": {"namespaces": ["cattle-*"]}}, "namespaces"),
    ({"exempt": {"namespacePrefixes": ["cattle-*"]}}, "namespacePrefixes"),
    ({"namespaceSelector": {"trial": "yes"}}, "trial"),
    ({"namespaceSelector": {"matchLabels": {"trial": "a b"}}}, "trial"),
    ({"namespaceSelector": {"matchExpressions": [{"key": "trial", "operator": "In"}]}}, "need values"),
    ({"tls": {"issuerRef": {"kind": "Issuer"}}}, "needs a name"),
    ({"tolerations": [{"efect": "NoSchedule"}]}, "efect"),
    ({"limitedResources": [{"resource": "pods", "matchContain": ["gpu"]}]}, "matchContain"),
])
def test_unsafe_or_mistyped_values_are_refused(kubernetes, values, cause):
    with pytest.raises(ValueError, match=cause):
        chart.render(**values)


def test_kinds_and_addresses_that_exist_are_accepted(kubernetes):
    cidrs = ["10.0.0.0/8", "0.0.0.0/0", "fd00::/8", "::/0", "2001:db8:0:0:0:0:0:1/128", "2001:db8::a:1/128"]
    objects = chart.render(networkPolicy={"apiServerCIDRs": cidrs}, countedResources=[
        "ingresses.networking.k8s.io", "roles.rbac.authorization.k8s.io", "volumesnapshots.snapshot.storage.k8s.io"])
    peers = chart.only(objects, "NetworkPolicy")["spec"]["ingress"][0]["from"]
    assert [peer["ipBlock"]["cidr"] for peer in peers[1:]] == cidrs


def test_every_option_at_once_is_accepted_and_starts(lab):
    authority = Authority(lab.folder)
    pem, pair = authority.cert.read_text(), authority.issue(names=f"DNS:allot.{lab.home}.svc")
    objects = chart.render(
        lab.home, hostNetwork=True, wake=False,
        podLabels={"a": "b"}, podAnnotations={"a": "b"}, nodeSelector={"a": "b"},
        tls={"existingSecret": "mine", "caBundle": pem, "clientCA": pem}, exempt={"users": ["a"], "groups": ["b"]},
        limitedResources=[{"resource": "pods", "matchContains": ["gpu"]}], monitoring={"dashboard": True},
        networkPolicy={"apiServerCIDRs": ["127.0.0.0/8"], "extraPeers": [{"namespaceSelector": {}}]}, extraArgs=QUICK)
    result = lab.kubectl("apply", "--dry-run=server", "--validate=strict", "-f", "-", stdin=yaml.safe_dump_all(objects))
    assert result.returncode == 0, result.stderr

    (config,) = [obj for obj in objects if obj["kind"] == "ConfigMap" and obj["metadata"]["name"] == "allot"]
    for name, text in {**config["data"], "tls.crt": pair.cert.read_text(), "tls.key": pair.key.read_text()}.items():
        (lab.folder / name).write_text(text)
    flags = arguments_of(objects)[1:]
    local = [re.sub(r"/etc/allot/\w+", str(lab.folder), flag).replace("$(POD_IP)", "::1")
             for flag in flags if not flag.startswith("--listen")]
    lab.closing(Allot(lab.folder, [*local, f"--kubeconfig={lab.plane.kubeconfig}"])).wait_ready()


def test_a_trial_covers_only_its_namespaces_and_no_tenant_leaves_it(lab):
    team = {"team": unique("team")}
    lab.create(cluster_quota(team, {"pods": 0}), *cluster_role("tenant", ([""], ["namespaces"], ["*"])))
    inside, outside = lab.namespace({**team, "trial": "yes"}), lab.namespace(team)
    release = Release(lab, extraArgs=QUICK, namespaceSelector={"matchLabels": {"trial": "yes"}})
    release.run()
    assert [lab.api.create(pod(name), dry_run=True).code for name in (inside, outside)] == [403, 201]

    def relabel(api, name, labels):
        return api.patch(manifest("v1", "Namespace", name), {"metadata": {"labels": labels}})

    tenant = lab.api.as_user("tenant")
    for labels in {"trial": None}, {"trial": "no"}, {"team": None}:
        assert relabel(tenant, inside, labels).code == 403, labels
    assert relabel(tenant, inside, {"colour": "blue"}).ok and relabel(tenant, outside, {"colour": "blue"}).ok
    assert relabel(lab.api, inside, {"trial": None}).ok
    wait_for("it to have left", lambda: lab.api.create(pod(inside), dry_run=True).ok)


@pytest.mark.parametrize("on_server", ["true", "false"])
def test_helm_removes_the_fixed_entries_and_never_allots_own(lab, on_server):
    """Without the server's help, Helm 4 patches as Helm 3 does."""
    release = Release(lab, f"--server-side={on_server}", extraArgs=QUICK, transition="from-0.2.0")
    release.run()
    release.stop()
    own = release.own_entries()
    for timeout in 8, 9:
        release.helm("upgrade", f"--server-side={on_server}", transition="", timeoutSeconds=timeout)
        assert release.entries() == own
    assert lab.plane.helm("rollback", "allot", "--namespace", release.namespace).returncode == 0
    assert release.entries() == own


def test_kubectl_apply_keeps_allots_entries_and_a_second_apply_changes_nothing(lab):
    _, (member,) = lab.team({"pods": 0}, 1)
    release = Release(lab, extraArgs=QUICK, by_kubectl=True, transition="from-0.2.0")
    release.run()
    release.apply(transition="")
    wait_for("a secret path", lambda: "/validate/" in json.dumps(release.entries()))
    assert release.entries() == release.own_entries() and lab.api.create(pod(member)).code == 403
    release.stop()
    versions = release.apply(transition="")
    assert release.apply(transition="") == versions and release.entries()


def test_the_chart_has_the_projects_version():
    version = re.search(r"project\(allot VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]
    described = yaml.safe_load((chart.CHART / "Chart.yaml").read_text())
    assert described["version"] == described["appVersion"] == version
