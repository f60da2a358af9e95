"""The kits, the manual and the source reach every kind of install whole, and without leftovers."""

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
COPIES = "durak_ladder/project/checkout"
PATH = ["proto", "referee", "clients/python", "clients/cli", "ladder"]
# What an organiser may leave in a checkout, in no form that the project's own files have there.
STRAYS = [
    *("arena.toml", "tokens.csv", ".env", "data/arena.db", "docs/an exam.md", "docs/images/a.png"),
    *("clients/solution/bot.py", "clients/python/kit/solution.py", "clients/go/arena.toml"),
    *("ladder/durak_ladder/data/bots/bot.py", "ladder/durak_ladder/web/key.pem"),
    "ladder/durak_ladder/web/static/site.css.orig",
]
STRAY_MODULE = "durak_client/house/solution.py"
KITS = {name: f"clients/{'python/kit' if name == 'python' else name}" for name in Language}


@pytest.fixture
def checkout(tmp_path):
    """A copy without symbolic links, as a zip gives, in which every kit has been built."""
    command = [need_tool("git", "apt install git"), "ls-files", "-co", "--exclude-standard"]
    for name in subprocess.check_output(command, cwd=ROOT, text=True).splitlines():
        assert not (ROOT / name).is_symlink(), name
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
    """But for the sources of the C kit and of its tests."""
    found = (path for path in folder.rglob("*") if {"c", "kits"}.isdisjoint(path.parts))
    return [path for path in found if path.suffix in (".so", ".c", ".sha256")]


def build(kind, folder):
    code = f"import hatchling.build as b; print(b.build_{kind}('..'))"
    env = os.environ | {"DURAK_INTERPRETED": "1"}  # test_build.py compiles, and far less
    name = subprocess.check_output([sys.executable, "-c", code], cwd=folder, env=env, text=True)
    return folder.parent / name.strip()


@pytest.mark.parametrize("through_sdist", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_wheel_has_the_kits_and_the_rules_but_no_leftovers(checkout, tmp_path, through_sdist):
    folder, kits = checkout
    if through_sdist:
        subprocess.run(["tar", "-xf", build("sdist", folder)], cwd=tmp_path, check=True)
        (folder,) = tmp_path.glob("durak_arena-*/")
        assert not products(folder)
    with zipfile.ZipFile(build("wheel", folder)) as wheel:
        wheel.extractall(installed := tmp_path / "installed")
    assert wheel.filename.endswith("-py3-none-any.whl") and not products(installed)
    for name, kit in kits.items():
        assert contents(installed / COPIES / KITS[name]) == kit, "see exclude in pyproject.toml"
    rules = installed / COPIES / "docs/rules.md"
    assert rules.read_bytes() == (ROOT / "docs/rules.md").read_bytes()
    assert all(path.name.startswith("durak_") for path in installed.iterdir())


@pytest.mark.slow
def test_an_editable_install_reads_the_checkout_as_it_is_now(checkout, tmp_path):
    folder, kits = checkout
    with zipfile.ZipFile(build("editable", folder)) as wheel:
        wheel.extractall(installed := tmp_path / "installed")
    (folder / "clients/go/bot.go").write_text("edited")
    (folder / "docs/rules.md").write_text("Aces are low.")
    code = """if True:
        import pathlib, sys
        sys.path[:0] = next(pathlib.Path("installed").glob("*.pth")).read_text().splitlines()
        from durak_cli.commands.new import new
        from durak_ladder.project.files import project_files
        from durak_ladder.project.kits import Language
        for language in Language:
            new(pathlib.Path("new", language), language)
        print(project_files()["docs/rules.md"].read_text())
    """
    said = subprocess.check_output([sys.executable, "-c", code], cwd=installed.parent, text=True)
    assert "Aces are low." in said
    assert (tmp_path / "new/go/bot.go").read_text() == "edited"
    for name, kit in kits.items():
        added = {"c": [], "cpp": [PROTO, "src/durak.h"]}.get(name, [PROTO])
        assert set(contents(tmp_path / "new" / name)) == {*kit, *added}


def source_archive(path, target):
    """What the website of the install on that import path offers."""
    code = "import durak_ladder.project.archives as a; open(1, 'wb').write(a.source_archive())"
    env = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, path))}
    target.write_bytes(subprocess.check_output([sys.executable, "-c", code], env=env))
    return target.read_bytes()


def install(folder, target):
    with zipfile.ZipFile(build("wheel", folder)) as wheel:
        wheel.extractall(target)
    return {name: data for name, data in contents(target).items() if ".dist-info/" not in name}


@pytest.mark.slow
def test_every_install_offers_the_same_whole_source_and_nothing_else(checkout, tmp_path):
    folder, _ = checkout
    path, download = [folder / part for part in PATH], tmp_path / "download.tar.gz"
    original = install(folder, installed := tmp_path / "installed")
    write_bot(installed / STRAY_MODULE, "secret")
    offered = source_archive([installed], download)

    subprocess.run(["tar", "-xf", download], cwd=tmp_path, check=True)
    (unpacked,) = tmp_path.glob("durak_arena-*+*/")
    rebuilt = install(unpacked, tmp_path / "rebuilt")
    differing = {name for name, _ in original.items() ^ rebuilt.items()}
    assert differing == {f"{COPIES}/pyproject.toml"}, "see durak_ladder/project/"  # in its version
    assert source_archive([tmp_path / "rebuilt"], download) == offered

    subprocess.run("git init -q && git add .", shell=True, cwd=folder, check=True)
    for name in (*STRAYS, f"clients/python/{STRAY_MODULE}"):
        write_bot(folder / name, "secret")
    assert source_archive(path, download) == offered
    shutil.rmtree(folder / ".git")
    (folder / "clients/python" / STRAY_MODULE).unlink()
    assert source_archive(path, download) == offered

    (folder / "referee/durak_rules/cards.pxd").write_text("# edited")
    source_archive(path, download)
    with tarfile.open(download) as archive:  # or pip would not install it over the last one
        assert not archive.getnames()[0].startswith(unpacked.name)
