import pytest

from durak_referee.match import _close_idle_workers

collect_ignore = ["probe.py"]  # It is a bot, and not a test.


@pytest.fixture
def environment(sandbox, monkeypatch):
    """Sets variables for the referee, whose idle processes would keep the old ones."""
    _close_idle_workers()
    yield monkeypatch.setenv
    _close_idle_workers()
