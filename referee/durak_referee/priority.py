"""Lets a ladder's matches give way to its website."""

import os
from contextlib import suppress

# No lower: on a busy host, bots must still get enough of a core to stay within the wall clock.
NICENESS = 5


def give_way() -> None:
    """For this process, and all that it starts from now on."""
    os.nice(max(0, NICENESS - os.nice(0)))
    pass_on_priority(os.getpid())


def pass_on_priority(pid: int) -> None:
    """Linux may share cores among sessions first, and a new session forgets its niceness."""
    if (niceness := os.nice(0)) > 0:
        with suppress(OSError), open(f"/proc/{pid}/autogroup", "w") as group:
            group.write(str(niceness))
