"""WorkloadKinds with scripts, in the webhook, `check`, `status` and snapshots."""

import json
import subprocess

from harness.objects import manifest, pod_spec, unique
from harness.programs import allot_binary, wait_for
from harness.tenant import HALF, Tenant

SCRIPT = """
local fault, kept = object.spec.fault, {}
local function deeper() return 1 + deeper() end
while fault == "loops" do end
while fault == "allocates" do kept[#kept + 1] = ("a"):rep(4):rep(20):rep(200) end
if fault == "recurses" then deeper() end
if fault == "matches" then ("a"):rep(200):find("a*a*a*a*a*a*a*a*b") end
local size = allot.read("Size", object.spec.size)
if not size then return {{unknown = "its Size is not known"}} end
return {{count = object.spec.cars, template = {spec = {containers = {{name = "car", resources = size.spec.each}}}}}}
"""


def define(lab, group, kind, scope="Namespaced"):
    plural = kind.lower() + "s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    made = lab.create(manifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{plural}.{group}", spec={
        "group": group, "scope": scope, "names": {"kind": kind, "plural": plural},
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}]}))
    assert lab.kubectl("wait", "--for=condition=Established", "crd/" + made["metadata"]["name"]).returncode == 0


def wait_for_warning(team, obj, text):
    wait_for(f"a warning with {text!r}", lambda: text in " ".join(team.lab.api.create(obj, dry_run=True).warnings))


def test_a_script_forecasts_alike_everywhere_and_refuses_nothing(stock_lab, tmp_path):
    lab, group = stock_lab, unique("g") + ".example.com"
    define(lab, group, "Train")
    define(lab, group, "Size", "Cluster")
    define(lab, "ray.io", "RayCluster")
    spec = {"group": group, "kind": "Train", "resource": "trains", "script": SCRIPT,
            "fields": ["spec.cars", "spec.size", "spec.fault"],
            "reads": [{"group": group, "kind": "Size", "resource": "sizes", "scope": "Cluster",
                       "fields": ["spec.each"]}]}
    lab.create(manifest("allot.dev/v1alpha1", "WorkloadKind", None, spec=spec))
    allot = lab.allot()
    lab.register(allot, workloadKinds=[spec])
    team = Tenant(lab, allot, {"requests.cpu": "1"}, {"allot.dev/workloads": "strict"})

    broken = lab.api.create(manifest("allot.dev/v1alpha1", "WorkloadKind", None, spec=spec | {"script": "return {"}))
    assert broken.code == 400

    pods = {"template": {"spec": pod_spec(HALF)}}
    ray = manifest("ray.io/v1", "RayCluster", "ray", team.name,
                   spec={"headGroupSpec": pods, "workerGroupSpecs": [pods | {"groupName": "w", "replicas": 2}]})
    wait_for_warning(team, ray, "2 of 3 replicas fit")

    train = manifest(f"{group}/v1", "Train", "it", team.name, spec={"cars": 3, "size": "half", "password": "hunter2"})
    wait_for_warning(team, train, "its Size is not known")
    lab.create(manifest(f"{group}/v1", "Size", "half", spec={"each": {"requests": HALF}, "password": "hunter2"}))
    wait_for_warning(team, train, "2 of 3 replicas fit")
    said = team.check(train)
    assert team.apply(train) == said == team.blocked()

    caps = {"loops": "500000 steps", "allocates": "16 MiB of memory", "recurses": "", "matches": "500000 steps"}
    for fault, cap in caps.items():
        endless = manifest(f"{group}/v1", "Train", fault, team.name, spec={"fault": fault})
        assert f"it takes more than {cap}" in team.apply(endless)[0]
    wait_for_warning(team, team.deployment(1), "once other workloads have their pods")

    snapshot = tmp_path / "snapshot.json"
    snapshot.write_text(subprocess.run([allot_binary(), "snapshot", f"--kubeconfig={lab.plane.kubeconfig}", "-n",
                                        team.name], capture_output=True, text=True, check=True).stdout)
    assert "hunter2" not in snapshot.read_text()
    offline = subprocess.run([allot_binary(), "check", "--state", snapshot, "-o", "json", "-"], input=json.dumps(train),
                             capture_output=True, text=True)
    assert [f"it: {finding['message']}" for finding in json.loads(offline.stdout)["findings"]] == said
