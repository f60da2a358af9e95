"""Writes docs/commands.md from the commands' help. `make docs` runs it."""

from collections import Counter
from inspect import getdoc, signature, unwrap
from pathlib import Path

from typer.main import get_command

from durak_cli.admin.data_folder import DataFlags, HostingFlags
from durak_cli.local.run_setup import PlayFlags, RunFlags
from durak_cli.main import MODULE_OF, build_app
from durak_cli.records.filters import FilterFlags
from durak_cli.remote.connection import LoginFlags, ServerFlags

PAGE = Path(__file__).parent.parent / "docs/commands.md"
FLAG_SETS = [PlayFlags, RunFlags, FilterFlags, ServerFlags, LoginFlags, DataFlags, HostingFlags]
OPENING = """# Look up a command

This page is generated from what `durak COMMAND --help` prints.
[Run matches and tournaments](matches.md) explains BOTs, the JSON output and the exit status.
Games and moves count from 1, and seats from 0.
Each usage line names the shared flags that the command takes, and its own flags follow.

## Shared arguments and flags
"""


def all_commands():
    """Returns the commands and subcommands by their full names, such as `final run`."""
    commands, found = get_command(build_app()).commands, {}
    for name in MODULE_OF:
        subcommands = getattr(commands[name], "commands", {"": commands[name]})
        found |= {f"{name} {word}".strip(): command for word, command in subcommands.items()}
    return found


def flag_set_of(command):
    flags = signature(unwrap(command.callback)).parameters.get("flags")
    return flags and flags.annotation


def title_of(flag_set):
    return flag_set.__name__.replace("Flags", "-flags").upper()


def fields_of(flag_set):
    return getattr(flag_set, "__dataclass_fields__", {})


def own_parameters(command):
    return [each for each in command.params if each.name not in fields_of(flag_set_of(command))]


def is_argument(parameter):
    return parameter.param_type_name == "argument"


def as_typed(parameter):
    if is_argument(parameter):
        return parameter.metavar
    return parameter.opts[0] if parameter.is_flag else f"{parameter.opts[0]} {parameter.metavar}"


def list_item(parameter):
    is_shown = parameter.default and not callable(parameter.default)
    default = f" Default: {parameter.default}." if is_shown else ""
    variable = f" Variable: `{parameter.envvar}`." if parameter.envvar else ""
    return f"- `{as_typed(parameter)}`: {parameter.help}{default}{variable}"


def in_usage(parameter):
    words = as_typed(parameter) + "..." * (parameter.nargs < 0)
    return words if parameter.required else f"[{words}]"


def flag_set_section(flag_set, commands):
    """Lists the set's flags, without those that it inherits from another set."""
    base = flag_set.__base__
    command = next(each for each in commands if flag_set_of(each) is flag_set)
    added = fields_of(flag_set).keys() - fields_of(base).keys()
    also = f" They include {title_of(base)}." if base in FLAG_SETS else ""
    items = [list_item(each) for each in command.params if each.name in added]
    return f"**{title_of(flag_set)}.** {getdoc(flag_set)}{also}\n\n" + "\n".join(items)


def command_section(name, command, common):
    own, flag_set = own_parameters(command), flag_set_of(command)
    usage = [in_usage(each) for each in own if is_argument(each)]
    flags = [each for each in own if not is_argument(each)]
    usage += [in_usage(each) for each in flags if each.required or list_item(each) in common]
    assert not flag_set or flag_set in FLAG_SETS, "the page would not list these flags"
    usage += [f"[{title_of(flag_set)}]"] if flag_set else []
    items = [list_item(each) for each in own if each.help and list_item(each) not in common]
    parts = [f"## durak {name}", f"`{' '.join(['durak', name, *usage])}`", command.help]
    return "\n\n".join(filter(None, [*parts, "\n".join(items)]))


def page():
    commands = all_commands()
    uses = Counter(
        list_item(each) for c in commands.values() for each in own_parameters(c) if each.help
    )
    common = [item for item, count in uses.items() if count >= 3]
    sections = [OPENING + "\n" + "\n".join(common)]
    sections += [flag_set_section(flag_set, commands.values()) for flag_set in FLAG_SETS]
    sections += [command_section(name, command, common) for name, command in commands.items()]
    return "\n\n".join(sections) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
