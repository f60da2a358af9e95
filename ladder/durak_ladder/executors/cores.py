"""Counts the cores that this process may use."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

OWN_GROUPS = Path("/proc/self/cgroup")
GROUPS = Path("/sys/fs/cgroup")


def cores() -> int:
    """Keeps within any quota of CPU time, such as a container's or a service's."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([count or 1, *_quotas()])


def _quotas() -> Iterator[int]:
    """Yields the quota of each cgroup that we are in, and of its parents, in whole cores."""
    for line in OWN_GROUPS.read_text().splitlines() if OWN_GROUPS.exists() else []:
        _, controllers, group = line.split(":", 2)
        # Version 2 of cgroups names no controllers. Version 1 has a folder for each set of them.
        files = ["cpu.cfs_quota_us", "cpu.cfs_period_us"] if controllers else ["cpu.max"]
        for level in (Path(group), *Path(group).parents):
            folder = GROUPS / controllers / level.relative_to("/")
            with suppress(OSError, ValueError):  # "No limit" is written as "max", or as -1.
                words = " ".join((folder / name).read_text() for name in files).split()
                if (share := int(words[0]) / int(words[1])) > 0:
                    yield math.ceil(share)
