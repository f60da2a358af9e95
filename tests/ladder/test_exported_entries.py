"""Each entry of a final's export is a BOT, which runs in the sandbox as it did on the ladder."""

import shutil
import subprocess
from contextlib import closing

import pytest
from contests import FIRST, add_team
from support import durak, need_tool, write_bot

from durak_ladder.arena.ladder import Ladder
from durak_ladder.store.bots import versions
from durak_ladder.store.bots.versions import Quota, Upload
from durak_ladder.store.db.database import Store
from durak_ladder.store.people import users
from durak_referee.bots.arguments import find_bot, open_bots
from durak_referee.bots.entries import MARK
from durak_referee.bots.packing import digest_of, stage

LINES = "import sys\nfor line in sys.stdin:\n    if line.startswith('turn '): print(0, flush=True)"
BINARY = """#include <unistd.h>
int main(void) { return execlp("python", "python", "-P", "-m", "durak_client.house", "random", 0); }
"""


@pytest.mark.slow
def test_every_kind_of_entry_plays_from_the_export(tmp_path, sandbox):
    compiler = need_tool("cc", "apt install gcc")
    subprocess.run(
        [compiler, write_bot(tmp_path / "it.c", BINARY), "-o", tmp_path / "it"], check=True
    )
    write_bot(tmp_path / "lines/main.py", LINES)
    write_bot(tmp_path / "lines/bot.toml", 'run = "main.py"\nprotocol = "lines"')
    # A ladder may hold versions with dot-files that `files` does not name, even the mark's own.
    write_bot(tmp_path / "dotted/main.py", f"open('.weights')\n{FIRST}")
    write_bot(tmp_path / "dotted/bot.toml", 'name = "greedy"\nrun = "main.py"')
    for name in (".weights", f"{MARK}/file"):
        write_bot(tmp_path / "dotted" / name, "")
    bots = {
        "script": stage(write_bot(tmp_path / "a.py", FIRST), "a.py", tmp_path / "script"),
        "binary": stage(tmp_path / "it", "it", tmp_path / "binary"),
        **{name: find_bot(str(tmp_path / name), tmp_path) for name in ("lines", "dotted")},
    }
    with closing(Store(tmp_path / "data", create=True)) as store:
        for name, bot in bots.items():
            token, ladder = add_team(store, name.upper()), Ladder(store)
            upload = Upload(name, digest_of(bot), bot.run, 1, line_tables=bot.line_tables)
            shutil.copytree(bot.folder, ladder.files.folder(upload.digest))
            with ladder.changing() as db:
                user = users.authenticate(db, token)
                version, _ = versions.add_version(db, user, upload, Quota(1, 1))
                versions.record_qualifier(db, version.id, None, "")
    write_bot(tmp_path / "data/arena.toml", "closes_at = 2020-01-01T00:00:00Z")
    durak("final", "run", "--games", 12, "--data", "data", cwd=tmp_path)
    durak("final", "export", "season", "--data", "data", cwd=tmp_path)

    folders = [str(tmp_path / f"season/teams/{name.upper()}/bot") for name in bots]
    done = durak("match", *folders, "--deals", 1, "--no-mirror")
    assert "forfeited" not in done.stderr
    assert "--no-sandbox: script, binary, lines, dotted" in done.stderr
    with open_bots([f"{folders[2]}/main.py"]) as (lines,):
        assert lines.sandbox and lines.line_tables
