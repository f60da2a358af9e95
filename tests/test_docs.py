"""The manual's example bots play, its links lead somewhere, and it names only what exists."""

import re
import subprocess
import tomllib

import command_reference
import pytest
from support import TESTS, durak_json, write_bot

from durak_ladder.settings import Settings

ROOT = TESTS.parent
README = ROOT / "README.md"
DOCS = sorted((ROOT / "docs").glob("*.md"))
MANUAL = [README, *DOCS]
# These names belong to PostgreSQL, fishtest, the kernel, rich and uv, and some are placeholders.
FOREIGN_NAMES = {
    "pg_dump",
    "pg_restore",
    "stat_util",
    "RTM_NEWADDR",
    "NO_COLOR",
    "NEW_DIR",
    "score_BOT",
    "passed_BOT",
    "UV_DEFAULT_INDEX",
}


@pytest.fixture(scope="module")
def files():
    """Lists the project's own files, without what a kit's build leaves behind."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(listing, cwd=ROOT, text=True).split("\0")
    return [ROOT / name for name in names if (ROOT / name).is_file()]


def text_of(file):
    return file.read_text(encoding="utf-8", errors="replace")


def examples(page):
    blocks = re.findall(r"^```python\n(.*?)^```", text_of(ROOT / page), re.M | re.S)
    assert blocks, page
    return [pytest.param(block, id=f"{page}-{n}") for n, block in enumerate(blocks, 1)]


def prose(page):
    return re.sub(r"^```.*?^```", "", text_of(page), flags=re.M | re.S)


def code_spans(page):
    return re.findall(r"`([^`]+)`", prose(page))


def links(page):
    found = re.findall(r'(?:\]\(|src=")([^)"\s]+)', prose(page))
    return [link for link in found if "://" not in link]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def resolves(folder, link):
    path, _, heading = link.partition("#")
    target = folder / path
    return target.exists() and (not heading or heading in anchors(target))


def flags_by_command():
    return {
        name: {flag for each in command.params for flag in each.opts if flag.startswith("--")}
        for name, command in command_reference.all_commands().items()
    }


@pytest.mark.parametrize("source", examples("README.md") + examples("docs/writing-a-bot.md"))
def test_an_example_bot_plays_without_a_forfeit(source, tmp_path):
    bot = write_bot(tmp_path / "bot.py", source)
    result = durak_json("match", bot, "greedy", "--deals", 4, "--no-mirror")
    assert result["games"] == 4
    assert [bot["forfeits"] for bot in result["bots"]] == [0, 0]


def test_relative_links_lead_to_files_and_headings(files):
    found = [(page, link) for page in files if page.suffix == ".md" for link in links(page)]
    broken = [
        f"{page.relative_to(ROOT)}: {link}"
        for page, link in found
        if not resolves(page.parent, page.name + link if link.startswith("#") else link)
    ]
    assert found and not broken


def test_every_page_that_a_file_names_exists(files):
    page = re.compile(r"\bdocs/[\w-]+\.md(?:#[\w-]+)?")
    named = [(file, name) for file in files for name in page.findall(text_of(file))]
    missing = [f"{f.relative_to(ROOT)}: {name}" for f, name in named if not resolves(ROOT, name)]
    assert named and not missing


def test_the_readme_lists_every_page_once_under_its_title():
    table = text_of(README).split("## Documentation")[1]
    listed = re.findall(r"\[([^]]+)\]\(docs/([^)]+)\)", table)
    titles = [(text_of(page).splitlines()[0].removeprefix("# "), page.name) for page in DOCS]
    assert sorted(listed) == sorted(titles)


def test_every_name_with_an_underscore_is_in_the_code(files):
    code = [file for file in files if file.suffix != ".md" and TESTS not in file.parents]
    known = {word for file in code for word in re.findall(r"[A-Za-z]\w*", text_of(file))}
    known |= {file.stem for file in files} | FOREIGN_NAMES
    named = {
        (page.name, name)
        for page in MANUAL
        for span in code_spans(page)
        for name in re.findall(r"\b[A-Za-z]\w*_[A-Za-z]\w*", span)
    }
    assert named and not {(page, name) for page, name in named if name not in known}


def test_every_command_line_has_a_real_command_and_its_flags(files):
    flags = flags_by_command()
    shown = re.compile(r"(?:^ *|`|bin/)durak ((?:user |final )?[a-z][a-z-]*)([^`#\n]*)", re.M)
    lines = [
        (command, re.sub(r'"[^"]*"', "BOT", rest))  # A bot's own flags are in quotes.
        for page in files
        if page.suffix == ".md"
        for command, rest in shown.findall(text_of(page))
    ]
    wrong = [
        f"durak {command}{rest}"
        for command, rest in lines
        if (command, rest) != ("user", "")
        and (command not in flags or not set(re.findall(r"--[a-z-]+", rest)) <= flags[command])
    ]
    assert lines and not wrong


def test_the_reference_of_the_commands_is_current_and_explains_every_flag():
    assert text_of(command_reference.PAGE) == command_reference.page(), "run `make docs`"
    for name, command in command_reference.all_commands().items():
        flags = [each for each in command.params if not command_reference.is_argument(each)]
        assert command.help and all(flag.help for flag in flags), name


def test_the_table_of_settings_has_each_with_its_default():
    section = text_of(ROOT / "docs/hosting.md").split("## Settings")[1].split("\n## ")[0]
    table = dict(re.findall(r"^\| `(\w+)` \|[^|]*\| ([^|]*) \|", section, re.M))
    shown = {
        name: tomllib.loads(f"it = {cell.strip('`')}")["it"] if cell.startswith("`") else None
        for name, cell in table.items()
    }
    defaults = {
        name: list(value) if isinstance(value, tuple) else None if value == "" else value
        for name, value in vars(Settings()).items()
    }
    assert shown == defaults
