"""Concurrent clients."""

import http.client
import itertools
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from .client import Reply
from .programs import wait_for


def attempt(write, *arguments):
    """The write's Reply, with code 0 if the API server could not be reached."""
    try:
        return write(*arguments)
    except (OSError, http.client.HTTPException) as error:
        return Reply(0, repr(error), http.client.HTTPMessage())


def burst(write, items, clients=32):
    """Calls `write(item)`, such as api.create, for every item from `clients` threads. Returns the replies in order."""
    with ThreadPoolExecutor(clients) as pool:
        return list(pool.map(lambda item: attempt(write, item), items))


def codes(replies):
    return Counter(reply.code for reply in replies)


class Load:
    """Within a `with`, `clients` threads keep calling `write(n)` for n = 0, 1, 2..., and collect `replies`."""

    LONGEST_RUN = 300

    def __init__(self, write, clients=4, pause=0.05):
        self.replies, self._write, self._pause = [], write, pause
        self._numbers, self._done = itertools.count(), threading.Event()
        self._pool, self._clients = ThreadPoolExecutor(clients), clients

    def _client(self):
        deadline = time.monotonic() + self.LONGEST_RUN
        while not self._done.wait(self._pause) and time.monotonic() < deadline:
            self.replies.append(attempt(self._write, next(self._numbers)))

    def wait_more(self, count, code=None):
        """Waits for `count` more replies, or for that many more with this code."""
        start = len(self.replies)
        wait_for(f"{count} more replies" + (f" with code {code}" if code else ""),
                 lambda: sum(code in (None, reply.code) for reply in self.replies[start:]) >= count)

    def __enter__(self):
        self._running = [self._pool.submit(self._client) for _ in range(self._clients)]
        return self

    def __exit__(self, *_):
        self._done.set()
        self._pool.shutdown()
        for client in self._running:
            client.result()
