"""Packs the committed source for the website, and compiles each module that has a .pxd beside it.

Hatchling calls `BuildHook` for every kind of build, and `make setup` runs this file. Either all of
those modules are compiled, or none is. Binaries are cached in build/ under a digest of their
inputs, so modification times do not matter.
"""

import gzip
import io
import os
import platform
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.metadata import version as version_of
from itertools import dropwhile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.builders.sdist import SdistBuilder

ROOT = Path(__file__).resolve().parent
CACHE = ROOT / "build/core"
PACKAGES = {
    "durak_rules": ROOT / "referee/durak_rules",
    "durak_referee": ROOT / "referee/durak_referee",
    "durak_client": ROOT / "clients/python/durak_client",
}
# These are not compiled: the .pxd has inline C for other modules, and the .py has the Python form.
HEADER_ONLY = {
    "durak_rules/bits.py",
    "durak_client/training/layers.py",
    "durak_client/training/memory.py",
}
DIRECTIVES = (
    "language_level=3,annotation_typing=False,infer_types=True,nonecheck=True,auto_pickle=False"
)
# A fused multiply-add would round differently from Python.
C_FLAGS = "-O2 -g0 -ffp-contract=off"
if platform.machine() == "x86_64":
    # numpy already requires this instruction. A Python for macOS may also compile for arm64.
    C_FLAGS += " -Xarch_x86_64 -mpopcnt" if platform.system() == "Darwin" else " -mpopcnt"
KEEP_UNUSED_SECONDS = 24 * 3600
ARCHIVE = ROOT / "ladder/durak_ladder/project/source.tar.gz"
# A fixed time makes the same files give the same archive. Wheels need a time after 1980.
PACKED_AT = 1_600_000_000

compiled = runpy.run_path(str(PACKAGES["durak_referee"] / "compiled.py"))
STAMP = f"durak_rules/{compiled['STAMP']}"


class BuildError(Exception):
    """A step of the build failed. The message holds the output of the tool."""


class NoCompilerError(BuildError):
    """This machine cannot compile any Python extension."""


def source_archive() -> bytes:
    """Returns the archive that the website hands out, which builds just as a checkout does."""
    sdist = SdistBuilder(str(ROOT))
    if (ROOT / ".git").exists():
        files = _unpack(_archive_last_commit())
        return _pack({name: files[name] for name in files if sdist.config.include_path(name)})
    files = {f.relative_path: Path(f.path).read_bytes() for f in sdist.recurse_included_files()}
    # Without git, a user's changes look like the project's files. So the first archive is kept,
    # unless another commit's files have been unpacked here since.
    if ARCHIVE.exists():
        packed_from = _commit_id(_unpack(ARCHIVE.read_bytes()))
        if packed_from and _commit_id(files) in (packed_from, None):
            return ARCHIVE.read_bytes()
    return _pack(files)


def _archive_last_commit() -> bytes:
    # With --git-dir, git accepts a repository that belongs to another user, as under sudo.
    command = ["git", "--git-dir", ".git", "archive", "--prefix", "source/", "HEAD"]
    try:
        return subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout
    except (OSError, subprocess.CalledProcessError) as error:
        raise BuildError(f"Building in a clone needs git and a commit: {error}") from None


def _commit_id(files: dict[str, bytes]) -> bytes | None:
    """Returns the id that `git archive` wrote into .gitattributes, if it made these files."""
    found = re.search(rb"[0-9a-f]{40}", files.get(".gitattributes", b""))
    return found[0] if found else None


def _unpack(data: bytes) -> dict[str, bytes]:
    with tarfile.open(fileobj=io.BytesIO(data)) as archive:
        entries = filter(tarfile.TarInfo.isfile, archive)
        return {e.name.partition("/")[2]: archive.extractfile(e).read() for e in entries}


def _pack(files: dict[str, bytes]) -> bytes:
    # pip installs over an older download only if the versions differ.
    head, release, tail = re.split(rb'(?m)^version = "([^"+]+).*"', files.pop("pyproject.toml"))
    digest = compiled["digest"](files | {"pyproject.toml": head + tail})
    version = f"{release.decode()}+{digest[:10]}"
    files["pyproject.toml"] = head + f'version = "{version}"'.encode() + tail
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, data in sorted(files.items()):
            entry = tarfile.TarInfo(f"durak_arena-{version}/{name}")
            entry.size, entry.mtime = len(data), PACKED_AT
            archive.addfile(entry, io.BytesIO(data))
    return gzip.compress(packed.getvalue(), compresslevel=6, mtime=0)


def build() -> dict[str, Path]:
    """Compiles what the cache lacks, and returns the binaries by their paths in a wheel."""
    if os.environ.get("DURAK_INTERPRETED", "") not in ("", "0"):
        return {}
    sources = compiled["core_sources"](PACKAGES.values())
    modules = [name for name in sources if name.endswith(".py") and name not in HEADER_ONLY]
    binaries = {module: _cached_binary(module, sources) for module in modules}
    CACHE.mkdir(parents=True, exist_ok=True)
    if missing := {module: path for module, path in binaries.items() if not path.exists()}:
        _compile_all(missing, sources)
    digest = compiled["digest"](sources)
    _write(stamp := CACHE / f"{digest}.stamp", digest.encode())
    files = {name.removesuffix(".py") + EXTENSION_SUFFIXES[0]: binaries[name] for name in modules}
    files[STAMP] = stamp
    for path in set(CACHE.glob("*.*")) - set(files.values()):
        if time.time() - path.stat().st_mtime > KEEP_UNUSED_SECONDS:
            path.unlink(missing_ok=True)
    return files


def build_in_place() -> None:
    """Puts the binaries beside their sources. Old binaries are removed even if the build fails."""
    files: dict[Path, Path] = {}
    try:
        for name, built in build().items():
            package, _, rest = name.partition("/")
            files[PACKAGES[package] / rest] = built
    finally:
        stamp = PACKAGES["durak_rules"] / compiled["STAMP"]
        present = {path for package in PACKAGES.values() for path in package.rglob("*.so")}
        for path in {stamp, *present} - files.keys():
            path.unlink(missing_ok=True)
    for path, built in files.items():
        _write(path, built.read_bytes())


def _write(path: Path, content: bytes) -> None:
    """Replaces the file rather than its content, which a running process may have mapped."""
    if not path.exists() or path.read_bytes() != content:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f"{path.name}.{os.getpid()}.so")
        draft.write_bytes(content)
        draft.replace(path)


def _cached_binary(module: str, sources: dict[str, bytes]) -> Path:
    inputs = {name: sources[name] for name in {module, *_pxd_files_of(module, sources)}}
    tools = [sys.version, EXTENSION_SUFFIXES, version_of("cython"), DIRECTIVES, _c_command()]
    inputs["tools"] = repr(tools).encode()
    return CACHE / f"{_module_name(module)}-{compiled['digest'](inputs)[:20]}.so"


def _pxd_files_of(module: str, sources: dict[str, bytes]) -> list[str]:
    """Lists the module's .pxd and all that it cimports at any depth, judged by file name."""
    found = [module.removesuffix(".py") + ".pxd"]
    for name in found:
        text = re.sub(r"#.*|\\\r?\n", "", sources[name].decode())
        statements = re.findall(r".*\bcimport\b(?:\s*\([^)]*|.*)", text)
        words = {"__init__", *re.findall(r"\w+", " ".join(statements))}
        named = (other for other in sources if other.endswith(".pxd") and Path(other).stem in words)
        found += [other for other in named if other not in found]
    return found


def _module_name(module: str) -> str:
    return module.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def _c_command() -> list[str]:
    """Returns Python's own command for an extension, followed by our flags and then the user's."""
    python = sysconfig.get_config_vars()
    return [
        *shlex.split(os.environ.get("CC") or python.get("CC", "cc")),
        *dropwhile(lambda word: word[0] != "-", shlex.split(python.get("LDSHARED", ""))),
        *shlex.split(f"{python.get('CCSHARED', '')} {python.get('CFLAGS', '')} {C_FLAGS}"),
        *shlex.split(" ".join(os.getenv(name, "") for name in ("CPPFLAGS", "CFLAGS", "LDFLAGS"))),
        *(f"-I{sysconfig.get_path(name)}" for name in ("include", "platinclude")),
    ]


def _compile_all(binaries: dict[str, Path], sources: dict[str, bytes]) -> None:
    # It compiles a copy, so that an edit during the build cannot be cached under the old digest.
    with TemporaryDirectory(dir=CACHE.parent) as scratch:
        copy = Path(scratch)
        _check_compiler(copy)
        for name, content in sources.items():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            (copy / name).write_bytes(content)
            for package in Path(name).parents[:-1]:
                (copy / package / "__init__.py").touch()
        print(f"Compiling {len(binaries)} of the core's modules.", file=sys.stderr)
        largest_first = sorted(binaries, key=lambda module: -len(sources[module]))
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(lambda module: _compile(module, copy, binaries[module]), largest_first))


def _check_compiler(folder: Path) -> None:
    """Compiles a trivial file, to tell a missing compiler apart from a mistake in our sources."""
    (folder / "trial.c").write_text("#include <Python.h>\n")
    try:
        _run([*_c_command(), "trial.c", "-o", "trial.so"], folder)
        (folder / "trial.so").unlink()
    except (BuildError, OSError):
        raise NoCompilerError(
            "No working C compiler or no Python headers, so the arena is interpreted, and slower. "
            "To compile it, install both (apt install gcc python3-dev) and run this again."
        ) from None


def _compile(module: str, copy: Path, binary: Path) -> None:
    name = _module_name(module)
    cython = [sys.executable, "-m", "cython", "-X", DIRECTIVES, "--module-name", name]
    _run([*cython, "-I", ".", module, "-o", f"{name}.c"], copy)
    shutil.copy(copy / f"{name}.c", CACHE)  # kept for anyone who tunes the module
    _run([*_c_command(), f"{name}.c", "-o", f"{name}.so"], copy)
    (copy / f"{name}.so").replace(binary)


def _run(command: list[str], folder: Path) -> None:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise BuildError(f"{done.stdout}{done.stderr}Failed: {shlex.join(command)}")


class BuildHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        source = source_archive()
        with suppress(OSError):  # a wheel can be built from a folder that is read-only
            _write(ARCHIVE, source)
        if version != "editable":
            self._scratch = TemporaryDirectory()
            _write(copy := Path(self._scratch.name, ARCHIVE.name), source)
            build_data["force_include"][str(copy)] = str(ARCHIVE.relative_to(ROOT))
        if self.target_name == "sdist":
            return
        try:
            if version == "editable":
                build_in_place()
            elif files := build():
                build_data["force_include"] |= {str(path): name for name, path in files.items()}
                build_data.update(pure_python=False, infer_tag=True)
        except (BuildError, OSError) as error:
            # An interpreted arena is more useful than a failed install, whatever the cause.
            self.app.display_warning(f"The core is not compiled. {error}")


if __name__ == "__main__":
    try:
        _write(ARCHIVE, source_archive())
        build_in_place()
    except NoCompilerError as error:
        print(error, file=sys.stderr)
    except BuildError as error:
        sys.exit(str(error))
