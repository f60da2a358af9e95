"""Turns a bot's `run` words into a command for this machine, or says why there is none."""

import codecs
import os
import platform
import re
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from durak_referee.errors import BotError
from durak_referee.spec import BotKind, BotSpec

RUNTIMES = {
    ".py": ("python",),
    ".js": ("node",),
    ".mjs": ("node",),
    ".cjs": ("node",),
    ".jar": ("java", "-jar"),
}
OWN_PACKAGES = "python-packages"
"""The folder in which a bot brings Python packages of its own."""
_INSTALL = {"node": "Node.js", "java": "a Java runtime"}
_NOT_PROGRAMS = {
    r"\.(py|js|sh)\.txt": "an editor has added .txt to its name: rename it",
    r"\.ipynb": "it is a notebook: export it as a .py file that ends in run(choose)",
    r"\.(c|cc|cpp|cs|go|java|kt|rs|ts)": "it is source code: build it, and name the result",
    r"\.(7z|rar|bz2|xz|zst|gz)": "it is packed in an unknown way: use zip or tar.gz",
}
_SHELLS = ("sh", "bash", "dash", "zsh")
_PROCESSORS = {0x03: "x86", 0x28: "arm", 0x3E: "x86_64", 0xB7: "aarch64", 0xF3: "riscv64"}
_MACH_O = (b"\xcf\xfa\xed\xfe", b"\xce\xfa\xed\xfe", b"\xca\xfe\xba\xbe")


def command_for(bot: BotSpec, seen_at: str | None = None) -> list[str]:
    """Returns the bot's command. In a sandbox, `seen_at` is where the bot sees its folder."""
    program, *arguments = bot.run
    path = Path(bot.folder, program)
    if seen_at and not path.resolve().is_relative_to(Path(bot.folder).resolve()):
        return list(bot.run)  # A stranger's bot must learn nothing about the host's files.
    named = os.path.normpath(Path(seen_at or bot.folder, program))
    runtime = RUNTIMES.get(path.suffix.lower())
    # In a command line, as in a shell, a bare word is looked up on the PATH first.
    on_path = bot.kind is not BotKind.FILES and "/" not in program and shutil.which(program)
    if on_path or not os.path.isfile(path):
        is_near_miss = not _installed(program) and misnamed(path)
        if runtime or is_near_miss or "/" in program or "\\" in program:
            where = "its folder" if seen_at else bot.folder
            raise BotError(f"there is no file {program} in {where}. {misnamed(path)}".rstrip())
        return [on_path if bot.kind is BotKind.COMMAND and on_path else _find(program), *arguments]
    if runtime:
        return [_find(runtime[0]), *runtime[1:], named, *arguments]
    return [*_interpreter(path), named, *arguments]


def is_interpreter(program: Path) -> bool:
    """Recognises a shell or a runtime, even with a version or as a link: `.venv/bin/python3.12`."""
    name = program.resolve().name.rstrip("0123456789.")
    return name in (*_SHELLS, *(words[0] for words in RUNTIMES.values()))


def misnamed(wanted: Path) -> str:
    """Returns a hint if a file is missing only because another system has named it differently."""
    if os.path.isfile(f"{wanted}.txt"):  # Notepad adds this ending, and Windows hides it.
        return f"There is {wanted.name}.txt: rename it to {wanted.name}."
    wanted = Path(os.path.normpath(wanted))  # A detour by `..` must not list the host's folders.
    missing = next((p for p in (*reversed(wanted.parents), wanted) if not os.path.exists(p)), None)
    if missing is None:
        return ""
    with suppress(OSError):
        for name in sorted(os.listdir(missing.parent)):
            if name.casefold() == missing.name.casefold():
                return f"There is {name}, but capitals matter here: rename it to {missing.name}."
            if _outline(name) == _outline(missing.name):
                return (
                    f"There is {name}, which may be {missing.name} as garbled by a zip from "
                    "Windows: use only English letters in the name, or give the folder, not a zip."
                )
    return ""


def _outline(name: str) -> str:
    """Returns what is left of a name if a zip's code page is misread: its ASCII."""
    return re.sub(r"[^\0-\x7f]+", "\0", name).lower()


def is_program(path: Path) -> bool:
    """Judges by the file's first bytes, because Windows and its zips have no executable bit."""
    return _head(path).startswith((b"#!", b"\x7fELF", *_MACH_O))


def refuse_by_name(name: str, path: Path) -> None:
    """Refuses a file whose `name` tells why it cannot run."""
    for ending, advice in _NOT_PROGRAMS.items():
        if re.search(f"{ending}$", name.lower()) and not is_program(path):
            raise BotError(f"{name} is not a program, as {advice}")


def require_runnable(name: str, path: Path) -> None:
    """Refuses a bot of one file, called `name`, unless it is a script or a binary for this system.

    A Linux binary's processor is judged where it is to run, which may be another machine.
    """
    refuse_by_name(name, path)
    head = _head(path)
    if Path(name).suffix.lower() not in RUNTIMES and not head.startswith((b"#!", b"\x7fELF")):
        _check_binary(name, head)


def this_processor() -> str:
    """Returns Linux's name for this machine's kind of processor."""
    return platform.machine().replace("arm64", "aarch64")


def _installed(program: str) -> str | None:
    # The arena's own Python has the SDK.
    return sys.executable if program in ("python", "python3") else shutil.which(program)


def _find(program: str) -> str:
    if found := _installed(program):
        return found
    raise BotError(
        f"it needs {program}, which is not installed here: "
        f"install {_INSTALL.get(program, 'it')}, or correct the name"
    )


def _head(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(256).removeprefix(codecs.BOM_UTF8)
    except OSError as error:
        raise BotError(f"cannot read {path}: {error.strerror}") from None


def _interpreter(path: Path) -> list[str]:
    """Returns the words of a script's `#!` line, or none for a binary that can run here."""
    head = _head(path)
    if head.startswith(b"#!") and (words := os.fsdecode(head.splitlines()[0][2:]).split()):
        if Path(words[0]).name == "env" and len(words) > 1:
            words = [word for word in words[1:] if word != "-S"] or words
        if Path(words[0]).name in _SHELLS and b"\r\n" in head:
            # An upload is mended, but the author's own file is left as it is.
            words += ["-c", 'eval "$(tail -n +2 "$0" | tr -d \'\\r\')"']
        return [words[0] if os.path.isfile(words[0]) else _find(Path(words[0]).name), *words[1:]]
    refuse_by_name(path.name, path)
    _check_binary(path.name, head)
    if not os.access(path, os.X_OK):
        raise BotError(f"{path.name} is not executable: run chmod +x on it")
    return []


def _check_binary(name: str, head: bytes) -> None:
    here = platform.system().replace("Darwin", "macOS")
    processor = this_processor()
    if head.startswith(b"\x7fELF"):
        machine = _PROCESSORS.get(int.from_bytes(head[18:20], "little"), "another processor")
        if here == "Linux" and (machine == processor or processor not in _PROCESSORS.values()):
            return
        built_for = f"Linux on {machine}"
    elif head.startswith(_MACH_O):
        if here == "macOS":
            return
        built_for = "macOS"
    elif head.startswith(b"MZ"):
        built_for = "Windows"
    else:
        raise BotError(
            f"{name} is not a program: a bot is a binary, a script with a #! line, "
            "a .py, .js or .jar file, or a folder or archive with a bot.toml"
        )
    raise BotError(
        f"{name} is built for {built_for}, but this machine is {here} on {processor}: "
        f"build it for {here} on {processor}"
    )


def package_key(name: str) -> str:
    """Normalises a package's name, so that all its spellings are equal."""
    return re.sub(r"[-_.]+", "-", name).lower()


def python_path(bot: BotSpec, command: list[str], seen_at: str | None = None) -> dict[str, str]:
    """Returns a PYTHONPATH with the bot's own packages last, so that they can shadow nothing."""
    home = _home(bot, command)
    if home is None or not os.path.isdir(home / OWN_PACKAGES):
        return {}
    own = [path for path in sys.path if os.path.isabs(path)]
    return {"PYTHONPATH": os.pathsep.join([*own, os.path.join(seen_at or home, OWN_PACKAGES)])}


def _home(bot: BotSpec, command: list[str]) -> Path | None:
    """Returns the bot's folder, or that of the script that a command line gives our Python."""
    if bot.kind is BotKind.FILES:
        return Path(bot.folder)
    ours = os.path.join(os.path.dirname(sys.executable), "python")
    if bot.kind is BotKind.COMMAND and command[0].startswith(ours):
        return Path(bot.folder, *command[1:2]).parent
    return None
