"""Lets a ladder's matches give way to its website, and work for visitors give way to both."""

import os
from functools import cache

# At a lower priority, bots on a busy host would not get enough of a core to stay within their
# clocks.
MATCH_NICENESS = 5
VISITOR_NICENESS = 10


def lower_priority(niceness: int) -> None:
    """Lowers the priority of this process, and of all that it starts from now on."""
    os.nice(max(0, niceness - os.nice(0)))
    pass_on_priority(os.getpid())


def pass_on_priority(pid: int) -> None:
    """Gives a new session our niceness, as Linux may share cores among sessions first."""
    if os.nice(0) > 0 and _can_weigh_every_session():
        _weigh_session(pid)


@cache
def _can_weigh_every_session() -> bool:
    """Returns whether the kernel lets us set the niceness of every bot's session.

    Without CAP_SYS_ADMIN, as for root in a container, it allows one such write in 100 ms on the
    whole host. Rivals must have the same priority, and waiting would allow only ten starts of bots
    a second. So if a second write is refused, no bot's session is lowered.
    """
    return os.geteuid() == 0 and _weigh_session(os.getpid()) and _weigh_session(os.getpid())


def _weigh_session(pid: int) -> bool:
    try:
        with open(f"/proc/{pid}/autogroup", "w") as group:
            group.write(str(os.nice(0)))
    except OSError:  # The write was refused, there are no such groups, or the process has gone.
        return False
    return True
