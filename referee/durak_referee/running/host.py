"""Describes the machine on which bots run, and the runtimes and packages that they find there."""

import platform
import re
import shutil
import site
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import distributions
from pathlib import Path
from threading import Condition

from cachetools import cached

from durak_referee.bots.programs import package_key, this_processor
from durak_referee.running.sandbox.command import environment
from durak_referee.running.sandbox.runtimes import packages
from durak_referee.spec import Sandbox

# Each runtime is listed with the flag that prints its version.
_RUNTIMES = {"java": "-version", "lua": "-v", "luajit": "-v"} | dict.fromkeys(
    ["bash", "node", "perl", "php", "ruby"], "--version"
)


@dataclass(frozen=True)
class Platform:
    system: str
    processor: str
    processor_model: str
    c_library: str
    runtimes: dict[str, str]
    python_packages: dict[str, str]


@cached({}, condition=Condition())  # Callers that come at once wait for one survey.
def this_platform() -> Platform:
    folders = {*site.getsitepackages(), *(str(package.parent) for package in packages())}
    installed = {
        package_key(package.name): package.version
        for package in distributions(path=sorted(folders))
        if "Name" in package.metadata
    }
    runtimes = {name: version for name in sorted(_RUNTIMES) if (version := _version(name))}
    return Platform(
        system=platform.system(),
        processor=this_processor(),
        processor_model=_processor_model(),
        c_library=" ".join(platform.libc_ver()).strip(),
        runtimes={"python": platform.python_version(), **runtimes},
        python_packages=dict(sorted(installed.items())),
    )


def _version(runtime: str) -> str | None:
    # The referee looks for a bot's runtime on its own PATH, and the sandbox must show it too.
    if program := shutil.which(runtime) and shutil.which(
        runtime, path=environment(Sandbox())["PATH"]
    ):
        with suppress(OSError, subprocess.SubprocessError):
            command = [program, _RUNTIMES[runtime]]
            said = subprocess.check_output(
                command, stdin=subprocess.DEVNULL, stderr=subprocess.STDOUT, env={}, timeout=10
            )
            if version := re.search(rb'\d+(\.\d+)+|(?<=")\d+(?=")', said):
                return version[0].decode()
    return None


def _processor_model() -> str:
    with suppress(OSError):
        if model := re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.M):
            return model[1]
    return ""
