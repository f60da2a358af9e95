"""Bots, workers and common commands load only the slow libraries that they need."""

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
from durak_referee.bots.start_hints import deeper_cause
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
    "code", ["import durak_client.house.search", FAILED_START], ids=["a bot", "a worker"]
)
def test_pydantic_is_not_loaded(tmp_path, code):
    modules = names_after(code, MODULES, tmp_path)
    assert "durak_rules" in modules and not {"pydantic", "pydantic_core"} & set(modules)


@pytest.mark.parametrize(
    ("line", "spared"),
    [
        ("--help", "fastapi uvicorn"),
        ("--version", "fastapi sqlalchemy numpy grpc"),
        ("match --help", "fastapi sqlalchemy numpy grpc asyncio"),
        ("tournament --help", "fastapi sqlalchemy jinja2 grpc asyncio"),
        ("standings --help", "fastapi sqlalchemy numpy"),
        ("submit --help", "fastapi sqlalchemy numpy"),
    ],
)
def test_a_command_does_not_load_the_heavy_libraries_of_others(tmp_path, line, spared):
    modules = names_after(COMMAND, MODULES, tmp_path, *line.split())
    assert "typer" in modules and not set(spared.split()) & set(modules)


# Typer loads pydantic itself to parse a command's arguments, so this looks only for our models.
@pytest.mark.parametrize(
    ("line", "loaded"),
    [
        ("match bot.py greedy --deals 1 --no-mirror --record games.jsonl", []),
        ("tournament random greedy --deals 1 --no-mirror", []),
        ("standings --data data", []),
        ("match . greedy --deals 1 --no-mirror", ["durak_referee.bots.manifest_fields"]),
    ],
)
def test_a_command_builds_only_the_models_of_the_files_that_it_checks(tmp_path, line, loaded):
    with closing(Store(tmp_path / "data", create=True)) as store:
        Ladder(store).open_boards(0, (2,))
    assert names_after(COMMAND, OURS_WITH_MODELS, tmp_path, *line.split()) == loaded


def test_a_bot_loads_neither_grpcio_nor_protobuf(tmp_path):
    modules = names_after("import durak_client.house.search", MODULES, tmp_path)
    assert "socket" in modules and not {"grpc", "google.protobuf", "asyncio"} & set(modules)


def test_a_bot_loads_the_reader_of_records_only_if_it_asks(tmp_path):
    assert "durak_rules.records" not in names_after("import durak_client", MODULES, tmp_path)
    assert "durak_rules.records" in names_after("from durak_rules import *", MODULES, tmp_path)
