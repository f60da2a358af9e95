"""Root sets the sandbox up by another route, so as root the tests run again as a plain user."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import TESTS

from durak_referee.running.sandbox.command import tool

USER = "54321"  # This is not the sandbox's own user.


def as_plain_user():
    """Shows Python and the checkout even from inside a private folder, and changes no file."""
    needed = sorted({Path(p).resolve() for p in (sys.prefix, sys.base_prefix, TESTS.parent)})
    private = {up for path in needed for up in path.parents if not up.stat().st_mode & 0o001}
    return [
        *(tool("bwrap"), "--die-with-parent", "--dev-bind", "/", "/"),
        *(word for path in sorted(private) for word in ("--tmpfs", path)),
        *("--perms", "1777", "--tmpfs", "/tmp"),
        *(word for path in needed for word in ("--dir", path.parent, "--ro-bind", path, path)),
        *("--chdir", TESTS.parent, "--", tool("setpriv"), "--reuid", USER, "--regid", USER),
        *("--clear-groups", "--inh-caps=-all", "--pdeathsig", "keep", "--"),
    ]


@pytest.mark.slow
@pytest.mark.skipif(os.geteuid() != 0, reason="the other tests already run unprivileged")
def test_the_sandbox_holds_when_the_arena_is_not_root(sandbox):
    names = ("isolation", "limits", "cpu_time", "runtimes")
    tests = [Path(__file__).with_name(f"test_{name}.py") for name in names]
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-m", "not slow"]
    done = subprocess.run(
        [*as_plain_user(), *command, *tests],
        # CI turns a skip for want of a sandbox into a failure.
        env={"PATH": "/usr/bin:/bin", "HOME": "/tmp", "LANG": "C.UTF-8", "CI": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
