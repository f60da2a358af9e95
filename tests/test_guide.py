import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hosting import Arena
from support import TESTS


@pytest.mark.slow
def test_the_guide_leads_to_a_proven_improvement_on_a_ladder(tmp_path, sandbox):
    page = (TESTS.parent / "docs/improving-a-bot.md").read_text()
    script = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL))
    with Arena(tmp_path).without_search() as arena:
        env = os.environ | {
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "DURAK_SERVER": arena.server,
            "DURAK_TOKEN": arena.add_user("ann"),
        }
        done = subprocess.run(
            ["sh", "-e", "-c", script],
            cwd=tmp_path,
            env=env,
            input="q\n",  # leaves `durak play`
            capture_output=True,
            text=True,
        )
    assert done.returncode == 0, done.stderr
    assert "Passed (H1)" in done.stdout and "mine@1 has qualified" in done.stdout
