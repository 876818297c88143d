"""What the chart does for AKS, OpenShift, Cilium and strict issuers. None of those runs here."""

import pytest

from harness import chart
from harness.lab import CONFIGURATION
from harness.objects import pod, unique
from harness.programs import wait_for

AKS_EDIT = {"key": "control-plane", "operator": "NotIn", "values": ["true"]}
CIDRS = {"apiServerCIDRs": ["10.0.0.0/24"]}


def test_the_chart_opts_out_of_the_edit_that_aks_makes(kubernetes):
    annotations = chart.only(chart.render(), CONFIGURATION[1])["metadata"]["annotations"]
    assert annotations["admissions.enforcer/disabled"] == "true"


@pytest.mark.parametrize("selector", ["namespaceSelector", "objectSelector"])
def test_an_edit_of_a_selector_is_reported_until_it_is_undone(lab, selector):
    quota, _ = lab.team({"pods": 0}, namespaces=1)
    allot = lab.allot()
    configuration = lab.register(allot)

    def select(value):
        lab.api.patch(configuration, [{"op": "add", "path": f"/webhooks/0/{selector}", "value": value}],
                      strategy="json").must()

    def enforced():
        conditions = lab.api.get(quota).get("status", {}).get("conditions", [])
        return next((one for one in conditions if one["type"] == "Enforced"), {})

    select({"matchExpressions": [AKS_EDIT]})
    wait_for("the condition to name the label", lambda: "control-plane" in enforced().get("message", ""))
    assert enforced()["status"] == "False" and allot.metric("allot_webhook_edited") == 1
    allot.wait_log(f"{selector} .*control-plane")
    select(configuration["webhooks"][0][selector])
    wait_for("the report to end", lambda: enforced()["status"] == "True" and allot.metric("allot_webhook_edited") == 0)


@pytest.mark.parametrize("namespace", ["allot-system", "n" * 63])
def test_the_certificate_has_a_common_name_that_fits(kubernetes, namespace):
    spec = chart.only(chart.render(namespace, tls={"issuerRef": {"name": "vault"}}), "Certificate")["spec"]
    assert len(spec["commonName"]) <= 64 and {spec["commonName"], f"allot.{namespace}.svc"} == set(spec["dnsNames"])


@pytest.mark.parametrize("apis, policy, wanted", [
    (["cilium.io/v2"], CIDRS, True), ([], {**CIDRS, "cilium": True}, True),
    ([], CIDRS, False), (["cilium.io/v2"], {**CIDRS, "cilium": False}, False), (["cilium.io/v2"], {}, False),
])
def test_on_cilium_nodes_are_let_in_by_name(kubernetes, apis, policy, wanted):
    objects = chart.render(apis=apis, networkPolicy=policy)
    found = [obj["spec"]["ingress"][0]["fromEntities"] for obj in objects if obj["kind"] == "CiliumNetworkPolicy"]
    assert found == [["kube-apiserver", "host", "remote-node"]] * wanted


def test_on_openshift_its_namespaces_never_wait_and_any_user_id_will_do(lab):
    objects = chart.render(lab.home, apis=["security.openshift.io/v1"])
    spec = chart.only(objects, "Deployment")["spec"]["template"]["spec"]
    assert not {"runAsUser", "fsGroup"} & {*spec["securityContext"], *spec["containers"][0]["securityContext"]}
    assert "--exempt-namespace-prefix=openshift-" in spec["containers"][0]["args"]

    quota, (tenant,) = lab.team({"pods": 0}, namespaces=1)
    system = lab.namespace(quota["spec"]["namespaceSelector"]["matchLabels"], unique("openshift-dns"))
    lab.install(exempt_namespace_prefix="openshift-").replicas[0].kill()
    assert [lab.api.create(pod(name), dry_run=True).code for name in (tenant, system)] == [500, 201]
