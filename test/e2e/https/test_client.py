"""The API client reaches what kubectl reaches: through proxies, logins, redirects, Retry-After and gzip."""

import gzip
import json
import os
import pty
import select
import subprocess
import time
import zlib

import pytest

from harness.authority import Authority
from harness.control_plane import TOKEN
from harness.detours import Front, HttpProxy, SocksProxy, pass_on
from harness.objects import pod, resource_quota
from harness.programs import allot_binary, wait_for
from test_credentials import kubeconfig, plugin, runs

# No proxy of the environment is used for a loopback address. This is taken for a name, and still means 127.0.0.1.
ELSEWHERE = "127.1"


@pytest.fixture
def lab(lab):
    """Its `home` has room for five pods, and holds two."""
    lab.create(pod(lab.home), pod(lab.home), resource_quota(lab.home, {"pods": 5}))
    return lab


def command(lab, config, *words):
    return [allot_binary(), *(words or ["status"]), f"--kubeconfig={config}", "-n", lab.home, "-o", "json"]


def run(lab, config, *words, stdin="", **environment):
    clean = {name: value for name, value in os.environ.items() if not name.upper().endswith("_PROXY")}
    return subprocess.run(command(lab, config, *words), input=stdin, capture_output=True, text=True, timeout=120,
                          env={**clean, **environment})


def assert_shows_the_pods(report):
    (quota,) = [one for one in json.loads(report)["quotas"] if one["kind"] == "ResourceQuota"]
    assert quota["used"] == {"pods": "2"}


def assert_reaches(lab, config, **environment):
    result = run(lab, config, **environment)
    assert result.returncode == 0, result.stderr
    assert_shows_the_pods(result.stdout)


def failure(lab, config, **environment):
    result = run(lab, config, **environment)
    assert (result.returncode, result.stdout) == (2, ""), result.stderr
    return result.stderr


def far_away(lab, port=1, **cluster):
    """By default nothing listens where it says that the server is."""
    return kubeconfig(lab, server=f"https://{ELSEWHERE}:{port}", tls_server_name="localhost", **cluster)


def front(lab, answer=lambda request: None, **options):
    return lab.closing(Front(lab.api, lab.certificate, answer, **options))


def is_pod_list(request):
    return "/pods?" in request.path


def proxy_of(lab, scheme, login=None):
    if scheme == "socks5":
        return lab.closing(SocksProxy(lab.api.port, login))
    return lab.closing(HttpProxy(lab.api.port, login, lab.certificate if scheme == "https" else None))


@pytest.mark.parametrize("scheme", ["http", "https", "socks5"])
def test_proxy_url_is_used_with_and_without_a_login(lab, scheme):
    proxy = proxy_of(lab, scheme)
    assert_reaches(lab, far_away(lab, proxy_url=f"{scheme}://127.0.0.1:{proxy.port}"), NO_PROXY="*")
    assert set(proxy.asked) == {f"{ELSEWHERE}:1"}

    proxy = proxy_of(lab, scheme, "ann:p@ss")
    assert_reaches(lab, kubeconfig(lab, port=1, proxy_url=f"{scheme}://ann:p%40ss@127.0.0.1:{proxy.port}"))
    assert set(proxy.asked) == {"127.0.0.1:1"}

    message = failure(lab, far_away(lab, proxy_url=f"{scheme}://ann:secret@127.0.0.1:{proxy.port}"))
    assert ("refused our login" if scheme == "socks5" else "HTTP 407") in message
    assert "secret" not in message


def test_a_proxy_sees_no_token_and_cannot_pass_for_the_server(lab):
    proxy = lab.closing(HttpProxy(lab.closing(Front(lab.api, Authority(lab.folder))).port))
    assert "certificate verify failed" in failure(lab, far_away(lab, proxy_url=f"http://127.0.0.1:{proxy.port}"))
    assert proxy.heads and TOKEN not in "".join(proxy.heads)


def test_serve_lists_watches_and_leads_through_a_proxy(lab):
    proxy = proxy_of(lab, "http")
    allot = lab.allot(kubeconfig=far_away(lab), env={"HTTPS_PROXY": f"127.0.0.1:{proxy.port}", "NO_PROXY": "x"})
    wait_for("the Lease", allot.owns_ledger)
    lab.create(pod(lab.home))
    wait_for("the watch", lambda: allot.metric("allot_quota_used", namespace=lab.home) == 3)


def test_https_proxy_is_used_unless_no_proxy_names_the_server(lab):
    proxy = proxy_of(lab, "http")
    url = f"http://127.0.0.1:{proxy.port}"
    assert_reaches(lab, far_away(lab), HTTPS_PROXY=url, NO_PROXY=f"other.test,{ELSEWHERE}:2")
    assert_reaches(lab, far_away(lab), https_proxy=url)

    proxy.asked.clear()
    assert_reaches(lab, far_away(lab, lab.api.port), HTTPS_PROXY=url, NO_PROXY=f"other.test, {ELSEWHERE}")
    assert_reaches(lab, far_away(lab, lab.api.port), HTTP_PROXY=url)
    assert_reaches(lab, kubeconfig(lab), HTTPS_PROXY=url)
    assert proxy.asked == []


def test_a_proxy_that_is_down_or_misspelt_is_named(lab):
    assert "proxy 127.0.0.1:2: Connection refused" in failure(lab, far_away(lab), HTTPS_PROXY="127.0.0.1:2")
    assert "HTTPS_PROXY is not a proxy's URL" in failure(lab, far_away(lab), HTTPS_PROXY="ftp://127.0.0.1:2")


def test_an_oidc_providers_id_token_is_sent(lab):
    def oidc(**config):
        return kubeconfig(lab, {"auth-provider": {"name": "oidc", "config": {"client-id": "kubectl", **config}}})

    assert_reaches(lab, oidc(**{"id-token": TOKEN}))
    assert "401" in failure(lab, oidc(**{"id-token": "expired"}))
    assert "has no id-token: run kubectl once" in failure(lab, oidc())


def test_a_user_name_and_password_are_sent(lab):
    server = front(lab)
    assert_reaches(lab, kubeconfig(lab, {"username": "ann", "password": "pw"}, server.port))
    assert {request.headers["Authorization"] for request in server.requests} == {"Basic YW5uOnB3"}


def test_a_plugin_may_print_yaml(lab):
    user = plugin(lab, {})
    user["exec"]["args"] = [f"apiVersion: {user['exec']['apiVersion']}\nkind: ExecCredential\nstatus:\n"
                            f"  token: {TOKEN}\n  expirationTimestamp: 2099-01-01T00:00:00Z\n"]
    assert_reaches(lab, kubeconfig(lab, user))
    assert len(runs(lab)) == 1


def test_a_plugin_may_ask_at_the_terminal_and_wait_for_longer_than_a_call_may_take(lab):
    user = plugin(lab, {"token": TOKEN}, before='printf "Code: " >&2; read code; [ "$code" = 42 ] || exit 1',
                  interactiveMode="Always")
    screen, terminal = pty.openpty()
    lab.callback(os.close, screen)
    lab.callback(os.close, terminal)
    process = subprocess.Popen(command(lab, kubeconfig(lab, user), "status", "--request-timeout=4s"), text=True,
                               stdin=terminal, stderr=terminal, stdout=subprocess.PIPE)
    lab.callback(process.kill)

    wait_for("the question", lambda: select.select([screen], [], [], 0)[0])
    time.sleep(4.5)
    assert os.read(screen, 4096) == b"Code: ", "nothing may overwrite the question"
    os.write(screen, b"42\n")

    assert_shows_the_pods(process.communicate(timeout=60)[0])
    assert [run["spec"]["interactive"] for run in runs(lab)] == [True]


def test_in_serve_a_plugin_outlasts_the_calls_that_needed_it(lab):
    """It ends only when a call for the Lease has given up on it."""
    gate, starts = lab.folder / "gate", lab.folder / "starts"
    user = plugin(lab, {"token": TOKEN}, before=f'echo >>{starts}; until [ -e {gate} ]; do sleep 0.05; done')
    allot = lab.allot(wait=False, kubeconfig=kubeconfig(lab, user), lease_duration="2s")
    allot.wait_log("still waiting for credentials")
    gate.touch()
    wait_for("the Lease", allot.wait_ready().owns_ledger)
    assert starts.read_text() == "\n"


@pytest.mark.parametrize("code", [301, 302, 307, 308])
def test_a_redirect_within_the_server_keeps_the_credentials(lab, code):
    def answer(request):
        if request.path.startswith("/moved"):
            return pass_on(lab.api, request._replace(path=request.path.removeprefix("/moved")))
        return code, {"Location": "/moved" + request.path}, b"moved"

    server = front(lab, answer)
    assert_reaches(lab, kubeconfig(lab, port=server.port))
    assert {request.headers["Authorization"] for request in server.requests} == {f"Bearer {TOKEN}"}


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_another_server_gets_no_token_certificate_or_impersonation_after_a_redirect(lab, host):
    authority = Authority(lab.folder)
    cert, key = authority.issue("clientAuth")
    other = front(lab, client_authority=authority)
    ours = front(lab, lambda request: (307, {"Location": f"https://{host}:{other.port}{request.path}"}, b""),
                 client_authority=authority)
    user = {"token": TOKEN, "client-certificate": str(cert), "client-key": str(key), "as": "ann"}

    assert_reaches(lab, kubeconfig(lab, user, ours.port))

    def shown(request):
        return request.headers["Authorization"], request.headers["Impersonate-User"], bool(request.certificate)

    assert set(map(shown, ours.requests)) == {(f"Bearer {TOKEN}", "ann", True)}
    assert set(map(shown, other.requests)) == {(None, None, False)}


def test_a_redirect_that_leads_nowhere_is_refused(lab):
    for location, cause in [("/again", "stopped after 10 redirects"), ("ftp://127.0.0.1/", "cannot follow a redirect")]:
        server = front(lab, lambda request, to=location: (307, {"Location": to}, b""))
        assert cause in failure(lab, kubeconfig(lab, port=server.port))
        assert len(server.requests) <= 11


@pytest.mark.parametrize("code, words", [(429, ["status"]), (503, ["check", "-"])])
def test_retry_after_is_obeyed(lab, code, words):
    asked_at = []

    def answer(request):
        if is_pod_list(request):
            asked_at.append(time.monotonic())
            return (code, {"Retry-After": 1}, b"Too many requests") if len(asked_at) == 1 else None

    config = kubeconfig(lab, port=front(lab, answer).port)
    result = run(lab, config, *words, stdin="".join(json.dumps(pod(lab.home)) + "\n---\n" for _ in range(4)))

    assert len(asked_at) == 2 and asked_at[1] - asked_at[0] >= 1
    if words == ["status"]:
        assert_shows_the_pods(result.stdout)
    else:
        assert result.returncode == 1 and "exceeded quota" in result.stdout, result


def test_retries_end_after_ten_and_need_a_retry_after(lab):
    for headers, tries in [({"Retry-After": 0}, 11), ({}, 1)]:
        server = front(lab, lambda request, sent=headers: (503, sent, b"overloaded") if is_pod_list(request) else None)
        assert "HTTP 503: overloaded" in failure(lab, kubeconfig(lab, port=server.port))
        assert sum(map(is_pod_list, server.requests)) == tries


def test_lists_are_asked_for_and_read_in_gzip(lab):
    def answer(request):
        if request.headers["Accept-Encoding"] == "gzip":
            code, headers, body = pass_on(lab.api, request)
            # Padded, so that it is unpacked in many pieces.
            return code, {**headers, "Content-Encoding": "gzip"}, gzip.compress(b" " * 100_000 + body)

    server = front(lab, answer)
    assert_reaches(lab, kubeconfig(lab, port=server.port))
    assert {one.headers["Accept-Encoding"] for one in server.requests if "limit=" in one.path} == {"gzip"}


def test_gzip_that_is_broken_or_unpacks_to_a_gibibyte_is_refused(lab):
    packer = zlib.compressobj(wbits=31)
    head, block = (packer.compress(b" " * (1 << 20)) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    whole = gzip.compress(b'{"items":[]}')
    for body, cause in [(head + block * 1023, "the answer is larger than 32 MiB"), (b"{}" * 10, "not valid gzip"),
                        (whole[:-8] + bytes(8), "not valid gzip"), (whole[:-14], "not valid gzip")]:
        server = front(lab, lambda request, sent=body: (200, {"Content-Encoding": "gzip"}, sent))
        assert cause in failure(lab, kubeconfig(lab, port=server.port))


def test_a_server_that_does_not_answer_is_given_up_after_the_request_timeout(lab):
    proxy = lab.proxy()
    with proxy.hold_responses(""):
        result = run(lab, proxy.kubeconfig, "status", "--request-timeout=500ms")
    assert result.returncode == 2 and "timed out after" in result.stderr
