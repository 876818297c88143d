"""Each way of finding a real API server and proving who we are to it."""

import base64
import json
import re
import subprocess

import pytest

from harness.authority import Authority
from harness.client import Https
from harness.control_plane import TOKEN
from harness.load import Load, codes
from harness.objects import cluster_role, manifest, pod, resource_quota, unique
from harness.programs import allot_binary, free_port, spawn, tool, wait_for

EVERYTHING = (["*"], ["*"], ["*"])


def encoded(path):
    return base64.b64encode(path.read_bytes()).decode()


def kubeconfig(lab, user=None, port=None, **cluster):
    """The lab's, with another user and with these fields of its cluster changed."""
    path = lab.plane.write_kubeconfig(lab.folder / unique("kubeconfig"), port, user)
    config = json.loads(path.read_text())
    config["clusters"][0]["cluster"].update({name.replace("_", "-"): value for name, value in cluster.items()})
    path.write_text(json.dumps(config))
    return path


def plugin(lab, status, version="v1", before="", **fields):
    """A user whose plugin prints `status`, and appends what it was told to the file `runs`."""
    api_version = f"client.authentication.k8s.io/{version}"
    script = lab.folder / unique("plugin")
    script.write_text(f'#!/bin/sh\n{before}\nprintf "%s\\n" "$KUBERNETES_EXEC_INFO" >>"$RUNS"\nprintf %s "$1"\n')
    script.chmod(0o700)
    credential = json.dumps({"apiVersion": api_version, "kind": "ExecCredential", "status": status})
    return {"exec": {"apiVersion": api_version, "command": f"./{script.name}", "args": [credential],
                     "env": [{"name": "RUNS", "value": str(lab.folder / "runs")}], "interactiveMode": "Never",
                     **fields}}


def runs(lab):
    return [json.loads(line) for line in (lab.folder / "runs").read_text().splitlines()]


def account_token(lab):
    """A new ServiceAccount that may do anything, and a token for it."""
    account = lab.create(manifest("v1", "ServiceAccount", None, lab.home))
    name = account["metadata"]["name"]
    lab.create(*cluster_role(f"system:serviceaccount:{lab.home}:{name}", EVERYTHING))
    return account, lab.token(name)


def test_a_token_file_and_a_context_are_found_through_the_environment(lab):
    (lab.folder / "token").write_text(TOKEN + "\n")
    overlay = lab.folder / "overlay"
    overlay.write_text(json.dumps({"users": [{"name": "file", "user": {"tokenFile": "token"}}],
                                   "contexts": [{"name": "chosen", "context": {"cluster": "lab", "user": "file",
                                                                               "namespace": lab.home}}]}))
    files = f"{overlay}:{kubeconfig(lab, {'token': 'wrong'})}"
    lab.allot(kubeconfig=None, namespace=None, context="chosen", env={"KUBECONFIG": files})
    wait_for("the Lease", lambda: lab.api.list("coordination.k8s.io/v1", "Lease", lab.home))


def test_client_certificates_from_files_from_data_and_from_a_plugin(lab):
    authority = Authority(lab.folder)
    port = lab.second_api_server(f"--client-ca-file={authority.cert}").port
    cert, key = authority.issue("clientAuth", "/CN=allot/O=system:masters")
    for user in [{"client-certificate": cert.name, "client-key": key.name},
                 {"client-certificate-data": encoded(cert), "client-key-data": encoded(key)},
                 plugin(lab, {"clientCertificateData": cert.read_text(), "clientKeyData": key.read_text()})]:
        lab.allot(kubeconfig=kubeconfig(lab, user, port)).stop()


def test_a_plugin_runs_once_for_all_connections_and_is_told_the_cluster(lab):
    lab.allot(kubeconfig=kubeconfig(lab, plugin(lab, {"token": TOKEN}, "v1beta1", provideClusterInfo=True)))
    assert runs(lab) == [{"kind": "ExecCredential", "apiVersion": "client.authentication.k8s.io/v1beta1", "spec": {
        "interactive": False, "cluster": {"server": f"https://127.0.0.1:{lab.api.port}",
                                          "certificate-authority-data": encoded(lab.certificate.cert)}}}]


def test_a_plugin_runs_again_when_its_token_expires(lab):
    lab.allot(kubeconfig=kubeconfig(lab, plugin(lab, {"token": TOKEN, "expirationTimestamp": "2020-01-01T00:00:00Z"})))
    assert len(runs(lab)) > 1


def test_other_ways_to_trust_the_server(lab):
    for cluster in [{"certificate_authority": None, "certificate_authority_data": encoded(lab.certificate.cert)},
                    {"certificate_authority": None, "insecure_skip_tls_verify": True},
                    {"tls_server_name": "localhost"}]:
        lab.allot(kubeconfig=kubeconfig(lab, **cluster)).stop()


def test_plain_http_under_a_path_prefix_through_kubectl_proxy(lab):
    port = free_port()
    proxy = spawn([tool("kubectl"), f"--kubeconfig={lab.plane.kubeconfig}", "proxy", f"--port={port}",
                   "--api-prefix=/clusters/a/"], lab.folder / "proxy.log")
    lab.callback(proxy.wait)
    lab.callback(proxy.kill)
    lab.allot(kubeconfig=kubeconfig(lab, server=f"http://127.0.0.1:{port}/clusters/a/")).stop()


def test_what_is_wrong_is_logged_and_allot_stays_unready(lab):
    for config, cause in [
        (kubeconfig(lab, {"token": "wrong"}), "401: Unauthorized"),
        (kubeconfig(lab, {"token": TOKEN, "as": "nobody"}), r'403: .*User \\?"nobody'),
        (kubeconfig(lab, tls_server_name="other.example.com"), "hostname mismatch"),
        (kubeconfig(lab, certificate_authority=str(Authority(lab.folder).cert)), "certificate verify failed"),
        (kubeconfig(lab, plugin(lab, {}, before="exit 7")), "credential plugin .*: exit code 7"),
    ]:
        allot = lab.allot(wait=False, kubeconfig=config)
        allot.wait_log(cause)
        assert not allot.ready()
        allot.stop()


def test_a_plugin_that_hangs_does_not_hold_up_a_shutdown(lab):
    user = plugin(lab, {}, before='touch "$RUNS"; exec sleep 600')
    allot = lab.allot(wait=False, kubeconfig=kubeconfig(lab, user))
    wait_for("the plugin to start", (lab.folder / "runs").exists)
    wait_for("allot to listen", lambda: allot.call("GET", "/healthz").ok)
    allot.stop()


def test_in_a_pod_the_service_account_is_used(lab):
    if subprocess.run(["unshare", "--map-root-user", "--mount", "true"], capture_output=True).returncode:
        pytest.skip("needs a mount namespace")
    mounted = lab.folder / "run/secrets/kubernetes.io/serviceaccount"
    mounted.mkdir(parents=True)
    (mounted / "token").write_text(account_token(lab)[1])
    (mounted / "namespace").write_text(lab.home)
    (mounted / "ca.crt").write_bytes(lab.certificate.cert.read_bytes())
    client = Https(free_port())
    process = spawn(["unshare", "--map-root-user", "--mount", "sh", "-c", 'mount --bind "$0" /var/run && exec "$@"',
                     lab.folder / "run", allot_binary(), "serve", f"--listen=127.0.0.1:{client.port}"],
                    lab.folder / "pod.log",
                    {"HOME": str(lab.folder), "KUBECONFIG": "", "KUBERNETES_SERVICE_HOST": "127.0.0.1",
                     "KUBERNETES_SERVICE_PORT": str(lab.api.port)})
    lab.callback(process.wait)
    lab.callback(process.kill)
    wait_for("allot to be ready", lambda: client.call("GET", "/readyz").ok)
    assert lab.api.get(manifest("v1", "Secret", "allot-tls", lab.home))


def test_a_token_is_rotated_under_load_with_no_failed_call(lab):
    namespace = lab.namespace()
    lab.create(resource_quota(namespace, {"pods": 10000}))
    (old_account, old_token), (_, new_token) = account_token(lab), account_token(lab)
    token_file = lab.folder / "token"
    token_file.write_text(old_token)
    proxy = lab.proxy(user={"tokenFile": str(token_file)})
    allot = lab.allot(kubeconfig=proxy.kubeconfig, resource_quota="enforce", lease_duration="5s")
    lab.register(allot)

    with Load(lambda _: lab.api.create(pod(namespace)), clients=2, pause=0.1) as load:
        token_file.write_text(new_token)
        lab.api.delete(old_account).must()
        # The API server remembers a good token for ten seconds.
        wait_for("the old token to be refused", lambda: any(code == 401 for _, code in proxy.answers))
        proxy.cut()
        load.wait_more(20)
    assert codes(load.replies).keys() == {201}
    assert allot.owns_ledger()
    assert not re.search("Unauthorized", allot.log)
