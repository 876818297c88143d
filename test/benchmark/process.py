"""What a running process has used, and what the host has taken."""

import os
import re
import time
from pathlib import Path


def cpu_seconds(pid: int) -> float:
    """User and system time of all its threads. The clock is the one that clock_getcpuclockid gives."""
    return time.clock_gettime((~pid << 3) | 2)


def wake_ups(pid: int) -> int:
    """How often its threads have gone to sleep. Unlike a time, this does not depend on the processor's speed."""
    statuses = "".join(status.read_text() for status in Path(f"/proc/{pid}/task").glob("*/status"))
    return sum(map(int, re.findall(r"^voluntary_ctxt_switches:\s*(\d+)", statuses, re.MULTILINE)))


def memory_mib(pid: int, peak: bool = False) -> float:
    """Resident memory, shared libraries included."""
    (kib,) = re.findall(rf"{'VmHWM' if peak else 'VmRSS'}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(kib) / 1024


def stolen_seconds() -> float:
    """For how long, since it started, the host has kept each of this virtual machine's processors waiting."""
    steal = int(Path("/proc/stat").read_text().split()[8])
    return steal / os.sysconf("SC_CLK_TCK") / os.sysconf("SC_NPROCESSORS_ONLN")
