"""Takes bundles through a control plane, many namespaces at a time."""

import json
import re
import subprocess
from dataclasses import replace

from harness import mesh
from harness.client import collection_path, object_path
from harness.organisation import condition
from harness.programs import allot_binary, wait_for

from .bundles import make_bundle
from .cluster import KINDS, amount, look, settle
from .score import BLOCKS, Said, Trial

CONTROLLERS = ["deployment", "replicaset", "replicationcontroller", "statefulset", "job", "horizontalpodautoscaling",
               "resourcequota", "garbagecollector"]


class Comparison:
    """For a Lab whose API server enforces ResourceQuotas itself, and which has no controllers yet."""

    def __init__(self, lab):
        self.lab, self.api = lab, lab.api
        # The reserve goes by who makes a pod.
        lab.component("kube-controller-manager", f"--controllers={','.join(CONTROLLERS)}",
                      "--use-service-account-credentials")
        mesh.install_mesh(lab)
        self.allot = lab.allot(resource_quota="defer")
        lab.register(self.allot)

    def _apply(self, namespace, app):
        """Returns the warnings."""
        warnings = []
        for obj in app.objects(namespace):
            reply = self.api.send("PATCH", object_path(obj) + "?fieldManager=test&force=true", obj,
                                  "application/apply-patch+yaml")
            reply.must()
            warnings += [line.removeprefix(f"{namespace}/").split(": ", 1) for line in reply.warnings]
        return warnings

    def _ask(self, command, trial, *words, stdin=None):
        done = subprocess.run([allot_binary(), command, f"--kubeconfig={self.lab.plane.kubeconfig}", "-n",
                               trial.namespace, "-o", "json", *words], input=stdin, capture_output=True, text=True)
        assert done.returncode in (0, 1), done.stderr
        return json.loads(done.stdout)

    def _wait_for_cache(self, trials):
        views = look(self.api, [trial.namespace for trial in trials])

        def is_current():
            text = self.allot.call("GET", "/metrics").must()
            series = {}
            for found, value in re.findall(r"^allot_quota_used\{(.*)\} (\S+)$", text, re.MULTILINE):
                labels = dict(re.findall(r'(\w+)="(.*?)"', found))
                # A ClusterQuota has the name of its one member.
                series[labels["namespace"] or labels["name"], labels["resource"]] = value
            return all(abs(float(series.get((trial.namespace, key), -1)) - views[trial.namespace].used(key)) < 1e-6
                       for trial in trials for key in trial.bundle.hard)

        wait_for("allot to see the quotas and the pods", is_current, 300)

    def _prepare(self, bundles):
        trials = [Trial(bundle, self.lab.namespace({mesh.LABEL: bundle.mesh} if bundle.mesh else {}))
                  for bundle in bundles]
        for trial in trials:
            for app in trial.bundle.stored:
                self._apply(trial.namespace, app)
        stored = {trial.namespace: trial.bundle.stored for trial in trials}
        settle(self.api, stored)
        for trial in trials:
            self.api.create(trial.bundle.quota(trial.namespace)).must()
        settle(self.api, stored)
        self._wait_for_cache(trials)
        return trials

    def _forecast_and_apply(self, trial):
        bundle = trial.bundle
        text = "\n---\n".join(json.dumps(obj) for app in bundle.applied for obj in app.objects(trial.namespace))
        trial.said += [Said("check", finding["name"], finding["message"])
                       for finding in self._ask("check", trial, "-", stdin=text)["findings"]]
        for index, app in enumerate(bundle.applied):
            overtaken = any(map(bundle.gives_room_back, bundle.applied[index + 1:]))
            said = [Said("webhook", name, text, overtaken) for name, text in self._apply(trial.namespace, app)]
            trial.said += said
        trial.webhook_spoke_last = any(one.claim in BLOCKS for one in said)

    def _follow_advice(self, trial):
        trial.said += [Said("status", workload["name"], reason)
                       for workload in self._ask("status", trial)["blocked"] for reason in workload["reasons"]]
        trial.advice = trial.least_advice()
        quota = self.api.get(trial.bundle.quota(trial.namespace))
        assert all(amount(to) > amount(quota["spec"]["hard"][key]) for key, to in trial.advice.items()), str(trial)
        self.api.patch(quota, {"spec": {"hard": trial.advice}}).must()
        if quota["kind"] == "ClusterQuota":
            wait_for("allot to see the raise", lambda: condition(self.lab, quota), 300)

    def _try_next_rollout(self, trial):
        """Of one workload that was warned of it. Returns its name."""
        for app in trial.bundle.applied:
            if any(one.claim == "next" and one.name == app.name and not one.overtaken for one in trial.said):
                self._apply(trial.namespace, replace(app, version=3, replicas=app.pods))
                return app.name
        return None

    def _clear(self, namespace):
        for kind in [("autoscaling/v2", "HorizontalPodAutoscaler"), *KINDS[2:], *KINDS[:2]]:
            query = "?gracePeriodSeconds=0&propagationPolicy=Background"
            self.api.send("DELETE", collection_path(*kind, namespace) + query)

    def run(self, seeds):
        """Returns a Trial for each seed."""
        trials = self._prepare(map(make_bundle, seeds))
        applied = {trial.namespace: trial.bundle.applied for trial in trials}
        for trial in trials:
            self._forecast_and_apply(trial)
        stuck, tried = settle(self.api, applied), {}
        for trial in trials:
            trial.stuck = stuck[trial.namespace]
            if trial.stuck:
                self._follow_advice(trial)
            else:
                tried[trial.namespace] = self._try_next_rollout(trial)
        stuck = settle(self.api, applied)
        for trial in trials:
            if trial.stuck:
                trial.still_stuck = stuck[trial.namespace]
            elif tried[trial.namespace]:
                trial.next_rollouts[tried[trial.namespace]] = bool(stuck[trial.namespace])
            self._clear(trial.namespace)
            self.api.delete(trial.bundle.quota(trial.namespace))
        return trials
