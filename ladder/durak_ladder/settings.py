"""An organiser's settings. docs/hosting.md describes each."""

import difflib
from dataclasses import Field, dataclass, field, fields
from pathlib import Path
from typing import Any

from durak_referee.errors import ArenaError
from durak_referee.manifest import read_toml
from durak_referee.spec import Sandbox, TimeControl
from durak_rules.events import SEAT_COUNTS

SETTINGS_FILE = "arena.toml"
DEFAULT_PORT = 7070
DEFAULT_WEB_PORT = 8080
_PATHS = ("tls_cert", "tls_key")


def _number(default: int, least: int = 1, most: int = 10**9) -> int:
    return field(default=default, metadata={"range": (least, most)})


@dataclass(frozen=True)
class Settings:
    host: str = "127.0.0.1"
    port: int = _number(DEFAULT_PORT, 0, 65535)
    web_port: int | None = field(default=None, metadata={"range": (0, 65535)})
    jobs: int = _number(0, 0, 1024)
    cluster: str = ""
    db: str = field(default="", repr=False)
    tls_cert: str = ""
    tls_key: str = ""
    insecure: bool = False
    sandbox: bool = True
    invite_code: str = ""

    seats: tuple[int, ...] = SEAT_COUNTS
    match_games: int = _number(60, 12, 1200)
    provisional_games: int = _number(600, 0)
    rest_margin: int = _number(20, 0)
    rest_games: int = _number(20_000, 0)

    bots_per_owner: int = _number(3)
    uploads_per_hour: int = _number(30)
    storage_per_owner_mb: int = _number(10_000)
    keep_free_mb: int = _number(200, 0)

    bank_ms: int = _number(TimeControl.bank_ms)
    move_ms: int = _number(TimeControl.move_ms, 0)
    memory_mb: int = _number(Sandbox.memory_mb, 64, 10**7)
    processes: int = _number(Sandbox.processes, 32, 10**5)
    scratch_mb: int = _number(Sandbox.scratch_mb, 1, 10**7)

    @property
    def limits(self) -> Sandbox:
        return Sandbox(self.memory_mb, self.processes, self.scratch_mb)


def load_settings(file: Path | None, **flags: object) -> Settings:
    """The file's values, under those flags that are not None."""
    values = {key.replace("-", "_"): v for key, v in read_toml(file).items()} if file else {}
    known = {setting.name: setting for setting in fields(Settings)}
    for key, value in values.items():
        assert file
        if key not in known:
            guess = difflib.get_close_matches(key, known, 1, 0)[0]
            raise ArenaError(f"{file}: there is no setting {key}. Did you mean {guess}?")
        if wanted := _wrong(known[key], value):
            found = f", not {value!r}" if known[key].repr else ""
            raise ArenaError(f"{file}: {key} must be {wanted}{found}")
        if key in _PATHS and value:
            values[key] = str(file.parent / Path(value).expanduser())
    if "seats" in values:
        values["seats"] = tuple(sorted(set(values["seats"])))
    values |= {key: value for key, value in flags.items() if value is not None}
    return Settings(**values)


def database_url(data: Path, flag: str | None) -> str:
    """The flag, or else the folder's `db` setting, whatever is wrong with its other ones."""
    file = data / SETTINGS_FILE
    if flag is not None or not file.is_file():
        return flag or ""
    return str(read_toml(file).get("db", ""))


def _wrong(setting: Field[Any], value: Any) -> str | None:
    """What the value should have been, if it is wrong."""
    if setting.name == "seats":
        listed = isinstance(value, list) and value
        fine = listed and all(type(seats) is int and seats in SEAT_COUNTS for seats in value)
        return None if fine else "a list of table sizes, such as [2, 3, 4]"
    if "range" in setting.metadata:
        least, most = setting.metadata["range"]
        if type(value) is not int or not least <= value <= most:
            return f"a whole number from {least:,} to {most:,}"
        if setting.name == "match_games" and value % 12:
            return "a multiple of 12, so that each bot has each seat equally often"
    elif type(value) is not type(setting.default):
        return "true or false" if isinstance(setting.default, bool) else "text in quotes"
    return None
