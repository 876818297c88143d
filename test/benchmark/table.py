"""Figures as a Markdown table."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from .run import each

HEADER = "| Measure | Result | Made of |\n|---|---|---|"


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.1f}" if abs(value) >= 10 else f"{value:.2f}"


@dataclass(frozen=True)
class Row:
    measure: str
    values: list[float]
    made_of: str = ""

    def markdown(self) -> str:
        result = number(median(self.values))
        if len(self.values) > 1:
            result += f" [{number(min(self.values))}-{number(max(self.values))}]"
        return f"| {self.measure} | {result} | {self.made_of} |"


UNITS = {"cpu_us": "µs", "cpu_ms": "ms", "p50_ms": "ms", "p99_ms": "ms", "per_second": "a second", "seconds": "s",
         "peak_mib": "MiB", "pod_kib": "KiB"}


def ratio(measure: str, field: str, ours: Sequence[object], yardstick: Sequence[object]) -> Row:
    """Of one field of two contenders' results, paired within each round."""
    top, bottom = each(ours, field), each(yardstick, field)
    return Row(measure, [a / b for a, b in zip(top, bottom)],
               f"{number(median(top))} ÷ {number(median(bottom))} {UNITS[field]}")


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else os.uname().machine}."
