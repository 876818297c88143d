"""The chart's life cycle under a real kubelet, while a team keeps creating pods."""

import contextlib
import json
import re
import shutil
import time

import pytest

from harness import released
from harness.authority import Authority
from harness.cert_manager import CertManager, tls_secret
from harness.chart import CHART
from harness.installation import HOME, PATIENCE, Installation, is_ready, longest_pause
from harness.node import container_id
from harness.objects import cluster_quota, creation_review, manifest, pod, pod_spec, workload
from harness.programs import allot_binary, wait_for
from harness.registered import is_enforced, paths_of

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


def test_an_upgrade_from_the_release_and_the_way_back_pass_no_limit_and_fail_no_create(empty):
    empty.node.import_binary(released.binary(), "localhost/allot:released")
    empty.install(chart=released.chart(), tag="released")
    empty.wait_settled()
    bundles, fixed = empty.bundles(), empty.entry_names()

    def runs(tag):
        empty.wait_settled()
        return {one["spec"]["containers"][0]["image"] for one in empty.pods()} == {f"localhost/allot:{tag}"}

    def wait_for_paths(pattern):
        wait_for(f"the paths {pattern}", lambda: re.fullmatch(pattern, " ".join(paths_of(empty.configuration()))))

    assert "takes two steps" in empty.upgrade(check=False, image={"tag": "new"}).stderr
    assert "present tls values" in empty.upgrade(check=False, transition="from-0.2.0",
                                                 tls={"existingSecret": "mine"}).stderr
    with empty.failing_no_create(), empty.passing_no_limit():
        empty.node.kubectl("apply", "--server-side", "--force-conflicts", "--filename", CHART / "crds")
        with empty.until_the_old_pods_are_gone():
            empty.upgrade(image={"tag": "new"}, transition="from-0.2.0")
            assert "pods of 0.2.0 still run" in empty.upgrade(check=False, transition="").stderr
        wait_for("allot's own entries", lambda: empty.entry_names() > fixed)
        empty.upgrade(transition="")
        wait_for_paths(r"/validate/\w+")
        assert runs("new") and not empty.entry_names() & fixed

        empty.upgrade(transition="to-0.2.0")
        wait_for_paths("/validate")
        wait_for("a bundle in every entry", lambda: empty.bundles() == bundles)
        empty.helm("rollback", "allot", 1)
        assert runs("released")
    assert (empty.bundles(), empty.entry_names()) == (bundles, fixed)
    empty.uninstall()


def test_an_install_whose_image_is_missing_stops_nothing(empty):
    empty.helm("install", "allot", CHART)
    wait_for("its pods", lambda: len(empty.pods()) == 2)
    assert empty.entry_names() == set()
    assert [empty.create(name, dry_run=True).code for name in ("default", "busy", "full")] == [201] * 3
    empty.uninstall()


def test_a_first_install_fails_no_create(empty):
    empty.node.kubectl("--namespace", HOME, "delete", "secret,lease", "--all")
    for team in "busy", "full":  # Their status would show that allot has run here.
        empty.api.delete(manifest("allot.dev/v1alpha1", "ClusterQuota", team))
    with empty.failing_no_create():
        assert "kubectl delete validatingwebhookconfiguration allot" in empty.install().stdout
        empty.wait_settled()


def run_curl(allot, namespace, *arguments):
    """What curl prints in a tenant's pod."""
    made = pod(namespace, restartPolicy="Never", automountServiceAccountToken=False)
    made["spec"]["containers"][0].update(image="localhost/curl:1", args=["--silent", "--insecure", *arguments])
    allot.api.create(made).must()
    wait_for("curl to end", lambda: allot.api.get(made)["status"]["phase"] in ("Succeeded", "Failed"), PATIENCE)
    return allot.node.kubectl("--namespace", namespace, "logs", made["metadata"]["name"]).stdout


def test_a_tenants_pod_gets_nothing_from_the_port(allot):
    allot.node.import_binary(shutil.which("curl"), "localhost/curl:1")
    service = allot.api.get(manifest("v1", "Service", "allot", HOME))["spec"]["clusterIP"]
    printed = run_curl(allot, "default", f"https://{allot.leader()['status']['podIP']}:8443/metrics", "--next",
                       "--insecure", "--data", json.dumps(creation_review(pod("full"))), f"https://{service}/validate")
    assert "allot_ledger_owner 1" in printed and "only the API server may post reviews" in printed
    assert not re.search('"(busy|full)"|exceeded quota', printed)


def test_a_scraper_with_the_charts_role_gets_usage_that_sums_over_the_pods(allot):
    allot.node.kubectl("create", "serviceaccount", "scraper")
    allot.node.kubectl("create", "clusterrolebinding", "scraper", "--clusterrole=allot-metrics",
                       "--serviceaccount=default:scraper")
    token = allot.node.kubectl("create", "token", "scraper").stdout.strip()

    def total():
        text = allot.node.run("curl", "--silent", "--insecure", "--oauth2-bearer", token,
                              *(f"https://{one['status']['podIP']}:8443/metrics" for one in allot.pods())).stdout
        return sum(map(float, re.findall(r'^allot_quota_used{.*"busy".*} (\S+)$', text, re.MULTILINE)))

    wait_for("a true sum", lambda: total() == len(allot.api.pods("busy")) > 0)


def add_namespace(allot, name, labels):
    """Returns once Kubernetes has put into it what every pod needs."""
    namespace = manifest("v1", "Namespace", name)
    namespace["metadata"]["labels"] = labels
    allot.api.create(namespace).must()
    for kind, standard in ("ServiceAccount", "default"), ("ConfigMap", "kube-root-ca.crt"):
        wait_for(f"its {kind}", lambda: allot.api.get(manifest("v1", kind, standard, name)))
    return namespace


def test_a_key_is_refused_with_its_remedy_or_else_enforced(allot):
    labels = {"team": "keys"}

    def refusal(hard, **spec):
        return allot.api.create(cluster_quota(labels, hard, **spec), dry_run=True).message

    assert "Add secrets to the chart's countedResources" in refusal({"secrets": 1})
    assert "requests.example.com/gpu" in refusal({"example.com/gpu": 1})
    assert "Node node has kubernetes.io/os=linux" in refusal(
        {"all.pool.allot.dev/pods": 1}, pools={"all": {"nodeSelector": {"matchLabels": {"kubernetes.io/os": "Linux"}}}})

    quota = cluster_quota(labels, {"configmaps": 0, "count/deployments.apps": 0, "limits.cpu": 1})
    allot.api.create(quota).must()
    add_namespace(allot, "keys", labels)
    wait_for("the quota to be enforced", lambda: is_enforced(allot.api, quota))
    add_namespace(allot, "keys-at-the-cap", labels)
    writes = [manifest("v1", "ConfigMap", None, "keys"), workload("Deployment", "keys", "web", 0),
              pod("keys"), pod("keys", limits={"cpu": 0}), pod("keys", limits={"cpu": 1})]
    assert [allot.api.create(obj, dry_run=True).code for obj in writes] == [403, 403, 403, 403, 201]
    allot.api.delete(quota).must()


def test_no_move_of_a_namespace_is_silent(allot):
    namespace = add_namespace(allot, "moving", {"team": "busy"})
    deployment = workload("Deployment", "moving", "web", 1)
    deployment["spec"]["template"]["spec"]["schedulerName"] = "none"
    allot.api.create(deployment).must()

    def warnings(team):
        return " ".join(allot.api.send("PUT", "/api/v1/namespaces/moving?dryRun=All", {
            **namespace, "metadata": {"name": "moving", "labels": {"team": team}}}).warnings)

    wait_for("both warnings", lambda: re.search(
        r"takes ClusterQuota full past its limit \(pods: 1 of 0\).*could no longer be recreated", warnings("full")))
    assert "leaves it under no quota at all" in warnings("none")
    listed = allot.node.run(allot_binary(), "status", "-A", "-o", "json", check=False).stdout
    assert "default" in json.loads(listed)["uncovered"] and "moving" not in json.loads(listed)["uncovered"]
    allot.api.delete(namespace).must()
    wait_for("its pod to go", lambda: not allot.api.pods("moving"))


def test_with_both_replicas_gone_only_members_wait_and_the_secret_that_they_saw_ends(allot):
    labels = {"team": "counting"}
    quota = cluster_quota(labels, {"configmaps": 2, "count/jobs.batch": 0, "pods": 5}, "counting")

    def config_map(namespace):
        return allot.api.create(manifest("v1", "ConfigMap", None, namespace))

    def scale(replicas):
        allot.node.kubectl("--namespace", HOME, "scale", "deployment/allot", f"--replicas={replicas}")

    add_namespace(allot, "early", labels)
    allot.api.create(quota).must()
    wait_for("the quota to be enforced", lambda: is_enforced(allot.api, quota))
    assert [config_map("early").code for _ in range(2)] == [201, 403]
    job = manifest("batch/v1", "Job", None, "early", spec={"template": {"spec": pod_spec(restartPolicy="Never")}})
    assert allot.api.create(job).code == 403

    with allot.until_the_old_pods_are_gone():
        scale(0)
    add_namespace(allot, "late", labels)
    refusals = [allot.create(name) for name in ("busy", "early", "late")]
    assert [reply.code for reply in refusals] == [500] * 3
    assert allot.create("default").ok and config_map("default").ok and config_map("busy").ok
    shown = re.search(r"/validate/\w+", refusals[0].message)[0]

    scale(2)
    allot.wait_settled()
    address = f"https://{allot.leader()['status']['podIP']}:8443{shown}"
    wait_for("the secret to end", lambda: "only the API server" in allot.node.run(
        "curl", "--silent", "--insecure", "--data", "{}", address).stdout or time.sleep(1), 100)
    allot.api.delete(quota).must()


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
        wait_for("the condition to say so", lambda: not is_enforced(
            allot.api, manifest("allot.dev/v1alpha1", "ClusterQuota", "full")))
        wait_for("the metric to say so", lambda: "\nallot_webhook_registered 0" in allot.metrics())
        allot.upgrade()
        allot.wait_enforced()
        # Neither of these may take allot's entries away.
        with allot.passing_no_limit():
            allot.upgrade()
            load.wait_more(4)
            allot.helm("rollback", "allot", before)
            load.wait_more(4)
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
        allot.upgrade(tls={**sources["secret"], "existingSecret": "other"})
        wait_for("the new pod to say why", lambda: "does not trust the certificate" in allot.logs(), PATIENCE)
        assert {one["metadata"]["name"] for one in allot.pods() if is_ready(one)} == old
        allot.helm("rollback", "allot")
        allot.wait_settled()
    assert {one["metadata"]["name"] for one in allot.pods()} == old


def test_each_change_of_certificate_source_takes_one_upgrade_and_fails_no_create(allot, sources):
    for source in "secret", "issuer", "own":
        with allot.failing_no_create():
            allot.upgrade(tls=sources[source])
            allot.wait_settled()
        mounted = [volume["secret"]["secretName"] for volume in allot.pods()[0]["spec"]["volumes"]
                   if "secret" in volume]
        assert mounted == {"own": [], "secret": ["mine"], "issuer": ["allot-certificate"]}[source]
