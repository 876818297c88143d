"""What may stand between a person and the API server: proxies, and a front that answers some requests itself."""

import asyncio
import base64
import contextlib
import http.client
import re
import socket
import ssl
import threading
from collections import namedtuple
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from .client import UNVERIFIED
from .network import Relay, server_context
from .programs import free_port

Request = namedtuple("Request", "path headers certificate")


class HttpProxy(Relay):
    """Answers CONNECT with a tunnel to one loopback port, whatever host is asked for. `asked` lists those."""

    def __init__(self, target, login=None, certificate=None):
        self.target, self.login, self.asked, self.heads = target, login, [], []
        super().__init__(tls=certificate and server_context(certificate))

    async def _serve(self, reader, writer):
        head = (await reader.readuntil(b"\r\n\r\n")).decode()
        self.heads.append(head)
        self.asked.append(re.match(r"CONNECT (\S+) HTTP/1\.1", head)[1])
        if self.login and f"Proxy-Authorization: Basic {base64.b64encode(self.login.encode()).decode()}" not in head:
            return writer.write(b"HTTP/1.1 407 Proxy Authentication Required\r\nContent-Length: 0\r\n\r\n")
        writer.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
        await self._splice((reader, writer), await asyncio.open_connection("127.0.0.1", self.target))


class SocksProxy(Relay):
    """The same by SOCKS5."""

    def __init__(self, target, login=None):
        self.target, self.login, self.asked = target, login, []
        super().__init__()

    async def _serve(self, reader, writer):
        async def counted():
            return await reader.readexactly((await reader.readexactly(1))[0])

        await reader.readexactly(1)
        method = 2 if self.login else 0
        if method not in await counted():
            return writer.write(b"\x05\xff")
        writer.write(bytes([5, method]))
        if self.login:
            await reader.readexactly(1)
            if await counted() + b":" + await counted() != self.login.encode():
                return writer.write(b"\x01\x01")
            writer.write(b"\x01\x00")
        is_name = (await reader.readexactly(4))[3] == 3
        host = (await counted()).decode() if is_name else socket.inet_ntoa(await reader.readexactly(4))
        self.asked.append(f"{host}:{int.from_bytes(await reader.readexactly(2), 'big')}")
        writer.write(b"\x05\x00\x00\x01" + bytes(6))
        await self._splice((reader, writer), await asyncio.open_connection("127.0.0.1", self.target))


class Front:
    """An HTTPS server for GETs that are no watches. `requests` lists them, with `path`, `headers` and `certificate`.

    `answer(request)` returns (code, headers, body), or None to pass the request on to `api` as its administrator.
    """

    def __init__(self, api, certificate, answer=lambda request: None, client_authority=None):
        self.port, self.requests = free_port(), []
        front = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

            def do_GET(self):
                request = Request(self.path, self.headers, self.connection.getpeercert())
                front.requests.append(request)
                code, headers, body = answer(request) or pass_on(api, request)
                self.send_response(code)
                for name, value in {**headers, "Content-Length": len(body)}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

            def handle(self):
                with contextlib.suppress(OSError):
                    super().handle()

            def log_message(self, *_):
                pass

        context = server_context(certificate)
        if client_authority:
            context.load_verify_locations(client_authority.cert)
            context.verify_mode = ssl.CERT_OPTIONAL
        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()


def pass_on(api, request):
    """The API server's own answer, which is never packed."""
    with contextlib.closing(http.client.HTTPSConnection(api.host, api.port, context=UNVERIFIED)) as connection:
        connection.request("GET", request.path, headers={**api.headers, "Accept": request.headers["Accept"]})
        response = connection.getresponse()
        return response.status, {"Content-Type": response.headers["Content-Type"]}, response.read()
