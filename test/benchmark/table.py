"""Figures as a Markdown table."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from .run import each

HEADER = "| Measure | Result | Made of | Must reach | Aim |\n|---|---|---|---|---|"


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.1f}" if abs(value) >= 10 else f"{value:.2f}"


@dataclass(frozen=True)
class Row:
    measure: str
    values: list[float]
    made_of: str = ""
    must: float | None = None
    aim: float | None = None
    higher_is_better: bool = False

    def _target(self, target: float | None) -> str:
        if target is None:
            return ""
        met = median(self.values) >= target if self.higher_is_better else median(self.values) <= target
        return f"{target:g}, {'met' if met else '**missed**'}"

    def markdown(self) -> str:
        result = f"{number(median(self.values))} [{number(min(self.values))}-{number(max(self.values))}]"
        return f"| {self.measure} | {result} | {self.made_of} | {self._target(self.must)} | {self._target(self.aim)} |"


UNITS = {"cpu_us": "µs", "cpu_ms": "ms", "p50_ms": "ms", "p99_ms": "ms", "per_second": "a second", "seconds": "s",
         "peak_mib": "MiB"}


def ratio(measure: str, field: str, ours: Sequence[object], yardstick: Sequence[object], must: float | None = None,
          aim: float | None = None) -> Row:
    """Of one field of two contenders' results, paired within each round."""
    top, bottom = each(ours, field), each(yardstick, field)
    return Row(measure, [a / b for a, b in zip(top, bottom)],
               f"{number(median(top))} ÷ {number(median(bottom))} {UNITS[field]}", must, aim, field == "per_second")


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else os.uname().machine}."
