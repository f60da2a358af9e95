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


@pytest.fixture(scope="session", autouse=True)
def no_personal_settings(tmp_path_factory):
    os.environ["XDG_CONFIG_HOME"] = str(tmp_path_factory.mktemp("config"))
    for name in ("DURAK_SERVER", "DURAK_TOKEN", "DURAK_DB"):
        os.environ.pop(name, None)


@pytest.fixture(scope="session", autouse=True)
def ctrl_c_and_ctrl_z_work():
    """A shell's background job ignores them, and so would the commands that the tests interrupt."""
    signal.signal(signal.SIGTSTP, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def sandbox():
    """Ask for this in any test that needs a working sandbox."""
    if problem := diagnose(Sandbox()):
        lacking(f"the sandbox does not work here: {problem.cause}. {problem.fix}")
