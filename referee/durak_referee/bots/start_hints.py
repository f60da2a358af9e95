"""Explains why a bot's program never connected, as far as its files and its output tell."""

import os
import re
import sys
from pathlib import Path

from durak_referee.bots.programs import misnamed
from durak_referee.errors import BotError
from durak_referee.spec import BotSpec

_MISSING = re.compile(
    r"error while loading shared libraries.*|version .GLIBC.* not found|No module named .*"
    r"|Cannot find module .*|UnsupportedClassVersionError"
    r"|^(sandbox|.{1,200}: (line )?\d+): .*not found",
    re.MULTILINE,
)
_SDK_IMPORTS = {*sys.stdlib_module_names, "durak_client", "durak_rules", "google", "grpc", "numpy"}


def how_to_connect(bot: BotSpec) -> str:
    if bot.line_tables:
        return "A bot that speaks lines must read its standard input, line by line, until it ends"
    rule = "A bot must connect to DURAK_REFEREE, and send a Hello"
    if _script(bot):
        rule = "A Python bot must call run(choose), from durak_client, to reach DURAK_REFEREE"
    return f'{rule}. One that reads standard input needs protocol = "lines" in a bot.toml'


def deeper_cause(bot: BotSpec, output: str, in_sandbox: bool) -> str | None:
    output = output[-10_000:]
    if path := "Traceback" in output and _shadowing_file(bot, output, in_sandbox):
        return f"{path.name} hides Python's module {path.stem}: rename the file"
    if re.search(r"SyntaxError: (Non-UTF-8 code|source code cannot contain null)", output):
        return "Python cannot read its source: save it as UTF-8"
    if unbuilt := _missing_files(bot):
        return unbuilt
    for word in bot.run[1:]:  # A stranger's bot must learn nothing about the host's files.
        path = Path(os.path.normpath(Path(bot.folder, word)))
        if path.is_relative_to(bot.folder) and path.name in output and (hint := misnamed(path)):
            return f"there is no file {word}. {hint.removesuffix('.')}"
    if missing := _MISSING.search(output):
        return about_missing_runtime(missing[0][:150], in_sandbox)
    return None


def about_missing_runtime(what: str, in_sandbox: bool) -> str:
    where, fix = (
        ("the sandbox", "link statically, or bring it in the bot's folder")
        if in_sandbox
        else ("this machine", "install it, or bring it in the bot's folder")
    )
    if what.startswith("No module named") and "'durak_" not in what:
        fix += ", as `durak bring DIR PACKAGE` does"
    return f"it needs a library or runtime that {where} lacks ({what}): {fix}"


def _script(bot: BotSpec) -> Path | None:
    return next((Path(bot.folder, word) for word in bot.run if word.lower().endswith(".py")), None)


def _shadowing_file(bot: BotSpec, output: str, in_sandbox: bool) -> Path | None:
    """Returns the bot's file that Python imported in place of a module of the same name."""
    script = _script(bot)
    # A stranger's bot must learn nothing about the host's files.
    if not script or (in_sandbox and not os.path.normpath(script).startswith(f"{bot.folder}/")):
        return None
    loaded = re.findall(r'/(\w+)\.py", line \d+, in <module>', output)
    # Compiled code says what it could not import, but not from where.
    for wanted in re.findall(r"^ImportError: cannot import name (\w+)$", output, re.MULTILINE)[-1:]:
        loaded += [name for name in _SDK_IMPORTS if wanted in dir(sys.modules.get(name))]
    for name in sorted(_SDK_IMPORTS):
        path = script.with_name(f"{name}.py")
        # Any traceback shows the script being loaded once.
        mentions = loaded.count(name) + output.count(f"'{name}'") - (path == script)
        if mentions > 0 and os.path.isfile(path):
            return path
    return None


def _missing_files(bot: BotSpec) -> str | None:
    """Returns the error that packing the bot would give, if there is one."""
    from durak_referee.bots.packing import files_of

    try:
        if bot.files:
            files_of(bot)
    except (BotError, OSError) as error:
        return str(error)
    return None
