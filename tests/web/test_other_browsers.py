"""The table, the viewer and the pages that stand alone, in a real Firefox and a real WebKit."""

import os
import subprocess
from contextlib import contextmanager

import pytest
from contests import HEURISTIC, LAST, add_teams
from guests import seeded
from hosting import Arena
from selenium import webdriver
from selenium.common import WebDriverException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait
from support import EXAMPLES, durak, need_tool

pytestmark = pytest.mark.slow


@contextmanager
def firefox(env):
    options = webdriver.FirefoxOptions()
    options.binary_location = need_tool("firefox-esr", "apt install firefox-esr")
    options.add_argument("-headless")
    options.set_preference("network.dns.disabled", True)  # Firefox would call its makers.
    program = need_tool("geckodriver", "conda install -c conda-forge geckodriver")
    with webdriver.Firefox(options, webdriver.FirefoxService(program, env=env)) as driver:
        yield driver


@contextmanager
def webkit(env):
    program = need_tool("WebKitWebDriver", "apt install webkit2gtk-driver")
    command = [need_tool("Xvfb", "apt install xvfb"), "-displayfd", "1", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as screen:
        try:
            env = env | {"DISPLAY": f":{screen.stdout.readline().strip()}"}
            service = webdriver.WebKitGTKService(program, env=env)
            with webdriver.WebKitGTK(webdriver.WebKitGTKOptions(), service) as driver:
                yield driver
        finally:
            screen.terminate()


class Page:
    def __init__(self, driver):
        self.driver, self.open = driver, driver.get
        # While the browser goes to another page, a command may fail or return None.
        self.until = WebDriverWait(driver, 60, 0.05, [WebDriverException]).until

    def reads(self, selector, words):
        script = "return document.querySelector(arguments[0])?.innerText"
        self.until(lambda driver: words in (driver.execute_script(script, selector) or ""))

    def find(self, selector):
        return self.until(lambda driver: driver.find_elements("css selector", selector))

    def width(self, selector):
        script = "return arguments[0].getBoundingClientRect().width"
        return self.driver.execute_script(script, self.find(selector)[0])

    def click(self, selector):
        ActionChains(self.driver).click(self.find(selector)[0]).perform()

    def press(self, key):
        ActionChains(self.driver).send_keys(key).perform()


@pytest.fixture(scope="module", params=[firefox, webkit])
def page(request, tmp_path_factory):
    with request.param(os.environ | {"HOME": str(tmp_path_factory.mktemp("home"))}) as driver:
        driver.set_window_size(1200, 950)
        yield Page(driver)


@pytest.fixture(scope="module")
def files(tmp_path_factory, sandbox):
    folder = tmp_path_factory.mktemp("alone")
    durak("replay", EXAMPLES / "games.jsonl", "--game", 1, "--html", folder / "replay.html")
    durak("tournament", "random", "greedy", "--deals", 5, "--out", folder / "cup")
    arena = Arena(folder)
    with arena.store() as store:
        add_teams(store, good=HEURISTIC, poor=LAST)
    for words in (["run", "--games", 96, "--places", 1], ["export", folder / "final"]):
        durak("final", *words, "--data", arena.data)
    return folder


def test_a_game_at_the_table_and_its_replay(page, tmp_path, sandbox):
    arena = Arena(tmp_path, keep_free_mb=10**9)
    arena.prelude = seeded("pair-2")  # The visitor leads, and the queen of hearts is beaten.
    with arena:
        page.open(f"{arena.site}/play")
        page.click("form .button")
        page.click(".legal[value=QH]")
        page.reads("#caption", "greedy beats Q♥")
        page.find("#pass[aria-disabled=false]")
        page.press("p")
        page.reads("#caption", "greedy leads")
        page.driver.execute_script("window.confirm = () => true")
        page.click("#give-up")
        page.click("#afterwards:not([hidden]) #replay")
        page.reads("#legend", "visitor")
        page.press(Keys.ARROW_RIGHT)
        page.reads("#caption", "visitor leads Q♥")
        page.press(Keys.END)
        page.reads("#caption", "visitor forfeits (gave up)")


def test_a_replay_a_report_and_a_show_work_from_files(page, files):
    page.open((files / "replay.html").as_uri())
    page.reads("#counter", "Move 0 of")
    page.click("#forward")
    page.press(Keys.SPACE)
    page.reads("#counter", "Move 2 of")
    assert page.find("#play[aria-pressed=false]") and page.width("#bout .card") > 40

    page.open((files / "cup/report.html").as_uri())
    assert page.width(".matrix .self") > 30
    before = page.find("body")[0].value_of_css_property("background-color")
    page.click("#theme")
    assert page.find("body")[0].value_of_css_property("background-color") != before

    page.open((files / "final/site/show.html").as_uri() + "#1")
    page.reads("#legend", "%")
    page.press(Keys.PAGE_DOWN)
    page.reads("#caption", "is the fool")
    page.press(Keys.PAGE_DOWN)
    page.reads("#places", "POOR")
