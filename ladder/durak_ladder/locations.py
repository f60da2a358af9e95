"""Finds a ladder's port and database, for commands that need none of its other settings."""

import ipaddress
from pathlib import Path

from durak_referee.config_files import read_toml

SETTINGS_FILE = "arena.toml"
DEFAULT_PORT = 7070


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def database_url(data: Path, flag: str | None) -> str:
    """Returns the flag, or else the folder's `db` setting, even if its other settings are wrong."""
    file = data / SETTINGS_FILE
    if flag is not None or not file.is_file():
        return flag or ""
    return str(read_toml(file).get("db", ""))


def is_wildcard(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_unspecified
    except ValueError:
        return False


def join_address(host: str, port: int) -> str:
    return f"[{host.strip('[]')}]:{port}" if ":" in host else f"{host}:{port}"
