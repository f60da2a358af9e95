"""Finds out whether the sandbox works on this machine, and how to mend it."""

import os
import platform
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from durak_referee.bots import house_bot
from durak_referee.errors import ArenaError, BotError
from durak_referee.match import play_match
from durak_referee.sandbox.command import tool
from durak_referee.spec import MatchSpec, Sandbox

# Settings that, at these values, keep unprivileged users from making namespaces.
_SWITCHES = {
    "user.max_user_namespaces": ("0", "raise it with sysctl"),
    "kernel.unprivileged_userns_clone": ("0", "set it to 1 with sysctl"),
    "kernel.apparmor_restrict_unprivileged_userns": (
        "1",
        "give bwrap an AppArmor profile that allows userns, or set it to 0 with sysctl",
    ),
}


class Problem(NamedTuple):
    cause: str
    fix: str


def diagnose(limits: Sandbox) -> Problem | None:
    """Plays a game in the sandbox. Returns None if all is well."""
    if sys.platform != "linux":
        return Problem("the sandbox needs Linux", "Use a Linux machine or virtual machine.")
    if _version(platform.release()) < (5, 14):
        cause = "before Linux 5.14, all bots would share one process limit"
        return Problem(cause, "Use a newer kernel.")
    try:
        version = subprocess.run(
            [tool("bwrap"), "--version"], capture_output=True, text=True
        ).stdout
        if () < _version(version) < (0, 8):
            return Problem(f"{version.strip()} is too old", "Install bubblewrap 0.8 or later.")
        bots = (house_bot("random"), house_bot("greedy"))
        spec = MatchSpec(bots, "doctor", range(1), mirrored=False, sandbox=limits, restarts=0)
        if fault := play_match(spec).games[0].fault:
            return Problem(f"a house bot forfeited: {fault}", "Raise the sandbox's limits.")
    except BotError as error:
        return Problem(
            f"{error}\n{error.log}".strip(),
            "Make Python and the arena's installation readable by all users (chmod -R a+rX), "
            "and check the sandbox's limits.",
        )
    except (ArenaError, OSError) as error:
        if "install the package" in str(error):
            return Problem(str(error), "On Debian or Ubuntu: apt install bubblewrap util-linux")
        return Problem(str(error), _namespace_advice())
    return None


def _version(text: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", text)[:2]))


def _namespace_advice() -> str:
    for name, (blocking, fix) in _SWITCHES.items():
        with suppress(OSError):
            if Path("/proc/sys", name.replace(".", os.sep)).read_text().strip() == blocking:
                return f"{name} is {blocking}, which blocks user namespaces: {fix}."
    return (
        "bubblewrap needs unprivileged user namespaces and a full /proc. Containers usually "
        "forbid both: run the arena on the host or in a virtual machine."
    )
