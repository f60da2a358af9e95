"""Makes what depends on the install alone: once, and out of the way of other pages.

The arena itself and the starter kits, for whoever has only the site's address.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from fastapi import APIRouter
from fastapi.responses import StreamingResponse

from durak_ladder.errors import NotFoundError
from durak_ladder.project.kits import KIT_NAME, KITS, Language, kit_archive
from durak_ladder.project.source import source_archive

T = TypeVar("T")

# However many visitors wait, they take one thread, and none that serves another page.
_maker = ThreadPoolExecutor(1, "once")


def once(make: Callable[..., T]) -> Callable[..., Awaitable[T]]:
    """Keeps every result, so `make` must raise for all but a fixed set of arguments."""
    made = cache(make)
    return lambda *arguments: asyncio.wrap_future(_maker.submit(made, *arguments))


# pip would take a name with a hyphen for that of a release, and keep its first build for ever.
ARENA = "/durak_arena.tar.gz"
_CHUNK = 2**16

router = APIRouter(include_in_schema=False)
_source_archive, _kit_archive = once(source_archive), once(kit_archive)


@router.get(ARENA)
async def arena() -> StreamingResponse:
    return download(await _source_archive(), "application/gzip", ARENA.lstrip("/"))


@router.get("/kits/{language}.zip")
async def kit(language: str) -> StreamingResponse:
    if language not in KITS:
        raise NotFoundError(f"there are kits for {', '.join(KITS)}: pick one under Take part")
    archive = await _kit_archive(Language(language))
    return download(archive, "application/zip", f"{KIT_NAME}-{language}.zip")


def download(data: bytes, kind: str, save_as: str = "") -> StreamingResponse:
    """In pieces, or each slow reader would cost a copy of the whole."""

    async def chunks() -> AsyncIterator[bytes]:
        for start in range(0, len(data), _CHUNK):
            yield data[start : start + _CHUNK]

    headers = {"content-length": str(len(data)), "cache-control": "no-cache"}
    if save_as:
        headers["content-disposition"] = f'attachment; filename="{save_as}"'
    return StreamingResponse(chunks(), media_type=kind, headers=headers)
