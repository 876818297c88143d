"""The floor: one nginx process that reads a review over TLS and allows it."""

import contextlib
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.programs import free_port, spawn, wait_for

ANSWER = '{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":{"uid":"%s","allowed":true}}'
CONSTANT = f"return 200 '{ANSWER % '00000000-0000-0000-0000-000000000000'}';"
# An API server accepts only an answer that has its request's uid.
ECHO = f"echo_read_request_body; echo '{ANSWER % '$uid'}';"

# `return` does not keep the body, but nginx must still read and decrypt all of it to reach the next request.
# The header buffer holds a whole review, so that takes one read. The cipher is the one that Go clients prefer.
CONFIGURATION = """
load_module /usr/lib/nginx/modules/ngx_http_echo_module.so;
daemon off; master_process off; pid nginx.pid; error_log stderr;
events { worker_connections 1000; }
http {
  access_log off; server_tokens off; default_type application/json;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  client_header_buffer_size 16k; client_body_buffer_size 64k; keepalive_requests 1000000000;
  map $request_body $uid { '~"uid":"([^"]+)"' $1; }
  server {
    listen 127.0.0.1:%d ssl;
    ssl_certificate %s; ssl_certificate_key %s;
    ssl_protocols TLSv1.3; ssl_conf_command Ciphersuites TLS_AES_128_GCM_SHA256; ssl_session_tickets off;
    location / { %s }
  }
}
"""


@dataclass(frozen=True)
class Nginx:
    port: int
    pid: int


@contextlib.contextmanager
def nginx(certificate: Any, location: str = CONSTANT) -> Iterator[Nginx]:
    with tempfile.TemporaryDirectory(prefix="allot-nginx-") as name:
        folder, port = Path(name), free_port()
        (folder / "nginx.conf").write_text(CONFIGURATION % (port, certificate.cert, certificate.key, location))
        process = spawn(["/usr/sbin/nginx", "-p", folder, "-c", "nginx.conf"], folder / "log")
        try:
            wait_for("nginx to listen", lambda: (folder / "nginx.pid").exists() or process.poll() is not None)
            if process.poll() is not None:
                raise RuntimeError((folder / "log").read_text())
            yield Nginx(port, process.pid)
        finally:
            process.kill()
            process.wait()
