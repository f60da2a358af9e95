"""A type's name means one thing, wherever in the arena it is read."""

import ast
import re
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGES = ("referee/durak_referee", "ladder/durak_ladder", "clients/cli/durak_cli")


def public_types(source):
    """Classes and aliases, which their capitals tell from constants and variables."""
    for statement in ast.parse(source).body:
        match statement:
            case (
                ast.ClassDef(name=name)
                | ast.Assign(targets=[ast.Name(id=name)])
                | ast.AnnAssign(target=ast.Name(id=name))
            ) if re.match("[A-Z].*[a-z]", name):
                yield name


def test_classes_and_aliases_are_told_from_other_names():
    source = "class Card: ...\nHand = list\nDeck: TypeAlias = Hand\nclass _Own: ...\nMOST = 6"
    assert list(public_types(source)) == ["Card", "Hand", "Deck"]


def test_no_two_types_share_a_name():
    homes = defaultdict(list)
    for package in PACKAGES:
        for file in (ROOT / package).rglob("*.py"):
            for name in public_types(file.read_text(encoding="utf-8")):
                homes[name].append(str(file.relative_to(ROOT)))
    assert homes["Game"] == ["referee/durak_referee/result.py"]
    assert {name: files for name, files in homes.items() if len(files) > 1} == {}
