"""Faults around allot, each under load: it never overshoots, says what is wrong, and recovers by itself."""

import contextlib
import json
import resource
import socket
import threading
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import chart
from harness.client import collection_path, object_path
from harness.load import Load, burst, codes
from harness.objects import cluster_role, manifest, pod, unique
from harness.programs import wait_for

pytestmark = pytest.mark.concurrent

ROOM = 10


class Day:
    """A ClusterQuota with room for ten pods, and an allot with the chart's rights behind an ApiProxy."""

    def __init__(self, lab, key="pods", make=pod, counted=(), api=None):
        self.lab, self.make, self.kind = lab, make, (make("any")["apiVersion"], make("any")["kind"])
        self.quota, (self.namespace,) = lab.team({key: ROOM}, namespaces=1)
        rights = chart.render(lab.home, countedResources=list(counted))
        self.binding = chart.only(rights, "ClusterRoleBinding")
        lab.create(*(obj for obj in rights if "Role" in obj["kind"] or obj["kind"] == "ServiceAccount"))
        self.token_file = lab.folder / "token"
        self.token_file.write_text(lab.token("allot"))
        self.proxy = lab.proxy(api, user={"tokenFile": str(self.token_file)})
        self.allot = lab.allot(kubeconfig=self.proxy.kubeconfig, commit_window="3s")
        lab.register(self.allot, countedResources=list(counted))
        wait_for("the ledger's owner", self.allot.owns_ledger)

    def stored(self):
        return self.lab.api.list(*self.kind, self.namespace)

    @contextlib.contextmanager
    def under_load(self):
        """Clients keep creating. Afterwards the quota must be exactly full, and fill up again after a delete."""
        with Load(lambda _: self.lab.api.create(self.make(self.namespace), retries=0)) as self.load:
            yield self.load
            self.wait_full()
            self.lab.api.delete(self.stored()[0]).must()
            self.wait_full()

    def wait_full(self, room=ROOM):
        wait_for("the quota to fill", lambda: len(self.stored()) >= room)
        self.load.wait_more(8, code=403)
        assert len(self.stored()) == room

    def assert_logged_once(self, cause):
        assert len(self.allot.wait_log(cause)) == 1, self.allot.log


def test_the_api_server_goes_down(lab):
    day = Day(lab)
    with day.under_load() as load:
        load.wait_more(3, code=201)
        lab.api.stop()
        day.allot.wait_log("cannot .*: API server")
        lab.api.start()
    causes = [line.rpartition(": ")[2] for line in day.allot.log_lines("cannot .*: API server")]
    assert len(causes) == len(set(causes)), "a connection may be closed or reset, and each is said once"
    # An API server that is starting may answer 403 first. allot then lists again, and never meets the lost history.
    assert len(day.allot.log_lines("history is gone")) <= 1 <= len(day.allot.log_lines("history is gone|HTTP 403"))


def test_a_watch_goes_silent(lab):
    day = Day(lab)
    day.proxy.silence(day.proxy.POD_WATCH)
    with day.under_load():
        day.assert_logged_once("pods.*silent")


def compact_history(lab):
    revision = lab.create(manifest("v1", "ConfigMap", None, lab.home))["metadata"]["resourceVersion"]
    request = urllib.request.Request(f"{lab.plane.etcd}/v3/kv/compaction", json.dumps({"revision": revision}).encode())
    urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).close()


def test_history_is_compacted_under_a_watch_and_then_between_two_pages(lab):
    """Without its watch cache an API server reads straight from etcd, so a compaction takes effect at once."""
    crowd = lab.namespace()
    assert codes(burst(lab.api.create, [pod(crowd) for _ in range(251)])) == {201: 251}, "more than one page"
    day = Day(lab, api=lab.second_api_server("--watch-cache=false"))
    proxy, second_page = day.proxy, r"/pods\?.*continue="

    with contextlib.ExitStack() as between_pages, contextlib.ExitStack() as before_watch:
        between_pages.enter_context(proxy.hold_requests(second_page))
        before_watch.enter_context(proxy.hold_requests(proxy.POD_WATCH))
        proxy.cut()
        with day.under_load() as load:
            load.wait_more(3, code=201)
            compact_history(lab)
            before_watch.close()
            wait_for("a new list to reach its second page", lambda: any("continue=" in one for one in proxy.waiting))
            compact_history(lab)
            between_pages.close()

    assert [request.count("continue=") for request, code in proxy.answers if code == 410] == [1]
    day.assert_logged_once("history is gone")


def test_flow_control_answers_429_in_plain_text(lab):
    """allot's lists and watches of pods share a priority level of one seat with a write that does not finish."""
    day = Day(lab)
    flow_control, name = "flowcontrol.apiserver.k8s.io/v1", unique("one-seat")
    rules = [{"subjects": [subject], "resourceRules": [{"verbs": verbs, "apiGroups": [""], "resources": [plural],
                                                        "clusterScope": True, "namespaces": ["*"]}]}
             for subject, verbs, plural in [
                 ({"kind": "ServiceAccount", "serviceAccount": {"namespace": lab.home, "name": "allot"}},
                  ["list", "watch"], "pods"),
                 ({"kind": "User", "user": {"name": "slow"}}, ["create"], "configmaps")]]
    limited = {"nominalConcurrencyShares": 0, "borrowingLimitPercent": 0, "limitResponse": {"type": "Reject"}}
    schema = lab.create(
        *cluster_role("slow", ([""], ["configmaps"], ["create"])),
        manifest(flow_control, "PriorityLevelConfiguration", name, spec={"type": "Limited", "limited": limited}),
        manifest(flow_control, "FlowSchema", name,
                 spec={"priorityLevelConfiguration": {"name": name}, "matchingPrecedence": 2, "rules": rules}))

    def slow_write():
        return lab.api.as_user("slow").create(manifest("v1", "ConfigMap", None, lab.home))

    wait_for("the level to apply",
             lambda: slow_write().headers["X-Kubernetes-PF-FlowSchema-UID"] == schema["metadata"]["uid"])
    seated, finished = threading.Event(), threading.Event()
    lab.other_webhook(lambda _: seated.set() or finished.wait(25), "configmaps")

    with ThreadPoolExecutor(1) as background:
        background.submit(slow_write)
        assert seated.wait(30)
        day.proxy.cut()
        with day.under_load():
            wait_for("two refusals", lambda: sum(code == 429 for _, code in day.proxy.answers) >= 2)
            finished.set()
    day.assert_logged_once("pods.*Too many requests")


def test_allots_token_is_revoked_and_replaced(lab):
    day = Day(lab)
    account = manifest("v1", "ServiceAccount", "allot", lab.home)
    with day.under_load() as load:
        load.wait_more(3, code=201)
        lab.api.delete(account).must()
        lab.api.create(account).must()
        day.token_file.write_text(lab.token("allot"))
        # The API server remembers a good token for ten seconds.
        wait_for("the old token to be refused", lambda: any(code == 401 for _, code in day.proxy.answers))
        day.proxy.cut()
    day.assert_logged_once("token.*was rotated")


def test_allot_runs_out_of_descriptors(lab):
    """With none to be had, it can neither accept a connection nor open one to the API server."""
    day = Day(lab)
    pid = day.allot.process.pid
    with day.under_load() as load:
        load.wait_more(3, code=201)
        usual = resource.prlimit(pid, resource.RLIMIT_NOFILE)
        resource.prlimit(pid, resource.RLIMIT_NOFILE, (3, usual[1]))
        day.proxy.cut()
        with socket.create_connection((day.allot.host, day.allot.port)):
            day.allot.wait_log("not ready")
        resource.prlimit(pid, resource.RLIMIT_NOFILE, usual)
    day.assert_logged_once("Too many open files")


def test_allots_rights_are_taken_away(lab):
    day = Day(lab)
    lab.api.delete(day.binding).must()
    account = lab.api.as_user(f"system:serviceaccount:{lab.home}:allot")
    wait_for("the rights to be gone", lambda: account.call("GET", "/api/v1/pods?limit=1").code == 403)
    day.proxy.cut()

    with day.under_load() as load:
        wait_for("two refusals", lambda: sum(code == 403 and "/pods?" in line for line, code in day.proxy.answers) >= 2)
        load.wait_more(ROOM + 4)
        lab.api.create(day.binding).must()
    day.assert_logged_once("is forbidden")


def test_a_counted_crd_is_deleted_and_recreated(lab):
    crd = manifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets.example.com", spec={
        "group": "example.com", "scope": "Namespaced", "names": {"kind": "Widget", "plural": "widgets"},
        "versions": [{"name": "v1", "served": True, "storage": True,
                      "schema": {"openAPIV3Schema": {"type": "object"}}}]})
    lab.plane.install_crd(crd)
    lab.callback(lab.api.delete, crd)
    day = Day(lab, "count/widgets.example.com", lambda namespace: manifest("example.com/v1", "Widget", None, namespace),
              counted=["widgets.example.com"])

    with day.under_load():
        day.wait_full()
        lab.api.delete(crd).must()
        wait_for("the CRD to be gone", lambda: lab.api.get(crd) is None)
        day.assert_logged_once("does not serve widgets.example.com$")
        lab.plane.install_crd(crd)


def test_a_namespace_is_deleted_and_recreated(lab):
    day = Day(lab)
    namespace = manifest("v1", "Namespace", day.namespace)

    with day.under_load():
        day.wait_full()
        # What the namespace controller does.
        lab.api.delete(namespace).must()
        wait_for("creates to stop", lambda: "being terminated" in lab.api.create(pod(day.namespace)).message)
        wait_for("the pods to go", lambda: lab.api.send("DELETE", collection_path("v1", "Pod", day.namespace)).ok
                 and not day.stored())
        lab.api.send("PUT", object_path(namespace, "finalize"), {**lab.api.get(namespace), "spec": {}}).must()
        wait_for("the namespace to go", lambda: lab.api.get(namespace) is None)
        lab.namespace(day.quota["spec"]["namespaceSelector"]["matchLabels"], name=day.namespace)
    day.assert_logged_once(f"namespace {day.namespace} was deleted")


def test_a_quota_is_lowered_below_usage(lab):
    day = Day(lab)

    def set_room(room):
        lab.api.patch(day.quota, {"spec": {"hard": {"pods": room}}}).must()

    with day.under_load():
        day.wait_full()
        set_room(4)
        day.assert_logged_once(f"{day.quota['metadata']['name']}.* over its limit")
        first, second, *_ = day.stored()
        assert lab.api.patch(first, {"spec": {"activeDeadlineSeconds": 600}}).ok, "it makes nothing worse"
        lab.api.delete(second).must()
        day.wait_full(ROOM - 1)
        set_room(ROOM)


def test_a_pod_is_stuck_terminating_on_a_lost_node(lab):
    day = Day(lab)
    stuck = lab.create(pod(day.namespace, "stuck", nodeName="lost"))

    with day.under_load():
        day.wait_full()
        start = time.monotonic()
        lab.api.delete(stuck, grace=1).must()
        day.wait_full(ROOM + 1)
        assert time.monotonic() - start >= 1
        assert lab.api.get(stuck)["metadata"]["deletionTimestamp"]
        day.assert_logged_once("stuck.*grace")
        lab.api.delete(stuck).must()
