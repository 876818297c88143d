"""The HTTPS server as its clients meet it: protocol, limits, certificate files and client certificates."""

import contextlib
import http.client
import json
import os
import re
import resource
import socket
import ssl
import subprocess
import time
from pathlib import Path

import pytest

from harness.authority import Authority
from harness.client import UNVERIFIED
from harness.objects import creation_review, pod, resource_quota
from harness.programs import ROOT, allot_binary, wait_for

EXAMPLE = ROOT / "deploy" / "example"
MIB = 1 << 20


@pytest.fixture
def allot(serve):
    return serve(state=EXAMPLE, shutdown_delay="0s")


@pytest.fixture
def connect():
    with contextlib.ExitStack() as stack:
        def opened(allot, context=UNVERIFIED):
            plain = stack.enter_context(socket.create_connection((allot.host, allot.port), 30))
            return stack.enter_context(context.wrap_socket(plain, server_hostname=allot.host)) if context else plain

        yield opened


def review(namespace="elsewhere", size=0):
    return json.dumps(creation_review(pod(namespace))).encode().ljust(size)


def head(length, *headers):
    return "\r\n".join(["POST /validate?timeout=3s HTTP/1.1", f"Content-Length: {length}", *headers, "", ""]).encode()


def answer(connection):
    response = http.client.HTTPResponse(connection)
    response.begin()
    return response.status, response.read().decode()


def post(connection, body):
    connection.sendall(head(len(body)) + body)
    return answer(connection)


def until_closed(connection):
    return b"".join(iter(lambda: connection.recv(1 << 16), b"")).decode()


def served_certificate(allot):
    return ssl.get_server_certificate((allot.host, allot.port))


def test_tls_1_2_and_1_3_are_served_and_nothing_older(allot, connect):
    def handshake(version):
        return subprocess.run(["openssl", "s_client", "-brief", "-connect", f"{allot.host}:{allot.port}", version,
                               "-cipher", "ALL:@SECLEVEL=0"], input="", capture_output=True, text=True).stderr

    assert "TLS_AES_128_GCM_SHA256" in handshake("-tls1_3")
    assert "ECDHE-ECDSA-AES128-GCM-SHA256" in handshake("-tls1_2")
    assert "alert protocol version" in handshake("-tls1_1")
    plain = connect(allot, None)
    plain.sendall(b"GET /healthz HTTP/1.1\r\n\r\n")
    assert "use https://" in until_closed(plain)


def test_curl_trusts_the_self_signed_certificate_and_its_file_is_removed(serve, tmp_path):
    allot = serve(state=EXAMPLE, shutdown_delay="0s", env={"TMPDIR": str(tmp_path)})
    (certificate,) = tmp_path.glob("allot-*.crt")
    assert str(certificate) in allot.log
    # curl sends Expect: 100-continue for a body this large.
    curl = subprocess.run(["curl", "-sSv", "--noproxy", "*", "--cacert", certificate, "--data-binary", "@-",
                           f"https://localhost:{allot.port}/validate"], input=review(size=2 * MIB), capture_output=True)
    assert b"100 Continue" in curl.stderr
    assert json.loads(curl.stdout)["response"]["allowed"]
    allot.stop()
    assert not certificate.exists()


def test_pipelined_and_chunked_requests_are_answered_in_order(allot, connect):
    first, second = review(), review()
    connection = connect(allot)
    connection.sendall(head(len(first)) + first + b"HEAD /healthz HTTP/1.1\r\n\r\n"
                       b"POST /validate HTTP/1.1\r\nTransfer-Encoding: chunked\r\nConnection: close\r\n\r\n"
                       b"5\r\n%s\r\n%x\r\n%s\r\n0\r\n\r\n" % (second[:5], len(second) - 5, second[5:]))
    answers = until_closed(connection)
    assert answers.count("HTTP/1.1 ") == 3
    assert re.findall(r'"uid":"(.+?)"', answers) == [json.loads(body)["request"]["uid"] for body in (first, second)]


def test_what_passes_a_limit_is_refused_with_its_cause(allot, connect):
    assert post(connect(allot), review(size=32 * MIB))[0] == 200
    # This client sends everything before it reads, so it sees the answer only if the server keeps listening.
    assert post(connect(allot), review(size=32 * MIB + 1)) == (413, "the body is larger than the limit of 32 MiB\n")

    for request, expected in [
        (b"POST /validate HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n3000000\r\n" + bytes(33 * MIB), 413),
        (head(2 ** 63, "Expect: 100-continue"), 413),
        (head(0, "Padding: " + "x" * 17000), 431),
        (b"\x00nonsense\r\n\r\n", 400),
    ]:
        connection = connect(allot)
        connection.sendall(request)
        assert answer(connection)[0] == expected


def test_large_bodies_in_flight_are_capped_and_never_starve_usual_ones(allot, connect):
    for _ in range(20):
        connect(allot).sendall(head(32 * MIB) + b"{")
    stalled = [connect(allot) for _ in range(2)]
    for connection in stalled:
        connection.sendall(head(32 * MIB) + bytes(32 * MIB - 1))

    refused = connect(allot)
    refused.sendall(head(32 * MIB) + bytes(32 * MIB))
    assert re.match(r"HTTP/1.1 503 .*Retry-After: 1\r\n.*too many large bodies", until_closed(refused), re.DOTALL)
    # An HTTP error would let the write through an entry that fails open.
    refused = connect(allot)
    refused.sendall(head(32 * MIB) + review(size=32 * MIB))
    assert re.match(r'HTTP/1.1 200 .*"allowed":false.*"code":429', until_closed(refused), re.DOTALL)
    assert post(connect(allot), review())[0] == 200
    assert post(connect(allot), review(size=MIB))[0] == 200

    for connection in stalled:
        connection.close()
    wait_for("the budget to return", lambda: post(connect(allot), review(size=32 * MIB))[0] == 200)


def test_slow_clients_are_dropped_and_idle_ones_are_kept(allot, connect):
    idle, silent, slow = connect(allot), connect(allot, None), connect(allot)
    slow.sendall(b"POST /validate HTTP/1.1\r\n")
    for _ in range(8):
        time.sleep(1)
        slow.sendall(b"Trickle: 1\r\n")
    assert answer(slow) == (408, "the request took longer than 10 s to arrive\n")
    assert until_closed(silent) == ""
    assert post(idle, review())[0] == 200


def test_too_many_connections_displace_silent_ones_and_not_those_in_use(allot, connect):
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    in_use = connect(allot)
    assert post(in_use, review())[0] == 200
    for _ in range(1100):
        connect(allot, None)
    assert post(connect(allot), review())[0] == 200
    assert post(in_use, review())[0] == 200
    assert len(os.listdir(f"/proc/{allot.process.pid}/fd")) < 1080
    assert len(allot.log_lines("more than 1024 connections")) == 1


def test_running_out_of_descriptors_is_logged_once_and_passes(allot, connect):
    def cpu_ticks():
        return sum(map(int, Path(f"/proc/{allot.process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]))

    in_use = connect(allot)
    assert post(in_use, review())[0] == 200
    room = len(os.listdir(f"/proc/{allot.process.pid}/fd")) + 5
    resource.prlimit(allot.process.pid, resource.RLIMIT_NOFILE, (room, room))
    crowd = [connect(allot, None) for _ in range(20)]
    allot.wait_log("cannot accept connections.*Too many open files")

    before = cpu_ticks()
    time.sleep(1)
    assert cpu_ticks() - before < 10, "it spins"
    assert post(in_use, review())[0] == 200

    for connection in crowd:
        connection.close()
    assert post(connect(allot), review())[0] == 200
    assert len(allot.log_lines("Too many open files")) == 1


class MountedSecret:
    """A folder that changes as a kubelet changes one: by swapping the link `..data`."""

    def __init__(self, folder, pair):
        self.folder, self.versions = folder, 0
        folder.mkdir()
        for name in ["tls.crt", "tls.key"]:
            (folder / name).symlink_to(f"..data/{name}")
        self.flags = {"tls_cert_file": folder / "tls.crt", "tls_private_key_file": folder / "tls.key"}
        self.swap(*pair)

    def swap(self, cert, key):
        self.versions += 1
        version = self.folder / f"..{self.versions}"
        version.mkdir()
        (version / "tls.crt").write_bytes(cert.read_bytes())
        (version / "tls.key").write_bytes(key.read_bytes())
        (self.folder / "..next").symlink_to(version.name)
        (self.folder / "..next").rename(self.folder / "..data")


def test_new_files_are_served_without_a_restart_unless_they_are_bad(serve, connect, tmp_path):
    authority = Authority(tmp_path)
    first, second = authority.issue(), authority.issue()
    mount = MountedSecret(tmp_path / "mount", first)
    allot = serve(state=EXAMPLE, shutdown_delay="0s", **mount.flags)
    earlier = connect(allot)

    mount.swap(second.cert, first.key)
    allot.wait_log("still serving the old certificate.*key does not belong")
    assert served_certificate(allot) == first.cert.read_text()

    mount.swap(*second)
    wait_for("the new certificate", lambda: served_certificate(allot) == second.cert.read_text())
    assert post(earlier, review())[0] == 200
    assert len(allot.log_lines("still serving")) == 1


def test_the_expiry_metric_follows_a_certificate_that_never_ends(serve, tmp_path):
    cert, key = Authority(tmp_path).issue(days=2_900_000)
    allot = serve(state=EXAMPLE, tls_cert_file=cert, tls_private_key_file=key)
    assert allot.metric("allot_certificate_expiry_timestamp_seconds") == pytest.approx(time.time() + 2_900_000 * 86400)


def test_bad_files_at_the_start_are_named(tmp_path):
    authority = Authority(tmp_path)
    cert, key = authority.issue()
    for flags, cause in [
        (["--tls-cert-file", cert, "--tls-private-key-file", authority.key], "key does not belong"),
        (["--tls-cert-file", tmp_path / "absent", "--tls-private-key-file", key], "absent: No such file"),
        (["--client-ca-file", key], f"{key}: no PEM certificate"),
    ]:
        result = subprocess.run([allot_binary(), "serve", "--state", EXAMPLE, "--listen=127.0.0.1:0", *flags],
                                capture_output=True, text=True, timeout=30)
        assert (result.returncode, cause in result.stderr) == (2, True), result.stderr


def test_with_a_client_ca_only_its_clients_and_replicas_are_judged(lab, connect):
    serving, clients = Authority(lab.folder), Authority(lab.folder)
    namespace = lab.namespace()
    lab.create(resource_quota(namespace, {"pods": 100}))
    shared = serving.issue()
    mounts = [MountedSecret(lab.folder / name, shared) for name in ["owner", "follower"]]

    def start(mount):
        return lab.allot(client_ca_file=clients.cert, resource_quota="enforce", **mount.flags)

    def call(allot, pair):
        context = ssl.create_default_context(cafile=serving.cert)
        if pair:
            context.load_cert_chain(*pair)
        return post(connect(allot, context), review(namespace))

    owner = start(mounts[0])
    wait_for("the ledger's owner", owner.owns_ledger)
    follower = start(mounts[1])
    for stranger in [None, Authority(lab.folder).issue("clientAuth"), clients.issue("serverAuth"),
                     serving.issue("clientAuth", names="DNS:other.test.svc,IP:127.0.0.1")]:
        status, text = call(owner, stranger)
        assert status in (401, 403) and "certificate" in text

    # With no ca.crt, the owner can trust the follower only by the certificate that they both had.
    renewed = serving.issue()
    mounts[1].swap(*renewed)
    wait_for("the new certificate", lambda: served_certificate(follower) == renewed.cert.read_text())
    status, text = call(follower, clients.issue("clientAuth"))
    assert status == 200 and json.loads(text)["response"]["allowed"], text
    assert owner.metric("allot_open_reservations") == 1


def test_a_damaged_ca_file_beside_the_certificate_is_logged(serve, tmp_path):
    mount = MountedSecret(tmp_path / "mount", Authority(tmp_path).issue())
    (mount.folder / "ca.crt").write_text("-----BEGIN CERTIFICATE-----\ncut short")

    allot = serve(state=EXAMPLE, shutdown_delay="0s", **mount.flags)

    assert len(allot.wait_log("error .*may not be trusted: .*ca.crt")) == 1
