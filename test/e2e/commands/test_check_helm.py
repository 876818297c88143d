"""`allot check --release` against what real Helm then does."""

import contextlib
import threading
from pathlib import Path

import yaml

from harness.checking import check_report
from harness.objects import manifest, pod_spec, resource_quota, workload
from harness.programs import wait_for

CHART = Path(__file__).parent / "charts" / "shop"
HARD = {"requests.cpu": "2500m", "requests.memory": "4Gi", "limits.memory": "4Gi", "pods": 10, "count/pods": 10,
        "secrets": 10, "configmaps": 5, "services": 1, "services.nodeports": 1, "count/jobs.batch": 2,
        "count/deployments.apps": 3, "count/replicasets.apps": 10}


@contextlib.contextmanager
def pods_running(api, ns):
    """Does a kubelet's part: a Job's pods succeed, and the others get ready."""
    stop = threading.Event()

    def run():
        while not stop.wait(0.1):
            for pod in api.pods(ns):
                if pod["status"]["phase"] == "Pending":
                    ready = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
                    ends = pod["spec"]["restartPolicy"] == "Never"
                    api.patch(pod, {"status": {"phase": "Succeeded"} if ends else ready}, "status")

    thread = threading.Thread(target=run)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


class Shop:
    """One release of the chart, under a quota."""

    def __init__(self, lab):
        self.lab, self.ns = lab, lab.namespace()
        self.quota = lab.create(resource_quota(self.ns, HARD))
        self.limit(HARD)

    def status(self):
        return self.lab.api.get(self.quota)["status"]

    def limit(self, hard):
        spec = self.lab.api.patch(self.quota, {"spec": {"hard": hard}}).must()["spec"]
        wait_for("the quota's status", lambda: self.status().get("hard") == spec["hard"]
                 and self.status()["used"].keys() == HARD.keys())

    def helm(self, *words, values):
        return self.lab.plane.helm(*words, "shop", CHART, "-n", self.ns, *(f"--set={value}" for value in values))

    def predict(self, values):
        rendered = self.helm("template", values=values)
        assert rendered.returncode == 0, rendered.stderr
        return check_report(rendered.stdout, "--kubeconfig", self.lab.plane.kubeconfig, "-n", self.ns, "--release=shop")

    def succeeds(self, *values):
        report = self.predict(values)
        assert report["errors"] == []
        real = self.helm("upgrade", "--install", "--wait", "--timeout=100s", values=values)
        assert real.returncode == 0, real.stderr
        predicted = report["quotas"][0]["used"]
        with contextlib.suppress(AssertionError):
            wait_for("the usage to settle", lambda: self.status()["used"] == predicted)
        assert self.status()["used"] == predicted

    def fails(self, rule, name, *values, then=()):
        """`name` is the object that the quota stops. Helm gives up on it at its timeout, or at once."""
        errors = self.predict(values)["errors"]
        assert [(error["rule"], error["name"]) for error in errors] == [(rule, one) for one in [name, *then]]

        def stopped_by_the_quota():
            real = self.helm("upgrade", "--install", "--wait", "--timeout=3s", values=values)
            assert real.returncode != 0
            said = [real.stderr, *(event["message"] for event in self.lab.api.list("v1", "Event", self.ns))]
            return any(f'"{name}' in text and "exceeded quota" in text for text in said)

        # On a slow machine the timeout may come before the object's turn.
        wait_for(f"Helm to fail for {name}", stopped_by_the_quota)


def test_check_predicts_each_install_and_upgrade(stock_lab):
    shop = Shop(stock_lab)
    with pods_running(stock_lab.api, shop.ns):
        shop.limit({"secrets": 0})
        shop.fails("exceeded-quota", "sh.helm.release.v1.shop.v1", then=["password"])
        shop.limit({"secrets": 30})
        # The first hook has the whole quota, and the last all that the release leaves.
        shop.succeeds("migrateCpu=2500m", "smokeCpu=1")
        shop.fails("hook-does-not-fit", "migrate", "migrateCpu=1001m")
        # A rollout, a renamed workload, and one ConfigMap that goes while another is kept.
        changed = ["image=app:2", "worker=backend", "settings=false"]
        shop.succeeds(*changed, "migrateCpu=1")
        shop.fails("hook-does-not-fit", "smoke", *changed, "smokeCpu=1001m")
        # Without `replicas` there is one pod, and so room for that hook.
        shop.succeeds(*changed, "replicas=null", "smokeCpu=1001m")
        shop.fails("pods-do-not-fit", "api", *changed, "replicas=5", "smokeCpu=0")


class Chart:
    """A release of a chart whose manifests a test gives."""

    def __init__(self, lab, hard):
        self.lab, self.ns = lab, lab.namespace()
        self.folder = lab.folder / self.ns
        (self.folder / "templates").mkdir(parents=True)
        (self.folder / "Chart.yaml").write_text("{apiVersion: v2, name: shop, version: 1.0.0}")
        self.quota = lab.create(resource_quota(self.ns, hard))
        wait_for("the quota's status", self.used)

    def used(self):
        return self.lab.api.get(self.quota)["status"].get("used")

    def predict(self, *objects):
        (self.folder / "templates" / "all.yaml").write_text(yaml.dump_all(objects))
        report = check_report(yaml.dump_all(objects), "--kubeconfig", self.lab.plane.kubeconfig, "-n", self.ns,
                              "--release=shop")
        return [(one["severity"], one["rule"], one["name"]) for one in report["findings"]]

    def upgrade(self, timeout="60s"):
        return self.lab.plane.helm("upgrade", "--install", "shop", self.folder, "-n", self.ns, f"--timeout={timeout}")


def as_hook(obj, **more):
    obj["metadata"]["annotations"] = {"helm.sh/hook": "pre-install,pre-upgrade",
                                      **{f"helm.sh/hook-{key}": text for key, text in more.items()}}
    return obj


def migration(cpu, **more):
    template = {"spec": pod_spec({"cpu": cpu}, restartPolicy="Never")}
    return as_hook(manifest("batch/v1", "Job", "migrate", spec={"template": template}), **more)


def test_a_hook_that_is_a_workload_keeps_its_pods(stock_lab):
    chart = Chart(stock_lab, {"requests.cpu": "2"})
    database = as_hook(workload("Deployment", None, "db", 3, {"cpu": "1"}), weight="-1")
    with pods_running(stock_lab.api, chart.ns):
        assert chart.predict(database) == [("error", "pods-do-not-fit", "db")]
        assert chart.upgrade().returncode == 0, "Helm does not wait for the third pod"
        wait_for("two pods", lambda: chart.used() == {"requests.cpu": "2"})
        assert chart.predict(migration("1")) == [("error", "hook-does-not-fit", "migrate")]
        assert chart.upgrade("2s").returncode != 0


def test_a_leftover_hook_blocks_the_next_unless_it_is_deleted_first(stock_lab):
    chart = Chart(stock_lab, {"requests.cpu": "2", "configmaps": "9"})
    only_on_success = {"delete-policy": "hook-succeeded"}
    with pods_running(stock_lab.api, chart.ns):
        assert chart.predict(migration("3", **only_on_success)) == [("error", "hook-does-not-fit", "migrate")]
        assert chart.upgrade("2s").returncode != 0
        assert chart.predict(migration("1", **only_on_success)) == [("error", "leftover-hook", "migrate"),
                                                                    ("error", "immutable", "migrate")]
        assert "field is immutable" in chart.upgrade().stderr
        assert chart.predict(migration("1")) == []
        assert chart.upgrade().returncode == 0
    # Helm 4 applies over a leftover that can be changed.
    settings = as_hook(manifest("v1", "ConfigMap", "settings"), **{"delete-policy": "hook-failed"})
    assert chart.predict(settings) == [] and chart.upgrade().returncode == 0
    assert chart.predict(settings) == [("warning", "leftover-hook", "settings")] and chart.upgrade().returncode == 0


def test_a_full_history_needs_room_for_one_more_secret(stock_lab):
    chart, settings = Chart(stock_lab, {"secrets": "10"}), manifest("v1", "ConfigMap", "settings")
    for _ in range(10):
        assert chart.predict(settings) == [] and chart.upgrade().returncode == 0
    assert chart.predict(settings) == [("error", "exceeded-quota", "sh.helm.release.v1.shop.v11")]

    # Helm races the quota's controller, which now and then frees the place in time.
    def is_refused():
        wait_for("the usage", lambda: chart.used() == {"secrets": "10"})
        return "exceeded quota" in chart.upgrade().stderr

    wait_for("Helm to be refused", is_refused)
