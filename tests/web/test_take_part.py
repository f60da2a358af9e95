"""The site's address is enough to get the kits, the arena itself and the authors' guide."""

import io
import re
import tarfile
import zipfile
from html import unescape
from urllib.parse import urldefrag, urljoin

import pytest
from visiting import new_ladder, visitor

from durak_cli.author.new import new
from durak_ladder.project.kits import Language
from durak_ladder.web.guide.markdown import render_markdown


@pytest.fixture(scope="module")
def get(tmp_path_factory):
    with new_ladder(tmp_path_factory.mktemp("take part")) as ladder:
        yield visitor(ladder, play_games=0)


def source_on(page):
    [address] = re.findall(r"^pip install ([^<]+)", page.text, re.M)
    return unescape(address)


def test_the_install_command_leads_to_the_source(get):
    download = get(source_on(get("/take-part")).removeprefix("http://127.0.0.1"))
    with tarfile.open(fileobj=io.BytesIO(download.content)) as archive:
        files = {e.name.partition("/")[2]: archive.extractfile(e).read() for e in archive}
    assert {"hatch_build.py", "referee/durak_rules/position.pxd", "docs/rules.md"} <= files.keys()
    assert not [name for name in files if name.endswith((".so", ".pyc", "arena.toml"))]


def test_the_address_that_one_visitor_uses_is_never_shown_to_another(get):
    for host, shown in [
        ("arena.example", "http://arena.example/durak_arena.tar.gz"),
        ("[::1]:81", "'http://[::1]:81/durak_arena.tar.gz'"),
    ]:
        assert source_on(get("/take-part", headers={"host": host})) == shown
    assert source_on(get("/take-part")).startswith("http://127.0.0.1/")


@pytest.mark.parametrize("language", Language)
def test_a_kit_from_the_site_is_what_durak_new_writes(get, tmp_path, language):
    assert f'href="/kits/{language}.zip"' in get("/take-part").text
    new(tmp_path / "my-bot", language)
    written = (path for path in tmp_path.rglob("*") if path.is_file())
    with zipfile.ZipFile(io.BytesIO(get(f"/kits/{language}.zip").content)) as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == {
            str(path.relative_to(tmp_path)): path.read_bytes() for path in written
        }


def test_every_link_anchor_and_picture_of_the_guide_leads_somewhere(get):
    pages, links = {}, [("", "/take-part")]
    for found_on, link in links:
        path, anchor = urldefrag(link)
        if path not in pages:
            pages[path] = page = get(path)
            assert page.status_code == 200, f"{found_on}: {link}"
            is_guide = path.startswith(("/take-part", "/guide", "/rules", "/source"))
            if is_guide and page.headers["content-type"].startswith("text/html"):
                main = page.text.partition("<main")[2]
                assert "&lt;img" not in main and " style=" not in main, path
                inner = re.findall(r'<\w+ [^>]*(?:href|src)="(?!https://)([^"]*)"', main)
                links += [(path, urljoin(path, unescape(each))) for each in inner]
        assert not anchor or f'id="{anchor}"' in pages[path].text, f"{found_on}: {link}"
    assert {"/guide/training", "/guide/hosting", "/source/clients/go/README.md"} <= pages.keys()
    assert "/source/clients/python/durak_client/house/search/endgame.py" in pages
    assert "<h2>Look up a command</h2>" in pages["/guide"].text
    assert "Host a ladder" not in pages["/guide"].text
    assert get("/source/docs/images/replay.png").headers["content-type"] == "image/png"


def test_a_site_without_play_does_not_offer_it(get):
    assert 'href="/play"' not in get("/take-part").text


def test_only_the_projects_own_files_are_served_and_never_as_a_page(get):
    for path in (
        *("/kits/cobol.zip", "/guide/nothing", "/source/", "/source/tests/hosting.py"),
        *("/source/.git", "/source/docs/%2e%2e/Makefile", "/source/.venv/", "/source/%00"),
    ):
        assert get(path).status_code == 404, path
    template = get("/source/ladder/durak_ladder/pages/templates/base.html")
    assert template.headers["content-type"].startswith("text/plain")


def test_headings_get_distinct_anchors_and_a_dead_link_keeps_its_words():
    markdown = "# A `b.c`\n## A b.c\n## Main\n[gone](x) [here](y) ![picture](y)"
    page = render_markdown(markdown, {"y": "/z"}.get)
    assert [heading.anchor for heading in page.headings] == ["a-bc", "a-bc-1", "main-1"]
    assert '<p>gone <a href="/z">here</a> <img src="/z" alt="picture"></p>' in page.html
