"""Reads and checks an organiser's settings. docs/hosting.md describes each."""

import ipaddress
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    Field,
    ValidationInfo,
    field_validator,
)

from durak_ladder.locations import DEFAULT_PORT, SETTINGS_FILE
from durak_referee.config_files import RuleError, checked, read_toml
from durak_referee.spec import Sandbox, TimeControl
from durak_rules.events import SEAT_COUNTS

DEFAULT_WEB_PORT = 8080
_HOST = r"(\[[0-9a-fA-F:.]+\]|[\w.-]+)"
_TERMS = """title closes_at seats match_games bank_ms move_ms memory_mb processes scratch_mb sandbox
    keep_free_mb"""


def _number(default: int | None, least: int = 1, most: int = 10**9) -> Any:
    wanted = f"a whole number from {least:,} to {most:,}"
    return Field(default, ge=least, le=most, description=wanted)


def _from_the_folder(name: str, info: ValidationInfo) -> str:
    try:
        return str(info.context / Path(name).expanduser()) if name and info.context else name
    except (RuntimeError, ValueError):
        raise RuleError("names a home folder that is not known: write the whole path") from None


def _network(text: str) -> str:
    return str(ipaddress.ip_network(text.strip(), strict=False))


FileName = Annotated[str, AfterValidator(_from_the_folder)]
"""A file's name, which is written relative to the settings file."""
TableSize = Annotated[int, Field(ge=min(SEAT_COUNTS), le=max(SEAT_COUNTS))]


class Settings(BaseModel, frozen=True, strict=True, extra="forbid", hide_input_in_errors=True):
    host: str = "127.0.0.1"
    port: int = _number(DEFAULT_PORT, 0, 65535)
    web_port: int | None = _number(None, 0, 65535)
    jobs: int = _number(0, 0, 1024)
    cluster: str = ""
    db: str = Field(default="", repr=False)
    tls_cert: FileName = ""
    tls_key: FileName = ""
    insecure: bool = False
    sandbox: bool = True
    invite_code: str = ""

    title: str = Field(
        default="Durak Arena",
        min_length=1,
        max_length=80,
        description="text in quotes, of 1 to 80 characters",
    )
    about: FileName = ""
    closes_at: AwareDatetime | None = Field(
        default=None,
        description="a date, time and offset without quotes, such as 2027-03-01T23:59:00+01:00",
    )
    public_url: str = Field(
        default="",
        pattern=rf"^((?i:https?)://{_HOST}(:[0-9]{{1,5}})?/?)?$",
        description='an address without a path, such as "https://arena.example"',
    )
    public_server: str = Field(
        default="",
        pattern=rf"^({_HOST}:[0-9]{{1,5}})?$",
        description='a host and a port, such as "arena.example:443"',
    )
    trusted_proxies: tuple[Annotated[str, AfterValidator(_network)], ...] | None = Field(
        default=None,
        strict=False,
        description='a list of IP addresses or networks, such as ["10.0.0.5", "10.1.0.0/16"]',
    )

    seats: tuple[TableSize, ...] = Field(
        default=SEAT_COUNTS,
        strict=False,  # or a list would not pass for a tuple
        min_length=1,
        description="a list of table sizes, such as [2, 3, 4]",
    )
    match_games: int = _number(60, 12, 1200)
    provisional_games: int = _number(600, 0)
    rest_margin: int = _number(20, 0)
    rest_games: int = _number(20_000, 0)

    bots_per_owner: int = _number(3)
    uploads_per_hour: int = _number(30)
    challenges_per_day: int = _number(50, 0)
    storage_per_owner_mb: int = _number(10_000)
    keep_free_mb: int = _number(200, 0)

    play_games: int = _number(8, 0, 1000)
    play_games_each: int = _number(4, 1, 1000)
    play_idle_seconds: int = _number(300, 1, 86_400)

    bank_ms: int = _number(TimeControl.bank_ms)
    move_ms: int = _number(TimeControl.move_ms, 0)
    memory_mb: int = _number(Sandbox.memory_mb, 64, 10**7)
    processes: int = _number(Sandbox.processes, 32, 10**5)
    scratch_mb: int = _number(Sandbox.scratch_mb, 1, 10**7)

    @property
    def limits(self) -> Sandbox:
        return Sandbox(self.memory_mb, self.processes, self.scratch_mb)

    @property
    def terms(self) -> dict[str, Any]:
        """The settings that contestants rely on, as JSON. Commands take these from the server."""
        return self.model_dump(mode="json", include=set(_TERMS.split()))

    def under(self, terms: dict[str, Any]) -> "Settings":
        """Returns these settings with the server's `terms` in place of their own."""
        return Settings.model_validate(dict(self) | terms, strict=False)

    @field_validator("public_url")
    @classmethod
    def _one_spelling(cls, url: str) -> str:
        return url.lower().removesuffix("/")

    @field_validator("seats")
    @classmethod
    def _each_once(cls, seats: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(sorted(set(seats)))

    @field_validator("match_games")
    @classmethod
    def _fair_to_each_seat(cls, games: int) -> int:
        if games % 12:
            why = "so that each bot has each seat equally often"
            raise RuleError(f"must be a multiple of 12, {why}, not {games}")
        return games


def settings_file(data: Path) -> Path | None:
    return data / SETTINGS_FILE if (data / SETTINGS_FILE).is_file() else None


def load_settings(file: Path | None, **flags: object) -> Settings:
    """Reads the settings file. A flag that is not None overrides the file's value."""
    settings = Settings()
    if file:
        values = {key.replace("-", "_"): value for key, value in read_toml(file).items()}
        settings = checked(Settings, values, file, context=file.parent)
    return settings.model_copy(update={key: v for key, v in flags.items() if v is not None})
