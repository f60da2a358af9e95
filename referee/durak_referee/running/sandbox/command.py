"""Builds the command line with which bubblewrap sets up a sandbox."""

import os
import re
import shutil
import site
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from durak_referee.errors import MissingToolError
from durak_referee.running.sandbox import seccomp
from durak_referee.running.sandbox.runtimes import Layout, installed, layout, packages, within
from durak_referee.spec import Sandbox

BOT_FOLDER = "/bot"
SOCKET = "/run/referee"
SCRATCH = "/tmp"
NOBODY = "65534"
HOSTNAME = "sandbox"
OPEN_FILES = 256

_PATH = ("/usr/local/bin", "/usr/bin", "/bin")
# Libraries look up their user and their machine in these files. The host's own would reveal it.
_ETC = {
    "passwd": f"root:x:0:0::/:/bin/sh\nnobody:x:{NOBODY}:{NOBODY}::{SCRATCH}:/bin/sh\n",
    "group": f"root:x:0:\nnogroup:x:{NOBODY}:\n",
    "hosts": f"127.0.0.1 localhost {HOSTNAME}\n::1 localhost {HOSTNAME}\n",
    "hostname": f"{HOSTNAME}\n",
    "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\n",
}
_DEVICES = {"null": "null", "random": "random", "urandom": "urandom", "full": "full"}
_DEVICES["zero"] = "full"  # It also reads as zeros, but cannot be mapped as shared memory.
_LINKS = {"fd": "/proc/self/fd", "shm": SCRATCH} | {
    name: f"/proc/self/fd/{n}" for n, name in enumerate(("stdin", "stdout", "stderr"))
}
# The launcher tells the referee that the sandbox is ready, and waits for its answer. Only what
# happens after that can be the bot's fault.
_LAUNCHER = 'echo >&0 && read -r _ && exec "$@" <{}'


@contextmanager
def sandboxed(
    command: Sequence[str],
    folder: str | None,
    socket: str | None,
    limits: Sandbox,
    stdin: int | None = None,
) -> Iterator[tuple[list[str], list[int]]]:
    """Gives the command line, and the descriptors that it must inherit."""
    with ExitStack() as stack:
        rules = stack.enter_context(_readable(seccomp.program()))
        words, descriptors = ["--seccomp", str(rules), "--dir", "/etc"], [rules]
        for name, text in _ETC.items():
            descriptors.append(stack.enter_context(_readable(text.encode())))
            words += ["--perms", "0444", "--file", str(descriptors[-1]), f"/etc/{name}"]
        descriptors += [] if stdin is None else [stdin]
        launcher = _LAUNCHER.format("/dev/null" if stdin is None else f"/dev/fd/{stdin}")
        launch = ["/bin/sh", "-c", launcher, "sandbox", *_with_lean_collector(command)]
        yield _command_line(launch, folder, socket, limits, words), descriptors


def _command_line(
    command: Sequence[str],
    folder: str | None,
    socket: str | None,
    limits: Sandbox,
    inherited: list[str],
) -> list[str]:
    own = {inside: path for inside, path in ((SOCKET, socket), (BOT_FOLDER, folder)) if path}
    shown = layout(tool("prlimit"))
    masked = _to_mask(limits.hidden, shown)
    outer: list[str] = []
    if os.geteuid() == 0:
        # An unprivileged bubblewrap could not reach files under /root or the data folder. So root
        # lays them out first, and then becomes nobody. The outer process namespace makes the
        # rest die with the referee, and the second /proc lets the inner one mount its own.
        outer = [
            *(tool("bwrap"), "--die-with-parent", "--unshare-pid", "--dir", "/tmp"),
            *_mounts(layout(*map(tool, ("prlimit", "setpriv", "bwrap"))), own),
            *("--dev", "/dev", "--proc", "/proc", "--bind", "/proc", "/outer-proc"),
            *("--cap-drop", "ALL", "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID", "--"),
            *(tool("setpriv"), "--reuid", NOBODY, "--regid", NOBODY, "--clear-groups"),
            *("--inh-caps=-all", "--"),
        ]
        own = {inside: inside for inside in own}
    return [
        *outer,
        *(tool("bwrap"), "--unshare-all", "--unshare-user", "--disable-userns"),
        *("--uid", NOBODY, "--gid", NOBODY, "--hostname", HOSTNAME, "--new-session"),
        *("--die-with-parent", *inherited, "--proc", "/proc", "--dir", "/dev"),
        *("--size", str(limits.scratch_mb * 10**6), "--tmpfs", SCRATCH),
        *_mounts(shown, own),
        *(w for path in masked for w in ("--tmpfs", path, "--remount-ro", path)),
        *(w for n, real in _DEVICES.items() for w in ("--dev-bind", f"/dev/{real}", f"/dev/{n}")),
        *(w for name, target in _LINKS.items() for w in ("--symlink", target, f"/dev/{name}")),
        *("--remount-ro", "/", "--chdir", BOT_FOLDER if folder else SCRATCH, "--"),
        *(tool("prlimit"), f"--nproc={limits.processes}", f"--nofile={OPEN_FILES}", "--core=0"),
        # Runtimes reserve much more than they touch, so this only stops one wild allocation.
        f"--data={(2 * limits.memory_mb + 8 * limits.processes) * 10**6}",
        *("--", *command),
    ]


def environment(limits: Sandbox) -> dict[str, str]:
    runtimes = installed("node", "java")
    own = map(os.path.dirname, [*runtimes, *map(os.path.realpath, runtimes)])
    folders = [os.path.dirname(sys.executable), *(f for f in own if f not in _PATH), *_PATH]
    roots = {str(package.parent) for package in packages()} - set(site.getsitepackages())
    heap_mb = limits.memory_mb * 7 // 10
    return {
        "PATH": ":".join(dict.fromkeys(folders)),
        "HOME": SCRATCH,
        "TMPDIR": SCRATCH,
        "LANG": "C.UTF-8",
        "PYTHONPATH": ":".join(sorted(roots)),
        "PYTHONUNBUFFERED": "1",
        # With fork support, gRPC hangs if a fork is denied at the process limit.
        "GRPC_ENABLE_FORK_SUPPORT": "0",
        # Runtimes size themselves for the whole host unless told otherwise.
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
        "ORT_INTRA_OP_NUM_THREADS": "1",
        "GOMAXPROCS": "2",
        "TOKIO_WORKER_THREADS": "2",
        "NODE_OPTIONS": f"--max-old-space-size={heap_mb}",
        # These only guide the JVM's own choice of heap, so they clash with no flag of the bot's.
        "JAVA_TOOL_OPTIONS": f"-XX:ErgoHeapSizeLimit={heap_mb}m -XX:MaxRAMPercentage=70 "
        "-XX:InitialRAMPercentage=0 -XX:ActiveProcessorCount=2 -XX:-UsePerfData",
    }


def _with_lean_collector(command: Sequence[str]) -> Sequence[str]:
    """Gives Java the collector that costs least CPU time, unless the bot may choose another."""
    if Path(command[0]).name != "java" or re.search(r"Use\w+GC|@|File=|Flags=", " ".join(command)):
        return command
    return [command[0], "-XX:+UseSerialGC", *command[1:]]


def tool(name: str) -> str:
    if found := shutil.which(name) or shutil.which(name, path="/usr/bin:/usr/sbin"):
        return os.path.abspath(found)
    package = "bubblewrap" if name == "bwrap" else "util-linux"
    raise MissingToolError(f"the sandbox needs {name}: install the package {package}")


def _mounts(shown: Layout, own: dict[str, str]) -> list[str]:
    # Left to itself, bubblewrap would make the parent folders private.
    words = []
    for inside, source in ({str(path): str(path) for path in shown.mounts} | own).items():
        words += ["--dir", os.path.dirname(inside), "--ro-bind", source, inside]
    for path in shown.detours:
        if path.is_symlink():
            words += ["--dir", str(path.parent), "--symlink", os.readlink(path), str(path)]
        else:
            words += ["--dir", str(path)]
    return words


def _to_mask(hidden: Iterable[str], shown: Layout) -> list[str]:
    """Returns the hidden folders that lie inside a runtime, and so would otherwise show."""
    folders = {Path(folder).resolve() for folder in hidden}
    return sorted(str(path) for path in folders if path.is_dir() and within(path, shown.mounts))


@contextmanager
def _readable(data: bytes) -> Iterator[int]:
    """Gives a descriptor that reads as these few bytes. Some Pythons have no `memfd_create`."""
    reader, writer = os.pipe()
    with open(reader, "rb"):
        with open(writer, "wb") as file:
            file.write(data)
        yield reader
