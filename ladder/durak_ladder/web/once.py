"""Makes what depends on the install alone: once, and out of the way of other pages."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

T = TypeVar("T")

# However many visitors wait, they take one thread, and none that serves another page.
_maker = ThreadPoolExecutor(1, "once")


def once(make: Callable[..., T]) -> Callable[..., Awaitable[T]]:
    """Keeps every result, so `make` must raise for all but a fixed set of arguments."""
    made = cache(make)
    return lambda *arguments: asyncio.wrap_future(_maker.submit(made, *arguments))
