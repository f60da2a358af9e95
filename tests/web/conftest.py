import pytest
from playwright.sync_api import expect, sync_playwright
from support import need_tool

QUIET = ["--disable-background-networking", "--disable-component-update"]


@pytest.fixture
def open_page():
    """Opens an address as a new visitor, with Playwright's options for a `context`.

    A request for anything not under it fails the test, and so does a console error, unless it
    holds one of the texts in `allow`.
    """
    chromium, problems = need_tool("chromium", "apt install chromium"), []
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)

        def opened(address, path="", allow=(), **context):
            def refuse(route):
                problems.append(f"a request for {route.request.url}")
                route.abort()

            def hear(line):
                if line.type == "error" and not any(text in line.text for text in allow):
                    problems.append(line.text)

            page = browser.new_context(**context).new_page()
            page.route(lambda url: not url.startswith(address), refuse)
            page.on("console", hear)
            page.on("pageerror", lambda error: problems.append(str(error)))
            page.goto(address + path)
            return page

        yield opened
        browser.close()
    assert not problems
