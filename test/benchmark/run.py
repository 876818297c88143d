"""The settings of one run, and its rounds."""

import contextlib
import random
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from .population import NAMESPACES, PODS

T = TypeVar("T")


class Run(contextlib.ExitStack):
    """What is entered on it lasts until the run ends."""

    def __init__(self, folder: Path, rounds: int, seconds: int, pods: int, scale: float, against: str | None) -> None:
        super().__init__()
        self.folder, self.rounds, self.seconds, self.pods = folder, rounds, seconds, pods
        self.scale, self.against = scale, against
        self.namespaces, self.cached_pods = round(NAMESPACES * scale), round(PODS * scale)  # Of the large cluster.
        self.short_seconds = max(2, seconds // 2)  # One second can pass in handshakes.

    def interleave(self, **contenders: Callable[[], T]) -> dict[str, list[T]]:
        """Each round runs every contender once, in a new order, so that a drifting machine favours none."""
        results: dict[str, list[T]] = {name: [] for name in contenders}
        order = random.Random(0)
        for _ in range(self.rounds):
            for name in order.sample(list(contenders), len(contenders)):
                results[name].append(contenders[name]())
        return results


def each(results: Sequence[object], field: str) -> list[float]:
    return [getattr(result, field) for result in results]
