"""The gRPC metadata that the ladder and its command line exchange."""

from collections.abc import Iterable
from typing import Any

Metadata = tuple[tuple[str, str], ...]

OWN_ERROR: Metadata = (("durak-error", "1"),)
"""Trails an error that the ladder raised, as gRPC and proxies answer UNAVAILABLE too."""


def bearer(token: str) -> Metadata:
    return (("authorization", f"Bearer {token}"),) if token else ()


def is_own_error(trailing: Iterable[Any]) -> bool:
    return OWN_ERROR[0] in trailing


def token_in(metadata: Iterable[Any]) -> str:
    return str(dict(metadata).get("authorization", "")).removeprefix("Bearer ")
