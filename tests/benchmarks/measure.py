"""Tools that the benchmarks share."""

import json
import os
import resource
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

DURAK = str(Path(sys.executable).with_name("durak"))
os.environ.setdefault("GRPC_VERBOSITY", "NONE")
misses = []


def report(name, value, unit, at_least=None, at_most=None):
    target = ""
    if at_least is not None or at_most is not None:
        met = value >= at_least if at_least is not None else value <= at_most
        bound = f"at least {at_least}" if at_least is not None else f"at most {at_most}"
        target = f"  (target {bound}: {'met' if met else 'MISSED'})"
        if not met:
            misses.append(name)
    print(f"{name:<58} {value:>11,.{0 if value >= 1000 else 2}f} {unit}{target}", flush=True)


def timed_match(*arguments, durak=DURAK):
    """The match's JSON, and the seconds that the whole process took."""
    started = time.perf_counter()
    output = subprocess.check_output(
        [durak, "match", *map(str, arguments), "--json"], stderr=subprocess.DEVNULL
    )
    seconds = time.perf_counter() - started
    result = json.loads(output)
    assert not any(bot["forfeits"] for bot in result["bots"])
    return result, seconds


def decisions_a_second(bot, *flags, durak=DURAK):
    """Plays a bot against itself, and counts the time of the whole process."""
    result, seconds = timed_match(bot, bot, *flags, durak=durak)
    return result["decisions"] / seconds


def cpu_seconds():
    """Returns the CPU time of all finished child processes, including referees and rivals."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def largest_process(*arguments):
    """Returns a command's seconds, and the most megabytes that any one of its processes held."""
    peak, started = 0, time.perf_counter()
    command = [DURAK, *map(str, arguments)]
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                for member in [process, *process.children(recursive=True)]:
                    peak = max(peak, member.memory_info().rss)
            time.sleep(0.2)
    assert process.returncode == 0
    return time.perf_counter() - started, peak / 1e6
