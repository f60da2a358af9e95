"""`durak new` writes a starter kit that builds and plays."""

import shlex
import shutil
import subprocess

import pytest
from cli.helpers import ONE_START
from support import TESTS, durak

from durak_cli.author.new import new
from durak_ladder.project.kits import Language
from durak_referee.bots.manifest import read_manifest


def test_the_commands_that_new_prints_lead_to_a_first_match(tmp_path):
    printed = durak("new", "my bot é", cwd=tmp_path).stdout.splitlines()
    build, play = [shlex.split(line) for line in printed if line.startswith("    ")]
    subprocess.run(build, cwd=tmp_path, check=True, capture_output=True)
    assert "my bot é" in durak(*play[1:], "--deals", 2, *ONE_START, cwd=tmp_path).stdout


def test_new_never_overwrites_a_file(tmp_path):
    (tmp_path / "Makefile").write_text("mine")
    assert "already has Makefile" in durak("new", tmp_path, "--lang", "GO", status=1).stderr
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("Makefile", "mine")]


@pytest.mark.parametrize("language", Language)
def test_a_kit_has_the_one_proto_and_names_a_missing_toolchain(tmp_path, language):
    new(tmp_path / "mine", language)
    assert read_manifest(tmp_path / "mine", "").name == "mine"
    original = TESTS.parent / "proto/durak_protocol/v1/referee.proto"
    protos = [path.read_bytes() for path in tmp_path.rglob("*.proto")]
    assert protos == ([] if language == "c" else [original.read_bytes()])
    done = subprocess.run(
        [shutil.which("make")], cwd=tmp_path / "mine", env={"PATH": ""}, capture_output=True
    )
    assert done.returncode and b"install" in (done.stdout + done.stderr).lower()
