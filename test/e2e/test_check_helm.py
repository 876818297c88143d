"""`allot check --release` against what real Helm then does."""

import contextlib
import threading
from pathlib import Path

from harness.checking import check_report
from harness.objects import resource_quota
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
