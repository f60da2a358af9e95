import os
import sys

import pytest
from support import durak, write_bot

from durak_referee.running.sandbox import advice


def doctor(**variables):
    done = durak("doctor", status=1, env=os.environ | variables)
    assert "Traceback" not in done.stdout + done.stderr
    return done.stdout


def with_program(folder, name, script):
    write_bot(folder / name, f"#!/bin/sh\n{script}\n").chmod(0o755)
    return f"{folder}:{os.environ['PATH']}"


def test_an_old_bubblewrap_is_named_with_the_way_to_a_newer_one(tmp_path, sandbox):
    said = doctor(PATH=with_program(tmp_path, "bwrap", "echo bubblewrap 0.6.1"))
    assert f"{tmp_path}/bwrap is bubblewrap 0.6.1" in said and "-c conda-forge bubblewrap" in said
    assert "not on Ubuntu itself" in said


@pytest.mark.slow
def test_a_referee_that_dies_is_reported_by_its_last_words(tmp_path, sandbox):
    code = "import sys\nif '-P' in sys.orig_argv: import os; del os.fchmod"
    write_bot(tmp_path / "sitecustomize.py", code)
    said = doctor(PYTHONPATH=str(tmp_path))
    assert "no attribute 'fchmod'" in said and "namespace" not in said and "ontainer" not in said


@pytest.mark.slow
def test_a_house_bot_that_dies_is_reported_by_its_last_words(tmp_path, sandbox):
    script = f"exec {sys.executable} -c 'import absent'"
    program = f'while [ "$1" != -- ]; do shift; done; shift; exec $1 $2 "$3" $4 sh -c "{script}"'
    assert "No module named 'absent'" in doctor(PATH=with_program(tmp_path, "prlimit", program))


@pytest.mark.slow
def test_the_sandbox_starts_on_a_python_without_newer_system_calls(tmp_path, sandbox):
    """conda-forge builds Python against an old C library."""
    code = "import os\nfor name in ('memfd_create', 'pidfd_open'): vars(os).pop(name, None)"
    write_bot(tmp_path / "sitecustomize.py", code)
    durak("doctor", env=os.environ | {"PYTHONPATH": str(tmp_path)})


@pytest.fixture
def setting(tmp_path, monkeypatch):
    monkeypatch.setattr(advice, "SETTINGS", tmp_path)
    monkeypatch.setattr(advice, "CONTAINER_MARKS", [tmp_path / ".dockerenv"])
    return lambda name, value: write_bot(tmp_path / name, f"{value}\n")


@pytest.mark.parametrize(
    "words",
    [
        "setting up uid map: Permission denied",
        "loopback: Failed RTM_NEWADDR: Operation not permitted",
        "No permissions to create a new namespace, likely because",
        "Creating new namespace failed: Operation not permitted",
        "Can't mount proc on /newroot/proc: Operation not permitted",
    ],
)
def test_a_refused_namespace_is_put_down_to_the_setting_that_blocks_it(setting, sandbox, words):
    assert "Containers" in advice.advice_on(f"bwrap: {words}")
    setting("kernel/apparmor_restrict_unprivileged_userns", 1)
    told = advice.advice_on(f"bwrap: {words}")
    assert "bwrap-userns-restrict" in told and "unconfined" not in told
    setting("user/max_user_namespaces", 0)
    assert "user.max_user_namespaces=10000" in advice.advice_on(f"bwrap: {words}")
    setting(".dockerenv", "")
    told = advice.advice_on(f"bwrap: {words}")
    assert "Containers" in told and "sudo" not in told


@pytest.mark.parametrize(
    ("cause", "fix"),
    [
        ("bwrap: Can't find source path /srv/namespace: No such file", "install the arena anew"),
        ("bwrap: Can't find source path /srv/bots: Permission denied", "chmod"),
        ("setpriv: setresuid failed: Invalid argument", "ordinary user"),
    ],
)
def test_other_failures_are_not_put_down_to_namespaces(setting, cause, fix):
    setting("kernel/apparmor_restrict_unprivileged_userns", 1)
    assert fix in advice.advice_on(cause)
