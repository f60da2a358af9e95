from contextlib import closing

import pytest
from fastapi import Request

from durak_ladder.errors import LimitError
from durak_ladder.settings import Settings
from durak_ladder.store.db.database import Store
from durak_ladder.store.people import users
from durak_ladder.web.account import registration
from durak_ladder.web.account.registration import HourlyLimit, Registration
from durak_ladder.web.site import address_of


def test_one_address_makes_only_so_many_users(tmp_path, monkeypatch):
    monkeypatch.setattr(registration, "NEW_USERS", 2)
    with closing(Store(tmp_path, create=True)) as store:
        desk = Registration(store, Settings(invite_code="code"))

        def join(name, address="192.0.2.1"):
            return desk.join(name, "code", address, browser=name)

        assert join("a") == join("a") != join("b") == join("b")
        with pytest.raises(LimitError, match="too many new users"):
            join("c")
        join("d", "192.0.2.2")
        with store.read() as db:
            assert [user.name for user in users.list_users(db)] == ["a", "b", "d"]


def test_a_limit_says_how_long_it_lasts_and_then_ends(monkeypatch):
    clock = [0]
    monkeypatch.setattr(registration, "monotonic", lambda: clock[0])
    limit = HourlyLimit(1, "tries")
    limit.count("192.0.2.1")
    clock[0] = 50 * 60 + 1
    with pytest.raises(LimitError, match="in 10 min"):
        limit.count("192.0.2.1")
    clock[0] = 3601
    limit.count("192.0.2.1")


def test_many_addresses_together_reach_a_limit_too(monkeypatch):
    monkeypatch.setattr(registration, "MOST_IN_ALL", 2)
    limit = HourlyLimit(1, "tries")
    limit.count("192.0.2.1")
    limit.count("192.0.2.2")
    with pytest.raises(LimitError, match="too many tries: try again"):
        limit.count("192.0.2.3")


def test_an_ipv6_network_counts_as_one_address():
    def counted_as(host):
        return address_of(Request({"type": "http", "client": (host, 1)}))

    apart = ("2001:db8::1", "2001:db8:0:1::1", "::ffff:192.0.2.1", "::ffff:192.0.2.2")
    assert len(set(map(counted_as, apart))) == len(apart)
    assert list(map(counted_as, ("2001:db8::2", "192.0.2.1"))) == list(map(counted_as, apart[::2]))
