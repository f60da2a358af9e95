"""The manual's example bots play, and its links lead somewhere."""

import re

import pytest
from support import TESTS, durak_json, write_bot

ROOT = TESTS.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    blocks = re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)
    assert blocks, page
    return [pytest.param(block, id=f"{page}-{n}") for n, block in enumerate(blocks, 1)]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("source", examples("README.md") + examples("docs/writing-a-bot.md"))
def test_an_example_bot_plays_without_a_forfeit(source, tmp_path):
    result = durak_json("match", write_bot(tmp_path / "bot.py", source), "greedy", "--deals", 2)
    assert result["games"] == 4
    assert [bot["forfeits"] for bot in result["bots"]] == [0, 0]


def test_relative_links_lead_to_files_and_headings():
    links = [
        (page, link)
        for page in PAGES
        for link in re.findall(r"\]\(([^)\s]+)\)", prose(page))
        if "://" not in link
    ]
    broken = []
    for page, link in links:
        path, _, heading = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (heading and heading not in anchors(target)):
            broken.append(f"{page.name}: {link}")
    assert links and not broken
