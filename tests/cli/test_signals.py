"""A signal that comes in the middle of work stops a command quietly."""

import signal

import pytest
import sqlalchemy as sa

from durak_cli.admin.signals import uninterrupted
from durak_ladder.store.db.database import Store


@pytest.mark.parametrize(("signals", "steps"), [(1, ["sent", "ended"]), (2, ["sent"])])
def test_the_first_signal_waits_for_the_end_of_the_block_and_the_second_does_not(signals, steps):
    done = []
    with pytest.raises(KeyboardInterrupt), uninterrupted():
        for _ in range(signals):
            signal.raise_signal(signal.SIGINT)
            done.append("sent")
        done.append("ended")
    assert done == steps and signal.getsignal(signal.SIGINT) is signal.default_int_handler


@pytest.mark.parametrize(("error", "is_logged"), [(SystemExit, False), (MemoryError, True)])
def test_the_pool_does_not_log_a_stop_as_its_own_error(tmp_path, caplog, error, is_logged):
    def strike(*_):
        raise error

    store = Store(tmp_path, create=True)
    sa.event.listen(store.engine, "reset", strike, once=True)
    try:
        with store.read():
            pass
    except SystemExit:
        assert error is SystemExit
    store.close()
    assert ("Exception during reset" in caplog.text) == is_logged
