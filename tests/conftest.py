import os
import signal

import pytest
from support import lacking

from durak_referee.sandbox.doctor import diagnose
from durak_referee.spec import Sandbox


@pytest.fixture(scope="session", autouse=True)
def no_personal_settings(tmp_path_factory):
    os.environ["XDG_CONFIG_HOME"] = str(tmp_path_factory.mktemp("config"))
    for name in ("DURAK_SERVER", "DURAK_TOKEN", "DURAK_DB"):
        os.environ.pop(name, None)


@pytest.fixture(scope="session", autouse=True)
def ctrl_c_works():
    """A shell's background job ignores it, and so would the commands that the tests interrupt."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def sandbox():
    """Ask for this in any test that needs a working sandbox."""
    if problem := diagnose(Sandbox()):
        lacking(f"the sandbox does not work here: {problem.cause}. {problem.fix}")
