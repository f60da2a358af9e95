"""Advises how to mend a sandbox, from the message with which it failed."""

import os
import re
from pathlib import Path

from durak_referee.running.sandbox.command import NOBODY

INSTALL_TOOLS = "On Debian or Ubuntu: apt install bubblewrap util-linux"
NEWER_BUBBLEWRAP = """\
Put bubblewrap 0.8 or later first on the PATH. Ubuntu 22.04 has none, but conda-forge does:
    conda create -y -p ~/bubblewrap -c conda-forge bubblewrap
    export PATH=~/bubblewrap/bin:$PATH
This was tried on Debian, but not on Ubuntu itself."""
UNREADABLE = (
    "Make Python and the arena's installation readable by all users (chmod -R a+rX), "
    "and check the sandbox's limits."
)
OWN_FOLDER_FIRST = (
    "Put the runtime's own bin folder first on the PATH: the shims of asdf, mise, Volta and snap "
    "need files that the sandbox hides. All users must be able to read the runtime."
)
_OWN_MACHINE = (
    "bubblewrap needs unprivileged user namespaces and a full /proc. Containers usually "
    "forbid both: run the arena on the host or in a virtual machine."
)
_APPARMOR = """\
AppArmor restricts user namespaces here, as on Ubuntu 24.04. Ubuntu's own profile lets
/usr/bin/bwrap use them, and keeps the restriction for the programs that it starts:
    sudo apt install bubblewrap apparmor-profiles
    sudo ln -s /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/
    sudo apparmor_parser --replace /etc/apparmor.d/bwrap-userns-restrict
No other bwrap may come before it on the PATH. This was not tried on Ubuntu itself."""
SETTINGS = Path("/proc/sys")
# Docker, Podman, systemd and Kubernetes each leave one of these in a container.
CONTAINER_MARKS = [
    *("/.dockerenv", "/run/.containerenv", "/run/systemd/container"),
    "/var/run/secrets/kubernetes.io",
]

# bubblewrap says one of these when it may not make its namespaces, or use them.
_REFUSED = re.compile(
    r"^bwrap: ([^/\n]*namespace|setting up [ug]id map|error writing to setgroups|loopback: "
    r"|Can't mount proc|Failed to make / slave|pivot_root|cannot open /proc/sys/user)",
    re.MULTILINE,
)


def advice_on(cause: str) -> str:
    """Goes by the message, because bubblewrap and setpriv have one exit status for all failures."""
    if _REFUSED.search(cause):
        return _on_namespaces()
    if cause.startswith("setpriv: "):
        return f"Root may not become user {NOBODY} here: run the arena as an ordinary user."
    if "Permission denied" in cause:
        return UNREADABLE
    return (
        "Mend what the cause names, or install the arena anew in a virtual environment "
        "(python3 -m venv) of the system's Python or conda-forge's."
    )


def _on_namespaces() -> str:
    # A container sees its host's settings, but changing those would not help it.
    if any(map(os.path.exists, CONTAINER_MARKS)):
        return _OWN_MACHINE
    for name in ("user.max_user_namespaces", "kernel.unprivileged_userns_clone"):
        if _setting(name) == "0":
            value = 1 if name.endswith("clone") else 10000
            return (
                f"{name} is 0, which blocks user namespaces. To allow them:\n"
                f"    echo {name}={value} | sudo tee /etc/sysctl.d/90-durak.conf\n"
                "    sudo sysctl --system"
            )
    if _setting("kernel.apparmor_restrict_unprivileged_userns") == "1":
        return _APPARMOR
    return _OWN_MACHINE


def _setting(name: str) -> str | None:
    try:
        return SETTINGS.joinpath(*name.split(".")).read_text().strip()
    except OSError:  # Each kernel has only some of the settings.
        return None
