from datetime import UTC, datetime
from pathlib import Path

import pytest

from durak_ladder.settings import Settings, load_settings
from durak_referee.errors import ArenaError


def loaded(tmp_path, text, **flags):
    (tmp_path / "arena.toml").write_text(text)
    return load_settings(tmp_path / "arena.toml", **flags)


@pytest.mark.parametrize(
    ("line", "key", "value"),
    [
        ("seats = [4, 2, 2]", "seats", (2, 4)),
        ("WEB-PORT = 0", "web_port", 0),
        ("match_games = 1_200", "match_games", 1200),
        ('tls_key = ""', "tls_key", ""),
        (
            "closes_at = 2031-03-01 13:00:00+01:00",
            "closes_at",
            datetime(2031, 3, 1, 12, tzinfo=UTC),
        ),
        ('public_url = "HTTPS://Arena.example/"', "public_url", "https://arena.example"),
        ('trusted_proxies = ["::1", "10.1.2.3/8"]', "trusted_proxies", ("::1/128", "10.0.0.0/8")),
        ('tls_key = "/keys//k.pem"', "tls_key", "/keys/k.pem"),
    ],
)
def test_a_setting_is_read(tmp_path, line, key, value):
    assert dict(loaded(tmp_path, line)) == dict(Settings()) | {key: value}


def test_only_the_files_paths_are_relative_to_it(tmp_path):
    settings = loaded(tmp_path, 'tls_cert = "a"\ntls_key = "~/b"')
    assert (settings.tls_cert, settings.tls_key) == (str(tmp_path / "a"), str(Path.home() / "b"))
    assert loaded(tmp_path, 'tls_cert = "a"', tls_cert="c").tls_cert == "c"


PORT = "port must be a whole number from 0 to 65,535, not"
DEADLINE = (
    "closes_at must be a date, time and offset without quotes, "
    "such as 2027-03-01T23:59:00+01:00, not"
)
SEATS = "seats must be a list of table sizes, such as [2, 3, 4], not"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("port = true", f"{PORT} True"),
        ('port = "5"', f"{PORT} '5'"),
        ("port = 5.0", f"{PORT} 5.0"),
        ("web_port = 65536", f"web_{PORT} 65536"),
        ("closes_at = 2031-03-01T12:00:00", f"{DEADLINE} 2031-03-01T12:00:00"),
        ("closes_at = 2031-03-01", f"{DEADLINE} 2031-03-01"),
        ('closes_at = "2031-03-01T12:00:00Z"', f"{DEADLINE} '2031-03-01T12:00:00Z'"),
        (
            'public_url = "https://a.example/durak"',
            'public_url must be an address without a path, such as "https://arena.example", '
            "not 'https://a.example/durak'",
        ),
        (
            'trusted_proxies = ["nginx"]',
            "trusted_proxies must be a list of IP addresses or networks, such as "
            """["10.0.0.5", "10.1.0.0/16"], not ['nginx']""",
        ),
        ("sandbox = 0", "sandbox must be true or false, not 0"),
        ("invite_code = 1234", "invite_code must be text in quotes, not 1234"),
        ("seats = []", f"{SEATS} []"),
        ("seats = 2", f"{SEATS} 2"),
        ("seats = [2, 3.0]", f"{SEATS} [2, 3.0]"),
        ('seats = ["2"]', f"{SEATS} ['2']"),
        ('db = ["postgresql://me:sesame@one/live"]', "db must be text in quotes"),
        ('dbs = "postgresql://me:sesame@one/live"', "there is no setting dbs. Did you mean db?"),
        ('"\\u001bport" = 1', "there is no setting \\x1bport. Did you mean port?"),
        (
            'tls_key = "~no-such-user/k"',
            "tls_key names a home folder that is not known: write the whole path",
        ),
    ],
)
def test_a_wrong_setting_is_refused_in_our_own_words(tmp_path, line, message):
    with pytest.raises(ArenaError) as caught:
        loaded(tmp_path, line)
    assert str(caught.value) == f"{tmp_path / 'arena.toml'}: {message}"


def test_printed_settings_hold_no_password():
    assert "sesame" not in repr(Settings(db="postgresql://me:sesame@one/live"))
