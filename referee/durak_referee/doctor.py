"""Finds out whether the sandbox works on this machine."""

import platform
import re
import socket
import subprocess
import sys
from collections.abc import Sequence
from typing import NamedTuple

from durak_referee.bots.arguments import house_bot
from durak_referee.errors import ArenaError, BotError, HostError, MissingToolError, SandboxError
from durak_referee.match import play_match
from durak_referee.running.sandbox.advice import (
    INSTALL_TOOLS,
    NEWER_BUBBLEWRAP,
    OWN_FOLDER_FIRST,
    UNREADABLE,
    advice_on,
)
from durak_referee.running.sandbox.command import environment, sandboxed, tool
from durak_referee.running.sandbox.process import SET_UP_SECONDS
from durak_referee.spec import BotSpec, MatchSpec, Sandbox
from durak_referee.text import one_line


class Diagnosis(NamedTuple):
    cause: str
    fix: str


def diagnose(limits: Sandbox) -> Diagnosis | None:
    """Plays a game in the sandbox. Returns None if all is well."""
    if sys.platform != "linux":
        return Diagnosis("the sandbox needs Linux", "Use a Linux machine or virtual machine.")
    if _version(platform.release()) < (5, 14):
        cause = "before Linux 5.14, all bots would share one process limit"
        return Diagnosis(cause, "Use a newer kernel.")
    try:
        bwrap = tool("bwrap")
        said = subprocess.run([bwrap, "--version"], capture_output=True, errors="replace").stdout
        if () < _version(said) < (0, 8):
            return Diagnosis(f"{bwrap} is {said.strip()}, which is too old", NEWER_BUBBLEWRAP)
        bots = (house_bot("random"), house_bot("greedy"))
        spec = MatchSpec(bots, "doctor", range(1), mirrored=False, sandbox=limits, restarts=0)
        if fault := play_match(spec).games[0].fault:
            return Diagnosis(f"a house bot forfeited: {fault}", "Raise the sandbox's limits.")
    except BotError as error:
        return Diagnosis(f"{error}\n{without_tracebacks(error.log)}".strip(), UNREADABLE)
    except MissingToolError as error:
        return Diagnosis(str(error), INSTALL_TOOLS)
    except (ArenaError, OSError) as error:
        cause = error.said if isinstance(error, SandboxError) else str(error)
        return Diagnosis(cause, advice_on(cause))
    return None


def require_sandbox(bots: Sequence[BotSpec]) -> None:
    """Refuses other people's bots before anything is played, if this machine has no sandbox."""
    names = [one_line(bot.name) for bot in bots if bot.sandbox]
    if names and (problem := diagnose(Sandbox())):
        raise HostError(
            f"an archive or a team's entry, such as {names[0]}, runs only in the sandbox, "
            f"and there is none here: {problem.cause}. {problem.fix}\n"
            "If you trust the bot with all your files, add --no-sandbox."
        )


def runtime_problem(program: str, limits: Sandbox) -> Diagnosis | None:
    """Explains why Node or Java does not start in a working sandbox, or returns None if it does."""
    flag = "-version" if program.endswith("java") else "--version"
    try:
        done = run_inside([program, flag], limits)
    except subprocess.TimeoutExpired:
        return Diagnosis(f"{program} hangs in the sandbox", OWN_FOLDER_FIRST)
    if done.returncode:
        return Diagnosis(
            f"{program} fails in the sandbox: {without_tracebacks(done.stdout)}", OWN_FOLDER_FIRST
        )
    return None


def run_inside(command: Sequence[str], limits: Sandbox) -> subprocess.CompletedProcess[str]:
    """Runs one of the host's programs in a bot's sandbox, but without a referee."""
    ours, theirs = socket.socketpair()
    with ours, theirs, sandboxed(command, None, None, limits) as (words, descriptors):
        ours.send(b"\n")  # The launcher waits for this line.
        return subprocess.run(
            words,
            stdin=theirs.fileno(),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            pass_fds=descriptors,
            cwd="/",
            env=environment(limits),
            timeout=SET_UP_SECONDS,
        )


def without_tracebacks(output: str) -> str:
    """Keeps only the last line of each Python traceback, which says enough."""
    return "\n".join(re.findall(r"(?m)^(?!Traceback \(most)\S.*", output))


def _version(text: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", text)[:2]))
