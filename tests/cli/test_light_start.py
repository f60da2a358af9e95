"""Pydantic is slow to load, so we load it only in a process that checks a settings file."""

import subprocess
import sys
from contextlib import closing

import pytest
from support import sdk_bot

from durak_ladder.arena.ladder import Ladder
from durak_ladder.store.db.database import Store

COMMAND = """
from durak_cli.main import main
try:
    main()
except SystemExit as end:
    assert not end.code
"""
FAILED_START = """
import durak_referee.worker
from durak_referee.bots.hints import deeper_cause
from durak_referee.spec import BotKind, BotSpec
assert "build it" in deeper_cause(BotSpec("a", BotKind.FILES, ("a",), ".", ("a",)), "", False)
"""
MODULES = "list(sys.modules)"
OURS_WITH_MODELS = "[n for n, m in sys.modules.items() if 'durak' in n and 'BaseModel' in vars(m)]"


def names_after(code, names, folder, *arguments):
    sdk_bot(folder / "bot.py")
    (folder / "bot.toml").write_text('run = "bot.py"')
    command = [sys.executable, "-c", f"{code}\nimport sys; print(*{names})", *arguments]
    output = subprocess.check_output(command, cwd=folder, text=True, timeout=150)
    return output.splitlines()[-1].split()


@pytest.mark.parametrize(
    "code",
    ["import durak_client.house.search", FAILED_START, COMMAND],
    ids=["a bot", "a worker", "the overview, which imports every command"],
)
def test_pydantic_is_not_loaded(tmp_path, code):
    modules = names_after(code, MODULES, tmp_path, "--help")
    assert "durak_rules" in modules and not {"pydantic", "pydantic_core"} & set(modules)


# Typer loads pydantic itself to parse a command's arguments, so only our share can be told.
@pytest.mark.parametrize(
    ("line", "loaded"),
    [
        ("match bot.py greedy --deals 1 --record games.jsonl", []),
        ("tournament random greedy --deals 1", []),
        ("standings --data data", []),
        ("match . greedy --deals 1", ["durak_referee.bots.manifest_fields"]),
    ],
)
def test_a_command_builds_only_the_models_of_the_files_that_it_checks(tmp_path, line, loaded):
    with closing(Store(tmp_path / "data", create=True)) as store:
        Ladder(store).open_boards(0, (2,))
    assert names_after(COMMAND, OURS_WITH_MODELS, tmp_path, *line.split()) == loaded


def test_a_bot_loads_the_reader_of_records_only_if_it_asks(tmp_path):
    assert "durak_rules.records" not in names_after("import durak_client", MODULES, tmp_path)
    assert "durak_rules.records" in names_after("from durak_rules import *", MODULES, tmp_path)
