"""The gRPC metadata and the limits that the ladder and its command line share."""

from collections.abc import Iterable
from typing import Any

Metadata = tuple[tuple[str, str], ...]

CHUNK = 256 * 1024
"""Files are sent in pieces of this many bytes."""
CHALLENGE_GAMES, MOST_CHALLENGE_GAMES = 100, 1000

OWN_ERROR: Metadata = (("durak-error", "1"),)
"""This marks an error that the ladder itself raised, as gRPC and proxies use the same codes."""


def bearer(token: str) -> Metadata:
    """Returns the metadata that carries a token."""
    return (("authorization", f"Bearer {token}"),) if token else ()


def is_own_error(trailing: Iterable[Any]) -> bool:
    return OWN_ERROR[0] in trailing


def token_in(metadata: Iterable[Any]) -> str:
    """Returns the token that a call carries, or "" if it has none."""
    return str(dict(metadata).get("authorization", "")).removeprefix("Bearer ")
