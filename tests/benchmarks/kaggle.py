"""Measures another arena's speed, to set beside ours.

kaggle-environments makes 850 decisions a second. It plays another game, ConnectX, so the comparison
is rough. Two trivial agents run as functions inside its process, and imports are not timed.
"""

import subprocess
import tempfile
import venv
from contextlib import contextmanager
from pathlib import Path

from durak_ladder.executors.this_machine import cores

PACKAGE = "kaggle-environments==1.33.2"
# Its other dependencies, gigabytes of them, are for other games.
NEEDS = ["jsonschema==4.26.0", "requests==2.34.2", "numpy==2.4.6"]


@contextmanager
def installed():
    """Yields the Python of a throw-away environment."""
    with tempfile.TemporaryDirectory() as folder:
        venv.create(folder, with_pip=True)
        python = Path(folder, "bin/python")
        pip = [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        subprocess.run([*pip, *NEEDS], check=True)
        subprocess.run([*pip, "--no-deps", PACKAGE], check=True)
        yield python


def decisions_a_second(python):
    """Adds up the speeds of one process on each core, as our matches use all cores too."""
    command = [python, "-I", Path(__file__).with_name("connectx.py")]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(cores())]
    outputs = [run.communicate()[0] for run in runs]
    assert not any(run.returncode for run in runs)
    return sum(float(output.split()[-1]) for output in outputs)
