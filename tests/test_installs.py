"""The kits, the manual and the source reach every kind of install whole, and as committed."""

import io
import os
import shutil
import subprocess
import sys
import tarfile
import zipfile

import pytest
from support import TESTS, need_tool, write_bot

from durak_ladder.project.kits import Language

ROOT = TESTS.parent
PROTO = "proto/referee.proto"
SOURCE = "durak_ladder/project/source.tar.gz"
# An organiser may add these files to a checkout, or change them there.
PRIVATE = [
    *("arena.toml", "tokens.csv", "data/arena.db", "clients/solution/bot.py", "docs/an exam.md"),
    *("clients/python/kit/solution.py", "clients/python/durak_client/house/solution.py"),
    *("clients/python/kit/bot.py", "clients/go/bot.go", "docs/rules.md"),
]
SECRET = "the organiser's own"
KITS = {name: f"clients/{'python/kit' if name == 'python' else name}" for name in Language}


@pytest.fixture
def checkout(tmp_path):
    """Returns a copy of the project that is full of build leftovers, and the clean kits' files."""
    command = [need_tool("git", "apt install git"), "ls-files", "-co", "--exclude-standard"]
    for name in subprocess.check_output(command, cwd=ROOT, text=True).splitlines():
        assert not (ROOT / name).is_symlink(), name  # a zip would lose the link
        if (ROOT / name).is_file():
            (tmp_path / "checkout" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, tmp_path / "checkout" / name)
    kits = {name: tmp_path / "checkout" / path for name, path in KITS.items()}
    clean = {name: contents(kit) for name, kit in kits.items()}
    for kit in kits.values():
        for line in (kit / ".gitignore").read_text().splitlines():
            if line and not line.startswith("#"):
                write_bot(kit / (line.lstrip("/") + "built" * line.endswith("/")), "a leftover")
    for name in ("referee/durak_rules/old.so", "referee/durak_rules/compiled.sha256", "build/a.c"):
        write_bot(tmp_path / "checkout" / name, "a leftover")
    return tmp_path / "checkout", clean


def contents(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def products(folder):
    """Lists what the build makes, leaving out the sources of the C kit and of its tests."""
    found = (path for path in folder.rglob("*") if {"c", "kits"}.isdisjoint(path.parts))
    return [path for path in found if path.suffix in (".so", ".c", ".sha256")]


def build(kind, folder):
    code = f"import hatchling.build as b; print(b.build_{kind}('..'))"
    env = os.environ | {"DURAK_INTERPRETED": "1"}  # test_build.py covers compiling
    name = subprocess.check_output([sys.executable, "-c", code], cwd=folder, env=env, text=True)
    return folder.parent / name.strip()


def git(folder, *arguments):
    author = ["-c", "user.name=Ann", "-c", "user.email=ann@example.org", "-c", "commit.gpgsign=0"]
    subprocess.run(["git", *author, *arguments], cwd=folder, check=True, capture_output=True)


def commit(folder):
    git(folder, "init")
    git(folder, "add", "--all")
    git(folder, "commit", "--message", "A release")


def spoil(folder):
    for name in PRIVATE:
        write_bot(folder / name, SECRET)


def offered_by(folder):
    """Builds a wheel in the folder, and returns the download that its website would offer."""
    with zipfile.ZipFile(build("wheel", folder)) as wheel:
        assert all(name.startswith("durak_") for name in wheel.namelist())
        assert not [name for name in wheel.namelist() if name.endswith((".so", ".sha256"))]
        return wheel.read(SOURCE)


def unpacked(download, folder):
    with tarfile.open(fileobj=io.BytesIO(download)) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # new in Python 3.11.4
        archive.extractall(folder)
    [top] = folder.iterdir()
    return top


def test_a_wheel_of_a_copy_has_the_kits_and_the_rules_but_no_leftovers(checkout, tmp_path):
    folder, kits = checkout
    source = unpacked(offered_by(folder), tmp_path / "download")
    for name, kit in kits.items():
        assert contents(source / KITS[name]) == kit, "see exclude in pyproject.toml"
    assert (source / "docs/rules.md").read_bytes() == (ROOT / "docs/rules.md").read_bytes()
    assert not products(source)


@pytest.mark.slow
def test_an_editable_install_of_a_dirty_clone_has_what_was_committed(checkout, tmp_path):
    folder, kits = checkout
    commit(folder)
    spoil(folder)
    with zipfile.ZipFile(build("editable", folder)) as wheel:
        wheel.extractall(installed := tmp_path / "installed")
    code = """if True:
        import pathlib, sys
        sys.path[:0] = next(pathlib.Path("installed").glob("*.pth")).read_text().splitlines()
        from durak_cli.author.new import new
        from durak_ladder.project.kits import Language
        for language in Language:
            new(pathlib.Path("new", language), language)
    """
    subprocess.run([sys.executable, "-c", code], cwd=installed.parent, check=True)
    for name, kit in kits.items():
        added = {"c": [], "cpp": [PROTO, "src/durak.h"]}.get(name, [PROTO])
        written = contents(tmp_path / "new" / name)
        assert set(written) == {*kit, *added}
        assert all(written[file] == kit[file] for file in kit.keys() - {"bot.toml"})


@pytest.mark.slow
def test_every_install_offers_the_same_committed_source_and_nothing_else(checkout, tmp_path):
    folder, _ = checkout
    commit(folder)
    spoil(folder)
    offered = offered_by(folder)
    download = unpacked(offered, tmp_path / "download")
    assert not [name for name, data in contents(download).items() if SECRET.encode() == data]
    assert offered_by(download) == offered
    assert offered_by(unpacked(build("sdist", folder).read_bytes(), tmp_path / "sdist")) == offered

    def unzip():
        git(folder, "archive", "--output", tmp_path / "main.zip", "HEAD")
        shutil.unpack_archive(tmp_path / "main.zip", tmp_path / "main")
        return tmp_path / "main"

    unzipped = unzip()
    assert offered_by(unzipped) == offered
    spoil(unzipped)
    assert offered_by(unzipped) == offered

    commit(folder)
    newer = unpacked(offered_by(unzip()), tmp_path / "newer")
    assert (newer / "docs/rules.md").read_text() == SECRET
    assert newer.name != download.name  # or pip would not install it over the last one
