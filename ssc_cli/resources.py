"""What this process may use of the machine."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path


@cache
def memory_limit() -> int:
    """Bytes: the physical memory, or the limit of a control group (a container, a SLURM job) if that is lower."""
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            group = Path(line.split(":", 2)[2])
            for level in (group, *group.parents):
                for file in (
                    f"/sys/fs/cgroup{level}/memory.max",
                    f"/sys/fs/cgroup/memory{level}/memory.limit_in_bytes",
                ):
                    with suppress(OSError, ValueError):
                        limits.append(int(Path(file).read_text()))
    return min(limits)
