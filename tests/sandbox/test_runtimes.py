"""Python, Node and Java work in the sandbox, however the host reaches them."""

import os
import shutil
import site
import subprocess
import sys
from pathlib import Path

import pytest
from sandbox.helpers import DEFAULTS, forfeits, play
from support import TESTS, durak, need_tool, sdk_bot, write_bot

from durak_referee.doctor import run_inside
from durak_referee.errors import NoStartError

pytestmark = pytest.mark.usefixtures("sandbox")


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)
    return path


def inside(*command):
    done = run_inside(command, DEFAULTS)
    assert done.returncode == 0, done.stdout
    return done.stdout.splitlines()[-1]


@pytest.mark.parametrize("flag", ["--symlinks", pytest.param("--copies", marks=pytest.mark.slow)])
def test_python_is_reached_through_a_chain_of_links_and_their_folders_stay_hidden(tmp_path, flag):
    home, real = tmp_path / "home", Path(sys._base_executable).resolve()
    link(home / ".local/share/python/newest", real.parent.parent)
    link(home / "versions/python", f"../.local/share/python/newest/bin/{real.name}")
    python = link(home / ".local/bin/python3", "../../versions/python")
    venv = link(tmp_path / "shortcut", "home") / "project/venv"
    subprocess.run([python, "-m", "venv", "--without-pip", flag, home / "project/venv"], check=True)
    (packages,) = venv.glob("lib/*/site-packages")
    ours = site.getsitepackages()[0]
    (packages / "arena.pth").write_text(f"{home}/edited\nimport site; site.addsitedir({ours!r})")
    folders = (".", ".local/bin", ".local/lib", ".local/share/python", "project", "edited")
    secrets = [str(write_bot(home / folder / "secret", "")) for folder in folders]
    seen = f"print([*filter(os.path.exists, {secrets})], {str(home / 'edited')!r} in sys.path)"
    bot = sdk_bot(tmp_path / "bot.py", before=seen)

    (venv.parent / "work").mkdir()
    command = ["../venv/bin/python", "-m", "durak_cli", "match", "--sandbox", bot, "greedy"]
    flags = ["--deals", "1", "--no-mirror", "--logs", tmp_path]
    done = subprocess.run([*command, *flags], cwd=venv.parent / "work", capture_output=True)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "bot.log").read_text() == "[] True\n"


@pytest.mark.slow
def test_the_doctor_starts_node_and_java_through_links_and_names_a_shim(tmp_path):
    # Like the real Node and Java, these scripts need files that lie near their real paths.
    script = '#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/{}"\n'
    write_bot(tmp_path / "conda/lib/jvm/bin/java", script.format("../../libz.so")).chmod(0o755)
    write_bot(tmp_path / "conda/lib/libz.so", "")
    (tmp_path / "conda/conda-meta").mkdir()
    link(tmp_path / "conda/bin/java", "../lib/jvm/bin/java")
    link(tmp_path / "bin/java", link(tmp_path / "chosen", "conda") / "bin/java")
    write_bot(tmp_path / "shims/node", script.format("../lib/versions")).chmod(0o755)
    write_bot(tmp_path / "lib/versions", "")
    path = f"{tmp_path / 'bin'}:{tmp_path / 'shims'}:{os.environ['PATH']}"
    said = durak("doctor", env=os.environ | {"PATH": path}).stdout
    assert f".jar bots run on {tmp_path}/bin/java" in said
    assert f".js bots cannot run: {tmp_path}/shims/node fails" in said and "own bin folder" in said


@pytest.mark.slow
def test_bubblewrap_and_its_helpers_may_lie_outside_usr(tmp_path):
    for name in ("bwrap", "prlimit", "setpriv"):
        (tmp_path / name / "bin").mkdir(parents=True)
        copy = shutil.copy(shutil.which(name), tmp_path / name / "bin")
        link(tmp_path / "bin" / name, link(tmp_path / "chosen" / name, copy))
    path = f"{tmp_path / 'bin'}:{os.environ['PATH']}"
    assert "The sandbox works" in durak("doctor", env=os.environ | {"PATH": path}).stdout


def test_python_finds_its_user_its_machine_and_time_zones():
    code = """if True:
        import getpass, grp, os, pwd, socket, zoneinfo
        zoneinfo.ZoneInfo("Europe/Paris")
        names = ("localhost", socket.gethostname())
        print(getpass.getuser(), pwd.getpwuid(os.getuid()).pw_dir, grp.getgrgid(os.getgid())[0],
              len(pwd.getpwall()), *map(socket.gethostbyname, names))
    """
    assert inside(sys.executable, "-c", code) == "nobody /tmp nogroup 2 127.0.0.1 127.0.0.1"


def test_node_finds_its_user_and_its_machine():
    code = "dns.lookup('localhost', 4, (_, at) => console.log(os.userInfo().username, at))"
    assert inside(need_tool("node", "apt install nodejs"), "-e", code) == "nobody 127.0.0.1"


@pytest.mark.slow
def test_java_finds_its_user_and_its_machine():
    need_tool("javac", "apt install default-jdk-headless")
    source = """class Who { public static void main(String[] none) throws Exception {
        var machine = java.net.InetAddress.getLocalHost();
        System.out.println(System.getProperty("user.name") + " " + machine);
    } }"""
    script = 'echo "$1" > Who.java && java Who.java'
    assert inside("sh", "-c", script, "sh", source) == "nobody sandbox/127.0.0.1"


@pytest.mark.slow
def test_node_collects_its_garbage_before_it_reaches_the_memory_limit():
    need_tool("node", "apt install nodejs")
    result = play(TESTS / "bots/node-heap", deals=4, time_control=None)
    assert not forfeits(result) and result.bots[0].peak_memory > 300 * 10**6


@pytest.mark.slow
def test_java_takes_the_bots_own_flags_and_its_refusal_is_passed_on(tmp_path):
    source = TESTS / "bots/java-flags/Bot.java"
    javac = need_tool("javac", "apt install default-jdk-headless")
    subprocess.run([javac, "-d", tmp_path, source], check=True)
    write_bot(tmp_path / "go.sh", "#!/bin/sh\nexec java -XX:+UseG1GC -cp . Bot")

    def run(command):
        (tmp_path / "bot.toml").write_text(f'run = "{command}"\nprotocol = "lines"')
        return play(tmp_path)

    for command in ("java -XX:+UseParallelGC -cp . Bot", "java -Xms1g -cp . Bot", "go.sh"):
        assert not forfeits(run(command)), command
    with pytest.raises(NoStartError) as caught:
        run("java -Xms64m -Xmx32m -cp . Bot")
    assert "Initial heap size" in caught.value.log


@pytest.mark.slow
def test_javas_heap_is_seven_tenths_of_the_limit_and_its_collector_is_the_serial_one():
    java = need_tool("java", "apt install default-jre-headless")
    said = run_inside([java, "-XX:+PrintCommandLineFlags", "-version"], DEFAULTS).stdout
    assert f"-XX:MaxHeapSize={716 << 20} " in said and "-XX:+UseSerialGC" in said
