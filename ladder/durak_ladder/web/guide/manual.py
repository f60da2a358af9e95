"""Shows the manual as pages of the site, and serves the files that it links to."""

import mimetypes
import posixpath
import re
from collections.abc import AsyncIterator
from functools import cache, partial
from typing import NamedTuple
from urllib.parse import urlsplit

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse, StreamingResponse

from durak_ladder.errors import NotFoundError
from durak_ladder.project.source import files_in, project_files
from durak_ladder.web.guide.markdown import RenderedMarkdown, render_markdown
from durak_ladder.web.site import Site, TheSite

RULES = "docs/rules.md"
_CHUNK = 2**16

router = APIRouter(include_in_schema=False)


class Chapter(NamedTuple):
    title: str
    address: str
    summary: str


@router.get("/guide")
def contents(site: TheSite) -> Response:
    return HTMLResponse(site.render("guide/contents.html", chapters=_chapters()))


@router.get("/guide/{name}")
def chapter(site: TheSite, name: str) -> Response:
    return _page(site, f"docs/{name}.md")


@router.get("/rules")
def rules(site: TheSite) -> Response:
    return _page(site, RULES)


@router.get("/source/{name:path}")
def source(site: TheSite, name: str) -> Response:
    if name.endswith(("/", ".md")):
        return _page(site, name)
    kind = mimetypes.guess_type(name)[0] if name.startswith("docs/images/") else None
    return download(_read(name), kind or "text/plain")


def download(data: bytes, kind: str, save_as: str = "") -> Response:
    """Sends a file in pieces. Otherwise each slow reader would cost a copy of the whole file."""

    async def chunks() -> AsyncIterator[bytes]:
        for start in range(0, len(data), _CHUNK):
            yield data[start : start + _CHUNK]

    headers = {"content-length": str(len(data)), "cache-control": "no-cache"}
    if save_as:
        headers["content-disposition"] = f'attachment; filename="{save_as}"'
    return StreamingResponse(chunks(), media_type=kind, headers=headers)


def _page(site: Site, name: str) -> Response:
    values = {"page": _rendered(name), "chapters": _chapters(), "address": _address(name)}
    return HTMLResponse(site.render("guide/chapter.html", **values))


@cache
def _chapters() -> list[Chapter]:
    """Returns the pages that the README's table of the manual lists for authors."""
    readme = _read("README.md").decode()
    rows = readme.partition("| **author** ")[2].partition("| **")[0]
    found = re.findall(r"\[(.+)\]\((docs/.+\.md)\) \| (.+) \|", rows)
    return [Chapter(title, _address(name), words.replace("`", "")) for title, name, words in found]


@cache  # It stays small, as every name but those of the project's own files raises an error.
def _rendered(name: str) -> RenderedMarkdown:
    """Renders a Markdown file, or lists a folder's files if `name` ends in a slash."""
    if name.endswith("/") and (inside := files_in(name)):
        markdown = f"# `{name}`\n" + "".join(f"- [`{file}`]({file})\n" for file in inside)
    else:
        markdown = _read(name).decode()
    return render_markdown(markdown, partial(_relink, posixpath.dirname(name)))


def _read(name: str) -> bytes:
    if name not in project_files():
        raise NotFoundError("the guide has no such page or file: start from Take part")
    return project_files()[name]


def _relink(folder: str, link: str) -> str | None:
    """Returns the site's address for a link in `folder`, or None if it has no such file."""
    url = urlsplit(link)
    if url.scheme or not url.path:
        return link
    name = posixpath.normpath(posixpath.join(folder, url.path))
    if name in project_files():
        return _address(name) + (f"#{url.fragment}" if url.fragment else "")
    return _address(f"{name}/") if files_in(f"{name}/") else None


def _address(name: str) -> str:
    if name == RULES:
        return "/rules"
    page = re.fullmatch(r"docs/(.+)\.md", name)
    return f"/guide/{page[1]}" if page else f"/source/{name}"
