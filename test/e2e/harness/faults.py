"""Networks that do worse than delay: one that answers for the API server, and one between two replicas that breaks."""

import asyncio
import contextlib
import re

from .network import ApiProxy, Relay
from .objects import unique


class FaultyProxy(ApiProxy):
    """An ApiProxy that can also answer by itself, or lose an answer. Start allot with its `kubeconfig`."""

    def __init__(self, lab):
        self.faked, self.lost = [], []
        self._fakes, self._losses = [], []
        super().__init__(lab.api.port, lab.certificate)
        self.kubeconfig = lab.plane.write_kubeconfig(lab.folder / unique("kubeconfig"), self.port)
        lab.closing(self)

    def answering(self, pattern, status, body="", when=lambda: True):
        """Within this `with`, matching requests get this answer, and do not reach the API server. See `faked`."""
        head = f"HTTP/1.1 {status} Fake\r\nConnection: close\r\nContent-Length: {len(body)}\r\n\r\n"
        return self._holding(self._fakes, (pattern, when, (head + body).encode()))

    def lose_next_answer(self, pattern):
        """The next matching request is carried out, and its connection then closed. See `lost`."""
        self._losses.append(pattern)

    def count(self, pattern):
        """How many matching requests the API server has answered."""
        return sum(bool(re.search(pattern, request)) for request, _ in list(self.answers))

    async def _splice(self, client, server, on_request=None, on_response=None):
        request = ""

        async def fake(data):
            nonlocal request
            if line := re.match(rb"([A-Z]+ /\S*) HTTP/1\.1\r\n", data):
                request = line[1].decode()
                for pattern, when, answer in list(self._fakes):
                    if re.search(pattern, request) and when():
                        self.faked.append(request)
                        client[1].write(answer)
                        raise asyncio.CancelledError
            await on_request(data)

        async def lose(data):
            if data and self._losses and re.search(self._losses[0], request):
                self._losses.pop(0)
                self.lost.append(request)
                raise asyncio.CancelledError
            await on_response(data)

        await super()._splice(client, server, fake, lose)


class Link(Relay):
    """The way by which other replicas reach one. Start it with `advertise=link.address`, and set `target` to it."""

    def __init__(self):
        self.target, self._broken = None, False
        self.delay = 0  # In seconds, each way.
        super().__init__()
        self.address = f"{self.host}:{self.port}"

    @contextlib.contextmanager
    def broken(self):
        """Within this `with`, nothing gets through, and neither end is told."""
        self._broken = True
        try:
            yield
        finally:
            self._broken = False

    async def _serve(self, reader, writer):
        async def while_broken(_):
            while self._broken:
                await asyncio.sleep(0.02)
            await asyncio.sleep(self.delay)

        if self.target:
            server = await asyncio.open_connection(self.target.host, self.target.port)
            await self._splice((reader, writer), server, while_broken, while_broken)
