"""Lets a ladder's matches give way to its website, and work for visitors give way to both."""

import os
import sys
from functools import cache

# No lower: on a busy host, bots must still get enough of a core to stay within the wall clock.
NICENESS = 5
FOR_VISITORS = 10


def give_way(niceness: int = NICENESS) -> None:
    """For this process, and all that it starts from now on."""
    os.nice(max(0, niceness - os.nice(0)))
    pass_on_priority(os.getpid())


def for_a_visitor(module: str) -> list[str]:
    """The command that runs the module's `main`. It gives way before its imports, too."""
    first = f"import {__name__} as priority; priority.give_way({FOR_VISITORS})"
    return [sys.executable, "-P", "-c", f"{first}; from {module} import main; main()"]


def pass_on_priority(pid: int) -> None:
    """Linux may share cores among sessions first, and a new session forgets its niceness."""
    if os.nice(0) > 0 and _can_weigh_every_session():
        _weigh_session(pid)


@cache
def _can_weigh_every_session() -> bool:
    """Without CAP_SYS_ADMIN, the kernel takes one such write in 100 ms from the whole host.

    Rivals must weigh the same, and queueing would hold the host to ten bots' starts a second. So
    where a second write is refused, as it is for root in a container, no bot's session is weighed.
    """
    return os.geteuid() == 0 and _weigh_session(os.getpid()) and _weigh_session(os.getpid())


def _weigh_session(pid: int) -> bool:
    try:
        with open(f"/proc/{pid}/autogroup", "w") as group:
            group.write(str(os.nice(0)))
    except OSError:  # refused, or there are no such groups, or the process has gone
        return False
    return True
