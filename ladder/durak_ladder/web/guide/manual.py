"""The manual as pages of the site, and the files that it links to."""

import mimetypes
import posixpath
import re
from functools import partial
from typing import NamedTuple
from urllib.parse import urlsplit

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse

from durak_ladder.errors import NotFoundError
from durak_ladder.project.source import files_in, project_files
from durak_ladder.web.guide.downloads import download, once
from durak_ladder.web.guide.markdown import Prose, prose
from durak_ladder.web.site import Site, TheSite

RULES = "docs/rules.md"

router = APIRouter(include_in_schema=False)


class Chapter(NamedTuple):
    title: str
    address: str
    holds: str


@router.get("/guide")
async def contents(site: TheSite) -> HTMLResponse:
    return HTMLResponse(site.render("guide.html", chapters=await _chapters()))


@router.get("/guide/{name}")
async def chapter(site: TheSite, name: str) -> HTMLResponse:
    return await _page(site, f"docs/{name}.md")


@router.get("/rules")
async def rules(site: TheSite) -> HTMLResponse:
    return await _page(site, RULES)


@router.get("/source/{name:path}")
async def source(site: TheSite, name: str) -> Response:
    if name.endswith(("/", ".md")):
        return await _page(site, name)
    kind = mimetypes.guess_type(name)[0] if name.startswith("docs/images/") else None
    return download(await _file(name), kind or "text/plain")


async def _page(site: Site, name: str) -> HTMLResponse:
    page, chapters = await _prose(name), await _chapters()
    values = {"page": page, "chapters": chapters, "address": _address(name)}
    return HTMLResponse(site.render("guide_page.html", **values))


@once
def _chapters() -> list[Chapter]:
    """The authors' rows in the README's table of the manual."""
    readme = _read("README.md").decode()
    rows = readme.partition("| **author** ")[2].partition("| **")[0]
    found = re.findall(r"\[(.+)\]\((docs/.+\.md)\) \| (.+) \|", rows)
    return [Chapter(title, _address(name), holds.replace("`", "")) for title, name, holds in found]


@once
def _prose(name: str) -> Prose:
    """Of a page, or the list of a folder."""
    if name.endswith("/") and (inside := files_in(name)):
        markdown = f"# `{name}`\n" + "".join(f"- [`{file}`]({file})\n" for file in inside)
    else:
        markdown = _read(name).decode()
    return prose(markdown, partial(_relink, posixpath.dirname(name)))


def _read(name: str) -> bytes:
    if name not in project_files():
        raise NotFoundError("the guide has no such page or file: start from Take part")
    return project_files()[name]


_file = once(_read)


def _relink(folder: str, link: str) -> str | None:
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
