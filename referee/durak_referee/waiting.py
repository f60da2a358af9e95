"""Waiting for whichever happens first."""

import asyncio
from collections.abc import Iterable
from typing import Any


async def first_of(futures: Iterable[asyncio.Future[Any]], timeout: float | None = None) -> None:
    await asyncio.wait(futures, timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
