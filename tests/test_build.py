"""Builds a toy of two modules. The build must compile all or none, and leave no stale binary."""

import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest
from support import TESTS, lacking, need_tool, write_bot

REAL = ["hatch_build.py", "pyproject.toml", "README.md", "referee/durak_referee/compiled.py"]
RULES, CLIENT = "referee/durak_rules", "clients/python/durak_client"
TOY = {
    "referee/durak_referee/__init__.py": "",
    f"{RULES}/__init__.py": "",
    f"{RULES}/bits.py": "def unit(): return 'Python'",
    f"{RULES}/bits.pxd": "cdef inline str unit(): return 'C'",
    f"{RULES}/position.py": "from durak_rules import bits\ndef name(): return bits.unit()",
    f"{RULES}/position.pxd": "from durak_rules cimport (\n    bits,\n)\ncpdef str name()",
    f"{CLIENT}/__init__.py": "",
    f"{CLIENT}/wire.py": "from durak_rules import position\ndef say(): return position.name()",
    f"{CLIENT}/wire.pxd": "from durak_rules cimport position",
}
ASK = """if True:
    from durak_client import wire
    from durak_referee import compiled
    print(wire.say(), wire.__file__.endswith(".so"), compiled.is_compiled(), compiled.is_stale())
"""
COMPILED, INTERPRETED = "C True True False", "Python False False False"


def python(folder, *arguments, status=0, **variables):
    ours = {name: value for name, value in os.environ.items() if name != "DURAK_INTERPRETED"}
    env = ours | {"CFLAGS": "-O0", "PYTHONDONTWRITEBYTECODE": "1"} | variables
    command = [sys.executable, *arguments]
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done


def set_up(folder, **options):
    return python(folder, "hatch_build.py", **options).stderr


def state(folder):
    return python(folder, "-c", ASK, PYTHONPATH="referee:clients/python:.").stdout.strip()


def binaries(folder):
    found = [*(folder / RULES).glob("*.so"), *(folder / CLIENT).glob("*.so")]
    return {path.name.partition(".")[0]: path for path in found}


def edit(path, old, new):
    """Edits a file, and dates it before any binary, as unpacking an archive may do."""
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    os.utime(path, (0, 0))


def package(kind, folder, **variables):
    code = f"import hatchling.build as b; print(b.build_{kind}('..'))"
    return folder.parent / python(folder, "-c", code, **variables).stdout.strip()


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    need_tool("cc", "apt install gcc")
    if not Path(sysconfig.get_path("include"), "Python.h").exists():
        lacking("Python's headers are not installed: apt install python3-dev")
    folder = tmp_path_factory.mktemp("a toy")
    for name, text in (TOY | {name: (TESTS.parent / name).read_text() for name in REAL}).items():
        write_bot(folder / name, text + "\n")
    assert "Compiling 2 " in set_up(folder)
    return folder


@pytest.fixture
def toy(built, tmp_path):
    return shutil.copytree(built, tmp_path / "a toy")


def test_modules_with_a_pxd_are_compiled_and_a_second_build_touches_nothing(toy):
    assert state(toy) == COMPILED and binaries(toy).keys() == {"position", "wire"}
    before = [path.stat().st_mtime_ns for path in binaries(toy).values()]
    assert set_up(toy) == ""
    assert [path.stat().st_mtime_ns for path in binaries(toy).values()] == before


@pytest.mark.slow
def test_an_edit_is_stale_until_its_module_alone_is_rebuilt_and_so_is_going_back(toy):
    edit(toy / CLIENT / "wire.py", "name()", "name() * 2")
    assert state(toy) == "C True True True"
    with binaries(toy)["wire"].open("rb") as in_use:
        before = binaries(toy)["wire"].read_bytes()
        assert "Compiling 1 " in set_up(toy)
        assert in_use.read() == before
    assert state(toy) == "CC True True False"
    edit(toy / CLIENT / "wire.py", " * 2", "")
    assert set_up(toy) == "" and state(toy) == COMPILED


@pytest.mark.slow
def test_an_edited_pxd_rebuilds_all_that_cimport_it_at_any_depth(toy):
    edit(toy / RULES / "bits.pxd", "'C'", "'D'")
    assert "Compiling 2 " in set_up(toy)
    assert state(toy) == "D True True False"


def test_binaries_of_a_former_module_or_another_python_are_removed(toy):
    (toy / CLIENT / "wire.pxd").unlink()
    (toy / RULES / "cards.cpython-27-x86_64-linux-gnu.so").touch()
    set_up(toy)
    assert binaries(toy).keys() == {"position"} and state(toy) == "C False True False"


@pytest.mark.parametrize("compiler", ["false", "true", "no-such-compiler", "cc -nostdinc"])
def test_without_a_working_compiler_one_line_says_so_and_the_next_build_compiles(toy, compiler):
    (line,) = set_up(toy, CC=compiler).splitlines()
    assert "apt install gcc python3-dev" in line
    assert state(toy) == INTERPRETED
    set_up(toy)
    assert state(toy) == COMPILED


def test_the_switch_removes_the_binaries(toy):
    assert set_up(toy, DURAK_INTERPRETED="1") == ""
    assert not binaries(toy) and state(toy) == INTERPRETED


@pytest.mark.parametrize(
    "mistake",
    [
        "cdef nonsense x",
        pytest.param('cdef extern from "nonsense": pass', marks=pytest.mark.slow),
    ],
    ids=["Cython", "C"],
)
def test_a_mistake_in_one_module_is_loud_and_leaves_no_binary(toy, mistake):
    edit(toy / CLIENT / "wire.pxd", "position", f"position\n{mistake}")
    assert "nonsense" in set_up(toy, status=1)
    assert not binaries(toy)


@pytest.mark.parametrize(("variables", "form"), [({}, COMPILED), ({"CC": "false"}, INTERPRETED)])
def test_a_wheel_is_compiled_where_it_can_be_and_always_has_the_sources(toy, variables, form):
    (toy / RULES / "stray.so").touch()
    with zipfile.ZipFile(package("wheel", toy, **variables)) as wheel:
        wheel.extractall(installed := toy.parent / "installed")
    assert state(installed) == form
    assert wheel.filename.endswith("-none-any.whl") == (form == INTERPRETED)
    assert len(list(installed.rglob("*.so"))) == (2 if form == COMPILED else 0)
    assert {"durak_client/wire.py", "durak_client/wire.pxd"} <= set(wheel.namelist())


def test_an_editable_install_builds_in_place(toy):
    package("editable", toy, CC="false")
    assert state(toy) == INTERPRETED
    package("editable", toy)
    assert state(toy) == COMPILED


def test_a_mac_asks_for_popcnt_only_where_it_compiles_for_intel():
    """A universal2 Python compiles for arm64 in the same call, and clang refuses the flag there."""
    pretend = "import platform as p; p.system = lambda: 'Darwin'; p.machine = lambda: 'x86_64'"
    said = python(TESTS.parent, "-c", f"{pretend}; import hatch_build as b; print(b.C_FLAGS)")
    assert said.stdout.endswith(" -Xarch_x86_64 -mpopcnt\n")
