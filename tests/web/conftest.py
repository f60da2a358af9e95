import re
from contextlib import ExitStack, closing

import pytest
from playwright.sync_api import expect, sync_playwright
from support import need_tool

QUIET = ["--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def chromium():
    """A module's tests share one browser. While it is open, `asyncio.run` cannot be called."""
    program = need_tool("chromium", "apt install chromium")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=QUIET)
        yield browser
        browser.close()


@pytest.fixture
def open_page(chromium):
    """Opens an address as a new visitor, with Playwright's options for a `context`.

    A request for anything not under that address fails the test. So does a console error, unless
    it holds one of the texts in `allow`.
    """
    problems = []

    def opened(address, path="", allow=(), **context):
        def refuse(route):
            problems.append(f"a request for {route.request.url}")
            route.abort()

        def hear(line):
            if line.type == "error" and not any(text in line.text for text in allow):
                problems.append(line.text)

        page = contexts.enter_context(closing(chromium.new_context(**context))).new_page()
        page.route(re.compile(f"^(?!{re.escape(address)})"), refuse)
        page.on("console", hear)
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.goto(address + path)
        return page

    with ExitStack() as contexts:
        yield opened
    assert not problems
