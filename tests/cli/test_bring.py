"""`durak bring` fetches a bot's packages, for the platform of its ladder."""

import os
import platform
import sys
import zipfile
from dataclasses import replace
from importlib.metadata import version

import httpx
import pytest
from cli.helpers import with_only_greedy
from hosting import Arena
from packaging.tags import sys_tags
from support import durak, sdk_bot, write_bot

from durak_cli.author.bring import fetch
from durak_referee.errors import ArenaError
from durak_referee.running.host import this_platform

NUMPY = version("numpy")


def wheel(folder, name, number, tag="py3-none-any", needs=()):
    with zipfile.ZipFile(folder / f"{name}-{number}-{tag}.whl", "w") as file:
        about = f"Metadata-Version: 2.1\nName: {name}\nVersion: {number}\n"
        info = f"{name}-{number}.dist-info"
        file.writestr(f"{name}/__init__.py", f"TAG = {tag!r}")
        file.writestr(f"{info}/METADATA", about + "".join(f"Requires-Dist: {n}\n" for n in needs))
        file.writestr(f"{info}/WHEEL", f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n")
        file.writestr(f"{info}/RECORD", "")


@pytest.fixture
def index(tmp_path, monkeypatch):
    """Makes uv see only the wheels in this folder."""
    (folder := tmp_path / "wheels").mkdir()
    for number in (NUMPY, "99"):
        wheel(folder, "numpy", number)
    wheel(folder, "model", "1", needs=["numpy", "helper; python_version < '3.9'"])
    wheel(folder, "helper", "1")
    wheel(folder, "greedy_one", "1", needs=["numpy>=99"])
    (tmp_path / "uv.toml").write_text(f"[pip]\nno-index = true\nfind-links = ['{folder}']")
    monkeypatch.setenv("UV_CONFIG_FILE", str(tmp_path / "uv.toml"))
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "cache"))
    return folder


def brought(folder):
    return sorted(path.parent.name for path in folder.glob("python-packages/*/__init__.py"))


def test_builds_and_conditions_follow_the_ladder_and_not_this_machine(tmp_path, index):
    for number, tag in enumerate(["2_17_aarch64", "2_28_aarch64", "2_34_aarch64", "2_28_x86_64"]):
        wheel(index, "native", number, f"cp38-cp38-manylinux_{tag}")
    there = {"processor": "aarch64", "c_library": "glibc 2.30", "runtimes": {"python": "3.8.1"}}
    pins = {"numpy": NUMPY, "--index-url=nowhere\nx": "1"}
    ladder = replace(this_platform(), **there, python_packages=pins)
    assert fetch(["native", "model"], tmp_path, ladder) == ["helper==1", "model==1", "native==1"]
    assert "2_28_aarch64" in (tmp_path / "python-packages/native/__init__.py").read_text()


def test_this_machine_gets_the_newest_build_that_it_can_run(tmp_path, index, monkeypatch):
    """It claims to be a Mac, which uv would take for macOS 13 if it were told so."""
    wheel(index, "native", 1, "py3-none-macosx_13_0_universal2")
    wheel(index, "native", 2, str(next(sys_tags())))
    here = replace(this_platform(), system="Darwin")
    monkeypatch.setattr("durak_cli.author.bring.this_platform", lambda: here)
    assert fetch(["native"], tmp_path, here) == ["native==2"]


def test_a_second_package_joins_the_first_and_a_failure_changes_nothing(tmp_path, index):
    folder = tmp_path / "my bot"
    manifest = write_bot(folder / "Bot.toml", "")
    manifest.write_bytes(b'\xef\xbb\xbfrun = "bot.py" # mine\r\nFiles = "*.py"\r\n')
    durak("bring", folder, "model", "--here")
    durak("bring", folder, "helper", "MODEL==1", "--here")
    written = manifest.read_text()
    assert written.splitlines() == [
        'run = "bot.py" # mine',
        'Files = ["*.py", "python-packages"]',
        'packages = ["MODEL==1", "helper"]',
    ]
    assert "numpy" in durak("bring", folder, "greedy_one", "--here", status=1).stderr
    assert "not a package" in durak("bring", folder, "../x", "--here", status=1).stderr
    assert (manifest.read_text(), brought(folder)) == (written, ["helper", "model"])
    assert sorted(os.listdir(folder)) == ["Bot.toml", "python-packages"]


def test_a_folder_that_the_author_filled_is_kept(tmp_path, index):
    write_bot(tmp_path / "python-packages/mine/__init__.py", "")
    with pytest.raises(ArenaError, match="was not made by this command"):
        fetch(["model"], tmp_path, this_platform())
    assert brought(tmp_path) == ["mine"]


@pytest.mark.parametrize("bot", ["b", "b --sandbox", "b/bot.py", f"{sys.executable} b/bot.py"])
def test_what_is_brought_is_found_and_shadows_nothing(tmp_path, sandbox, bot):
    for name in ("numpy", "grpc", "json"):
        write_bot(tmp_path / f"b/python-packages/{name}.py", "raise SystemExit('shadowed')")
    write_bot(tmp_path / "b/python-packages/model.py", "import json, numpy; print('loaded')")
    sdk_bot(tmp_path / "b/bot.py", before="import model")
    (tmp_path / "b/bot.toml").write_text('run = "bot.py"')
    bot, *flags = bot.split() if "--" in bot else [bot]
    flags += ["--deals", 1, "--no-mirror", "--logs", "."]
    durak("match", f"it={bot}", "greedy", *flags, cwd=tmp_path)
    assert (tmp_path / "it.log").read_text() == "loaded\n"


@pytest.mark.slow
def test_onnxruntime_is_brought_for_a_ladder_and_qualifies_there(tmp_path, sandbox):
    folder = tmp_path / "mine"
    durak("new", folder)
    use = """
        import numpy, onnxruntime.datasets
        threads = len(os.listdir("/proc/self/task"))
        session = onnxruntime.InferenceSession(onnxruntime.datasets.get_example("mul_1.onnx"))
        session.run(None, {"X": numpy.ones((3, 2), "float32")})
        assert len(os.listdir("/proc/self/task")) == threads, "it has started a pool of threads"
    """
    sdk_bot(folder / "bot.py", before=use)
    with with_only_greedy(Arena(tmp_path)) as arena:
        published = httpx.get(f"{arena.site}/api/platform").json()
        assert published["processor"] == platform.machine()
        assert published["c_library"] == os.confstr("CS_GNU_LIBC_VERSION")
        assert published["runtimes"]["python"] == platform.python_version()
        assert published["python_packages"]["numpy"] == NUMPY
        for shown in (httpx.get(f"{arena.site}/take-part").text, arena.durak("platform").stdout):
            assert published["c_library"] in shown and NUMPY in shown
        token = arena.add_user("ann")
        refused = arena.durak("submit", folder, "--wait", token=token, status=1)
        assert "durak bring" in refused.stderr
        arena.durak("bring", folder, "onnxruntime")
        assert "onnxruntime" in brought(folder) and "numpy" not in brought(folder)
        assert "to `run`" in arena.durak("submit", f"{folder} -v", token=token, status=1).stderr
        assert (
            "net@1 has qualified"
            in arena.durak("submit", f"net={folder}", "--wait", token=token).stdout
        )
