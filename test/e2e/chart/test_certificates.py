"""The CA that replicas manage themselves, with a real API server as their caller."""

import base64
import shutil
import ssl

import pytest

from harness.authority import Authority
from harness.load import Load, codes
from harness.objects import manifest, pod, resource_quota
from harness.programs import wait_for


def start(lab, replicas=1, **options):
    """Starts them all at once."""
    started = [lab.allot(wait=False, tls_cert_file=None, tls_private_key_file=None, resource_quota="enforce", **options)
               for _ in range(replicas)]
    return [allot.wait_ready() for allot in started]


def secret(lab):
    return manifest("v1", "Secret", "allot-tls", lab.home)


def stored(lab):
    return {key: base64.b64decode(value).decode() for key, value in lab.api.get(secret(lab))["data"].items()}


def served(allot):
    return ssl.get_server_certificate((allot.host, allot.port))


def published(lab, configuration):
    bundles = {webhook["clientConfig"].get("caBundle", "") for webhook in lab.api.get(configuration)["webhooks"]}
    return [base64.b64decode(bundle).decode() for bundle in bundles]


def wait_until_called(lab, namespace):
    wait_for("the API server to trust allot", lambda: lab.api.create(pod(namespace)).ok)


@pytest.fixture
def namespace(lab):
    made = lab.namespace()
    lab.create(resource_quota(made, {"pods": 10000}))
    return made


@pytest.mark.parametrize("exists_empty", [False, True])
def test_replicas_that_start_at_once_agree_on_one_certificate(lab, exists_empty):
    if exists_empty:
        lab.create({**secret(lab), "stringData": {"note": "kept"}})
        lab.api.patch(secret(lab), {"metadata": {"labels": {"from": "chart"}}}).must()
    replicas = start(lab, 4)
    assert {served(allot) for allot in replicas} == {stored(lab)["tls.crt"]}
    assert sum(len(allot.log_lines("made a CA")) for allot in replicas) == 1
    if exists_empty:
        assert (stored(lab)["note"], lab.api.get(secret(lab))["metadata"]["labels"]) == ("kept", {"from": "chart"})


def test_only_the_bundle_is_patched_and_it_is_restored_when_wiped(lab, namespace):
    (allot,) = start(lab)
    configuration = lab.register(allot, trust=False)
    wait_until_called(lab, namespace)
    assert published(lab, configuration) == [stored(lab)["ca.crt"]]

    wipe = [{"op": "remove", "path": f"/webhooks/{index}/clientConfig/caBundle"}
            for index in range(len(configuration["webhooks"]))]
    assert lab.api.patch(configuration, wipe, strategy="json").must()["webhooks"] == configuration["webhooks"]
    wait_for("caBundle to return", lambda: published(lab, configuration) == [stored(lab)["ca.crt"]], 15)


def test_a_new_name_is_served_under_the_same_ca(lab):
    (first,) = start(lab)
    before = stored(lab)
    start(lab, tls_name="allot.example.com")
    wait_for("the first replica to follow", lambda: served(first) == stored(lab)["tls.crt"] != before["tls.crt"])

    context = ssl.create_default_context(cadata=before["ca.crt"])
    for name in ["allot.example.com", f"allot.{lab.home}.svc", "localhost", "127.0.0.1"]:
        with ssl.create_connection((first.host, first.port)) as plain, context.wrap_socket(plain, server_hostname=name):
            pass


def test_deleting_the_secret_brings_in_a_new_ca_beside_the_old(lab):
    (allot,) = start(lab)
    before = stored(lab)
    lab.api.delete(secret(lab)).must()
    wait_for("the Secret to return", lambda: lab.api.get(secret(lab)))
    after = stored(lab)
    assert after["ca.crt"] == before["ca.crt"] + after["next-ca.crt"]
    assert served(allot) == before["tls.crt"]


@pytest.mark.concurrent
def test_leaf_and_ca_rotate_under_load_with_no_failed_call(lab, namespace):
    replicas = start(lab, 2, certificate_lifetime="6s", ca_lifetime="18s")
    first_authority, leaves = stored(lab)["signing-ca.crt"], set()
    balancer = lab.balancer(replicas)
    configuration = lab.register(balancer, trust=False)
    wait_until_called(lab, namespace)

    def create(_):
        # An open connection would outlast any mistake, so each call meets the certificate of its moment.
        balancer.cut()
        leaves.add(served(replicas[0]))
        return lab.api.create(pod(namespace))

    with Load(create, clients=1) as load:
        wait_for("the first CA to be retired", lambda: first_authority not in "".join(published(lab, configuration)))
        load.wait_more(10)
    assert codes(load.replies).keys() == {201}, [reply for reply in load.replies if not reply.ok]
    assert len(leaves) >= 4
    assert sum(allot.metric("allot_reviews_total", verdict="forwarded") or 0 for allot in replicas) > 0


def trust(lab, configuration, *authorities):
    bundle = base64.b64encode(b"".join(one.cert.read_bytes() for one in authorities)).decode()
    lab.api.patch(configuration, [{"op": "add", "path": f"/webhooks/{index}/clientConfig/caBundle", "value": bundle}
                                  for index in range(len(configuration["webhooks"]))], strategy="json").must()


def test_a_replica_that_the_bundle_does_not_trust_is_unready_and_does_not_lead(lab):
    first = lab.allot()
    configuration = lab.register(first)
    authority = Authority(lab.folder)
    pair = authority.issue()
    stranger = lab.allot(wait=False, tls_cert_file=pair.cert, tls_private_key_file=pair.key)
    stranger.wait_log("does not trust the certificate")
    first.stop()
    first.start().wait_ready()
    wait_for("the first to lead again", first.owns_ledger)
    stranger.wait_log("the cache is in step")
    assert "does not trust" in stranger.call("GET", "/readyz").message

    trust(lab, configuration, lab.certificate, authority)
    stranger.wait_ready()


def test_a_renewed_certificate_waits_until_the_bundle_trusts_it(lab, namespace):
    files = [shutil.copy(file, lab.folder) for file in (lab.certificate.cert, lab.certificate.key)]
    allot = lab.allot(tls_cert_file=files[0], tls_private_key_file=files[1])
    configuration = lab.register(allot)
    authority = Authority(lab.folder)
    pair = authority.issue()
    for new, file in zip(pair, files):
        shutil.copy(new, file)
    allot.wait_log("still serving the old certificate: the caBundle")
    assert served(allot) == lab.certificate.cert.read_text()

    trust(lab, configuration, lab.certificate, authority)
    wait_for("the new certificate", lambda: served(allot) == pair.cert.read_text())


def test_a_replica_with_another_ca_joins_and_the_ca_that_no_one_needs_goes(lab, namespace):
    allot = lab.install()
    (first,) = allot.replicas
    # A short life makes it look at the bundle ten times a second.
    (second,) = start(lab, register=f"https://127.0.0.1:{allot.balancer.port}", certificate_lifetime="6s")
    old, new = lab.certificate.cert.read_text(), stored(lab)["ca.crt"]
    assert published(lab, allot.configuration()) == [old + new]

    def is_proposed():
        return "allot.dev/proposed-bundle" in allot.configuration()["metadata"]["annotations"]

    wait_for("a proposal to drop the old CA", is_proposed)
    wait_for("the first replica to object", lambda: not is_proposed())
    assert published(lab, allot.configuration()) == [old + new]
    first.stop()
    wait_for("the old CA to go", lambda: published(lab, allot.configuration()) == [new])
    assert second.ready()
