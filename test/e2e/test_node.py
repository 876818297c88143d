"""The chart's life cycle under a real kubelet, while a team keeps creating pods."""

import contextlib
import json
import time

import pytest

from harness import released
from harness.authority import Authority
from harness.cert_manager import CertManager, tls_secret
from harness.chart import CHART
from harness.installation import HOME, PATIENCE, Installation, is_ready, longest_pause
from harness.node import container_id
from harness.objects import manifest, pod
from harness.programs import allot_binary, wait_for

SERVICE_NAME = f"DNS:allot.{HOME}.svc"
OWN_CA = {"existingSecret": "", "caBundle": "", "issuerRef": None}


@pytest.fixture(scope="module")
def shared(node):
    node.import_binary(allot_binary(), "localhost/allot:new")
    return Installation(node)


@pytest.fixture
def empty(shared, request):
    """The cluster, with no allot. A test that fails leaves none behind."""
    failures = request.session.testsfailed
    shared.uninstall()
    yield shared
    clean_up(shared, request.session.testsfailed > failures)


@pytest.fixture
def allot(shared, request):
    """allot with its own CA, which the test leaves so."""
    failures = request.session.testsfailed
    if not shared.is_installed():
        shared.install("--rollback-on-failure")
        shared.wait_settled()
    yield shared
    clean_up(shared, request.session.testsfailed > failures)


def clean_up(installation, failed):
    if failed:
        print(installation.logs())
        installation.uninstall()


def test_an_upgrade_from_the_release_and_a_rollback_fail_no_create(empty):
    empty.node.import_binary(released.binary(), "localhost/allot:released")
    empty.install(chart=released.chart(), tag="released")
    empty.wait_settled()
    bundles = empty.bundles()

    def runs(tag):
        empty.wait_settled()
        return {one["spec"]["containers"][0]["image"] for one in empty.pods()} == {f"localhost/allot:{tag}"}

    refused = empty.upgrade(check=False, tls={"issuerRef": {"name": "a"}, "changing": True})
    assert "Upgrade it with its present tls values first" in refused.stderr
    with empty.failing_no_create():
        empty.node.kubectl("apply", "--server-side", "--force-conflicts", "--filename", CHART / "crds")
        empty.upgrade("--rollback-on-failure", image={"tag": "new"})
        assert runs("new")
        empty.helm("rollback", "allot")
        assert runs("released")
    assert empty.bundles() == bundles
    empty.uninstall()


def test_an_install_whose_image_cannot_be_pulled_undoes_itself(empty):
    result = empty.install("--rollback-on-failure", "--timeout=4s", tag="misspelt", check=False)
    assert result.returncode != 0 and "uninstalled" in result.stderr
    assert empty.configuration() is None
    wait_for("creates to pass", lambda: empty.create("busy").ok)


def test_a_first_install_fails_no_create_once_a_pod_is_ready(empty):
    empty.node.kubectl("--namespace", HOME, "delete", "secret,lease", "--all")
    for team in "busy", "full":  # Their status would show that allot has run here.
        empty.api.delete(manifest("allot.dev/v1alpha1", "ClusterQuota", team))
    notes = empty.install().stdout
    assert "kubectl delete validatingwebhookconfiguration allot" in notes
    wait_for("a ready pod", lambda: any(map(is_ready, empty.pods())), PATIENCE)
    # kube-proxy learns of the pod a moment after we do.
    wait_for("the Service to lead to it", lambda: "connection refused" not in empty.create("busy").message)
    with empty.failing_no_create():
        empty.wait_settled()


def process_settings(allot, one):
    return json.loads(allot.node.ctr("containers", "info", container_id(one)).stdout)["Spec"]


def test_the_pods_are_confined_and_a_frozen_one_goes_unready(allot):
    assert "violates PodSecurity" in allot.api.create(pod(HOME)).message
    (follower,) = [one for one in allot.pods() if one["metadata"]["name"] != allot.leader()["metadata"]["name"]]
    started = process_settings(allot, follower)
    assert started["root"]["readonly"] and started["process"]["noNewPrivileges"] and started["linux"]["seccomp"]
    assert started["process"]["user"]["uid"] == 65532 and not any(started["process"]["capabilities"].values())

    allot.node.signal(follower, "SIGSTOP")
    wait_for("the probe to fail", lambda: not is_ready(allot.api.get(follower)))
    allot.node.signal(follower, "SIGCONT")
    allot.wait_settled()


def test_switching_off_and_on_fails_no_create_and_keeps_the_mode(allot):
    before = json.loads(allot.helm("status", "allot", "--output=json").stdout)["version"]
    with allot.failing_no_create() as load:
        allot.node.kubectl("delete", "validatingwebhookconfiguration", "allot")
        wait_for("allot to be off", lambda: allot.create("full", dry_run=True).ok)
        allot.upgrade()
        allot.wait_enforced()
        wait_for("allot to take the bundle over", lambda: any(
            entry["manager"] == "allot" for entry in allot.configuration()["metadata"]["managedFields"]))
        # Neither of these may take away the bundle that the chart put in.
        allot.upgrade()
        load.wait_more(4)
        allot.helm("rollback", "allot", before)
    allot.wait_enforced()


@pytest.mark.parametrize("how", ["killed", "force-deleted"])
def test_a_lost_leader_is_replaced_without_the_wait_after_a_crash(allot, how):
    allot.wait_for_standby()
    leader = allot.leader()
    with allot.creating(retries=0) as load:
        load.wait_more(4, 201)
        if how == "killed":
            allot.node.signal(leader, "SIGKILL")
            wait_for("a restart", lambda: allot.api.get(leader)["status"]["containerStatuses"][0]["restartCount"])
        else:
            allot.api.delete(leader).must()
        allot.wait_settled()
    print(f"longest pause {longest_pause(load.passed_at):.1f} s")
    # With no standby it would be over 40 s.
    assert longest_pause(load.passed_at) < 30
    assert not [reply for reply in load.replies if reply.code == 403]
    quota = manifest("allot.dev/v1alpha1", "ClusterQuota", "busy")
    stored = str(len(allot.api.pods("busy")))
    wait_for("a true count", lambda: allot.api.get(quota)["status"]["used"]["pods"].replace("k", "000") == stored)


def test_the_pods_run_under_a_user_id_that_the_cluster_assigns(allot):
    assigned = {"spec": {"template": {"spec": {"securityContext": {"runAsUser": 54321, "runAsGroup": 0}}}}}
    with allot.failing_no_create():
        allot.api.patch(manifest("apps/v1", "Deployment", "allot", HOME), assigned).must()
        allot.wait_settled()
    assert process_settings(allot, allot.leader())["process"]["user"]["uid"] == 54321


def test_a_reinstall_does_not_wait_as_after_a_crash(allot):
    with allot.failing_no_create():
        allot.uninstall()
    allot.install()
    wait_for("a ready pod", lambda: any(map(is_ready, allot.pods())), PATIENCE)
    ready_at = time.monotonic()
    with allot.creating(retries=0) as load:
        allot.wait_settled()
    pause = longest_pause([ready_at, *load.passed_at])
    print(f"longest pause {pause:.1f} s")
    assert pause < 30


@pytest.fixture(scope="module")
def sources(shared):
    """The tls values of each source. The user's Secret has no ca.crt, which makes it the harder case."""
    authority = Authority(shared.node.folder)
    shared.api.create(tls_secret("mine", HOME, authority.issue(names=SERVICE_NAME))).must()
    with contextlib.closing(CertManager(shared.api, shared.node.folder, HOME)):
        yield {"own": OWN_CA,
               "secret": {**OWN_CA, "existingSecret": "mine", "caBundle": authority.cert.read_text()},
               "issuer": {**OWN_CA, "issuerRef": {"kind": "ClusterIssuer", "name": "internal"}}}


def test_a_wrong_secret_leaves_the_old_pods_serving(allot, sources):
    allot.api.create(tls_secret("other", HOME, Authority(allot.node.folder).issue(names=SERVICE_NAME))).must()
    old = {one["metadata"]["name"] for one in allot.pods()}
    with allot.failing_no_create():
        allot.upgrade(tls={**sources["secret"], "existingSecret": "other", "changing": True})
        wait_for("the new pod to say why", lambda: "does not trust the certificate" in allot.logs(), PATIENCE)
        assert "pods with the old certificate still run" in allot.upgrade(check=False, tls={"changing": False}).stderr
        assert {one["metadata"]["name"] for one in allot.pods() if is_ready(one)} == old
        allot.helm("rollback", "allot", "--force-conflicts")
        allot.wait_settled()
    assert {one["metadata"]["name"] for one in allot.pods()} == old


def test_a_change_of_source_cannot_end_while_a_pod_is_within_its_grace_period(allot):
    allot.upgrade(tls={"changing": True})
    # No kubelet has its node, so it stays until it is removed by force.
    stopping = manifest("v1", "Pod", "stopping", HOME, spec={**allot.pods()[0]["spec"], "nodeName": "gone"})
    stopping["metadata"]["labels"] = {"app.kubernetes.io/name": "allot"}
    allot.api.create(stopping).must()

    def delete(*flags):
        allot.node.kubectl("--namespace", HOME, "delete", "pod/stopping", "--wait=false", "--ignore-not-found", *flags)

    try:
        delete("--grace-period=300")
        assert "pods with the old certificate still run" in allot.upgrade(check=False, tls={"changing": False}).stderr
        delete("--grace-period=1")
        wait_for("the grace period to end", lambda: allot.upgrade(check=False, tls={"changing": False}).returncode == 0)
        assert allot.api.get(stopping)
    finally:
        delete("--force")
    allot.wait_settled()


@pytest.mark.parametrize("tour", [("secret", "issuer", "own"), ("issuer", "secret", "own")], ids="-".join)
def test_each_change_of_certificate_source_fails_no_create(allot, sources, tour):
    for source in tour:
        wait_for("one CA", lambda: [one.count("BEGIN") for one in allot.bundles()] == [1])
        (old,) = allot.bundles()
        assert "tls.changing=true" in allot.upgrade(check=False, tls=sources[source]).stderr
        with allot.failing_no_create():
            with allot.until_the_old_pods_are_gone():
                allot.upgrade(tls={**sources[source], "changing": True})
            allot.upgrade(*["--force-conflicts"] * (source == "secret"), tls={"changing": False})
            allot.wait_settled()
            wait_for("the old CA to go", lambda: all(old not in bundle for bundle in allot.bundles()))
        mounted = [volume["secret"]["secretName"] for volume in allot.pods()[0]["spec"]["volumes"]
                   if "secret" in volume]
        assert mounted == {"own": [], "secret": ["mine"], "issuer": ["allot-certificate"]}[source]
