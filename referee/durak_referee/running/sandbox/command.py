"""What the sandbox holds, as a command line for bubblewrap."""

import os
import shutil
import site
import sys
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from durak_referee.errors import HostError
from durak_referee.spec import Sandbox

BOT_FOLDER = "/bot"
SOCKET = "/run/referee"
SCRATCH = "/tmp"
NOBODY = "65534"
OPEN_FILES = 256

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
_DEVICES = {"null": "null", "random": "random", "urandom": "urandom", "full": "full"}
_DEVICES["zero"] = "full"  # also reads as zeros, but cannot be mapped as shared memory
_LINKS = {"fd": "/proc/self/fd", "shm": SCRATCH} | {
    name: f"/proc/self/fd/{n}" for n, name in enumerate(("stdin", "stdout", "stderr"))
}
# Tells the referee that the sandbox stands, and waits for its word. Only what happens after
# this can be the bot's fault.
_LAUNCHER = 'echo >&0 && read -r _ && exec "$@" </dev/null'


def sandboxed(
    command: Sequence[str], folder: str | None, socket: str, limits: Sandbox, seccomp_fd: int
) -> list[str]:
    own = {SOCKET: socket} | ({BOT_FOLDER: folder} if folder else {})
    runtimes = {path: path for path in _runtimes()}
    outer: list[str] = []
    if os.geteuid() == 0:
        # An unprivileged bubblewrap could not reach files under /root or the data folder. So root
        # lays them out first, and then becomes nobody. The outer process namespace makes the
        # rest die with the referee, and the second /proc lets the inner one mount its own.
        outer = [
            *(tool("bwrap"), "--die-with-parent", "--unshare-pid", "--dir", "/tmp"),
            *_mounts(runtimes | own),
            *("--dev", "/dev", "--proc", "/proc", "--bind", "/proc", "/outer-proc"),
            *("--cap-drop", "ALL", "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID", "--"),
            *(tool("setpriv"), "--reuid", NOBODY, "--regid", NOBODY, "--clear-groups"),
            *("--inh-caps=-all", "--"),
        ]
        own = {inside: inside for inside in own}
    return [
        *outer,
        *(tool("bwrap"), "--unshare-all", "--unshare-user", "--disable-userns"),
        *("--uid", NOBODY, "--gid", NOBODY, "--hostname", "sandbox", "--new-session"),
        *("--die-with-parent", "--seccomp", str(seccomp_fd), "--proc", "/proc", "--dir", "/dev"),
        *("--size", str(limits.scratch_mb * 10**6), "--tmpfs", SCRATCH),
        *_mounts(runtimes | own),
        *(w for path in _to_mask(limits.hidden) for w in ("--tmpfs", path, "--remount-ro", path)),
        *(w for n, real in _DEVICES.items() for w in ("--dev-bind", f"/dev/{real}", f"/dev/{n}")),
        *(w for name, target in _LINKS.items() for w in ("--symlink", target, f"/dev/{name}")),
        *("--remount-ro", "/", "--chdir", BOT_FOLDER if folder else SCRATCH, "--"),
        *(tool("prlimit"), f"--nproc={limits.processes}", f"--nofile={OPEN_FILES}", "--core=0"),
        # Runtimes reserve much more than they touch, so this only stops one wild allocation.
        f"--data={(2 * limits.memory_mb + 8 * limits.processes) * 10**6}",
        *("--", "/bin/sh", "-c", _LAUNCHER, "sandbox", *command),
    ]


def environment(limits: Sandbox) -> dict[str, str]:
    programs = [sys.executable, *map(os.path.realpath, _installed("node", "java"))]
    folders = [*map(os.path.dirname, programs), "/usr/local/bin", "/usr/bin", "/bin"]
    packages = {str(package.parent) for package in _packages()} - set(site.getsitepackages())
    return {
        "PATH": ":".join(dict.fromkeys(folders)),
        "HOME": SCRATCH,
        "TMPDIR": SCRATCH,
        "LANG": "C.UTF-8",
        "PYTHONPATH": ":".join(sorted(packages)),
        "PYTHONUNBUFFERED": "1",
        # With it, gRPC hangs if a fork is denied at the process limit.
        "GRPC_ENABLE_FORK_SUPPORT": "0",
        # Runtimes size themselves for the whole host unless told otherwise.
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
        "GOMAXPROCS": "2",
        "TOKIO_WORKER_THREADS": "2",
        "JAVA_TOOL_OPTIONS": f"-Xmx{limits.memory_mb * 7 // 10}m -Xms16m -XX:+UseSerialGC "
        "-XX:ActiveProcessorCount=2 -XX:-UsePerfData",
    }


def tool(name: str) -> str:
    if found := shutil.which(name) or shutil.which(name, path="/usr/bin:/usr/sbin"):
        return found
    package = "bubblewrap" if name == "bwrap" else "util-linux"
    raise HostError(f"the sandbox needs {name}: install the package {package}")


def _mounts(sources: dict[str, str]) -> list[str]:
    words = []
    for path in _SYSTEM:
        if os.path.islink(path):
            words += ["--symlink", os.readlink(path), path]
        elif os.path.isdir(path):
            words += ["--ro-bind", path, path]
    for inside, source in sources.items():
        # Left to itself, bubblewrap would make the parent folder private.
        words += ["--dir", os.path.dirname(inside), "--ro-bind", source, inside]
    return words


def _installed(*programs: str) -> list[str]:
    return [path for path in map(shutil.which, programs) if path]


@cache
def _packages() -> list[Path]:
    """Found without importing them."""
    names = ("durak_client", "durak_rules", "durak_protocol", "grpc", "numpy")
    return [Path(spec.origin).parent for spec in map(find_spec, names) if spec and spec.origin]


@cache
def _runtimes() -> list[str]:
    """What Python, Node and Java need outside /usr: never a whole home or project folder."""
    paths = [Path("/etc/ld.so.cache"), Path("/etc/alternatives"), *Path("/etc").glob("java*")]
    for prefix in {sys.prefix, sys.base_prefix, os.path.realpath(sys.base_prefix)}:
        paths += [Path(prefix, part) for part in ("bin", "lib", "lib64", "pyvenv.cfg")]
    # An editable install has the arena's packages in the checkout, next to who knows what.
    paths += [p if p.name.startswith("durak") else p.parent for p in _packages()]
    for program in _installed("node", "java", "bwrap"):
        real = Path(program).resolve()
        paths += [Path(program), real]
        paths += [real.parent.parent / "lib", real.parent.parent / "conf"]
    chosen: list[str] = []
    for path in sorted(set(paths)):
        if path.exists() and not _within(path, [*_SYSTEM, *chosen]):
            chosen.append(str(path))
    return chosen


def _to_mask(hidden: Iterable[str]) -> list[str]:
    """The hidden folders that would otherwise show, inside a runtime."""
    places = set()
    for folder in map(Path.resolve, map(Path, hidden)):
        for root in (*_SYSTEM, *_runtimes()):
            if folder.is_dir() and folder.is_relative_to(real := Path(root).resolve()):
                places.add(str(root / folder.relative_to(real)))
    return sorted(places)


def _within(path: Path, roots: Iterable[str]) -> bool:
    return any(path.is_relative_to(root) for root in roots)
