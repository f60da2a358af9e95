import gc
import os
import signal

import pytest
from hypothesis import settings
from support import lacking

from durak_referee.doctor import diagnose
from durak_referee.spec import Sandbox

# Every run tries the same examples, however busy the machine is.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# At its usual threshold, the garbage collector takes much of the time of imports and large tests.
gc.set_threshold(100_000)

# Folders with long tests come first, so that no worker is left with a long test at the end.
FIRST_FOLDERS = ["kits", "referee", "released", "web", "cli", "ladder", "sandbox"]


def pytest_collection_modifyitems(items):
    ranks = {folder: rank for rank, folder in enumerate(FIRST_FOLDERS)}
    items.sort(key=lambda item: ranks.get(item.path.parent.name, len(ranks)))


def pytest_collection_finish():
    gc.freeze()  # spares later collections a walk through all the imported modules


@pytest.fixture(scope="session", autouse=True)
def no_personal_settings(tmp_path_factory):
    os.environ["XDG_CONFIG_HOME"] = str(tmp_path_factory.mktemp("config"))
    for name in ("DURAK_SERVER", "DURAK_TOKEN", "DURAK_DB", "DURAK_DATA"):
        os.environ.pop(name, None)


@pytest.fixture(scope="session", autouse=True)
def ctrl_c_and_ctrl_z_work():
    """A shell's background job ignores these keys, as would the commands that tests interrupt."""
    signal.signal(signal.SIGTSTP, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def sandbox():
    """Any test that needs a working sandbox must ask for this fixture."""
    if problem := diagnose(Sandbox()):
        lacking(f"the sandbox does not work here: {problem.cause}. {problem.fix}")
