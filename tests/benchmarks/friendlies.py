"""Measures how soon a bot's reply shows at /play, and what visitors' games cost a busy ladder.

docs/performance.md has the main figures. Chromium plays `greedy`, on the server's own cores and
without a graphics card. A reply is timed from the click to the first picture that has the bot's
move in it. While the ladder rests, the 95th percentile is 41 ms. Further moves of bots, and any
move after the end of a bout, are held back so that they can be read, and are not timed.

The busy ladder fills both cores, and seven other visitors each play three house bots, with a move
every 2 s. Beside those games, the ladder finishes 114% as many matches in 30 s as it does before
and after them, so their cost is within the noise.
"""

import shutil
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

from guests import Guest
from hosting import Arena
from measure import report
from playwright.sync_api import sync_playwright

REPLIES, OTHER_GAMES, THINKING_SECONDS, SECONDS = 150, 7, 2, 30
# Makes a move. Gives the time from the click to the picture that has the bot's next move in it,
# or null if the bout ends or the visitor is to move again first.
TIMED_MOVE = """async () => {
  const find = (selector) => document.querySelector(selector);
  const nextPicture = () => new Promise((then) => requestAnimationFrame(() => setTimeout(then)));
  const lines = () => [...document.querySelectorAll("#moves li:not(.settled)")];
  const bouts = () => document.querySelectorAll("#moves .settled").length;
  const [told, ended] = [lines().length, bouts()];
  const choice = () => find(".legal, .choices [aria-disabled=false]");
  if (choice().matches("[aria-pressed]")) choice().click();
  const started = performance.now();
  (find("#lead[aria-disabled=false]") ?? choice()).click();
  for (;;) {
    await new Promise((then) => new MutationObserver((_, it) => then(it.disconnect()))
      .observe(find(".playing"), { subtree: true, childList: true }));
    if (bouts() > ended) return null;
    if (lines().slice(told).some((line) => line.querySelector(".name").textContent !== "You")) {
      await nextPicture();
      return performance.now() - started;
    }
    if (choice() || !find("#afterwards").hidden) return null;
  }
}"""


def _replies(arena):
    times = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(f"{arena.site}/play?bot=greedy")
        page.get_by_role("button", name="Deal").click()
        while len(times) < REPLIES:
            page.wait_for_selector(".legal, .choices [aria-disabled=false], #rematch:visible")
            if page.is_visible("#rematch"):
                with page.expect_navigation():
                    page.click("#rematch")
                continue
            time.sleep(0.4)  # as nobody moves before the cards have landed
            if ms := page.evaluate(TIMED_MOVE):
                times.append(ms)
    return times


def _keep_playing(arena, number, stop):
    guest = Guest(arena, f"192.0.2.{number}").sit("greedy", "heuristic", "search")
    while not stop.wait(THINKING_SECONDS):
        if guest.news["ending"]:
            guest.sit("greedy", "heuristic", "search")
        else:
            guest.play(guest.news["legal"][0])
    guest.give_up()


def _matches_a_second(arena):
    before = arena.log.count("is over")
    time.sleep(SECONDS)
    return (arena.log.count("is over") - before) / SECONDS


def _report_replies(title, arena):
    times = _replies(arena)
    print(title)
    report("  a reply shows: median", statistics.median(times), "ms", at_most=200)
    report("  95th percentile", statistics.quantiles(times, n=20)[-1], "ms", at_most=200)


def play():
    with tempfile.TemporaryDirectory() as folder:
        with Arena(Path(folder) / "resting", keep_free_mb=10**9) as arena:
            _report_replies("the ladder rests", arena)
        settings = {"match_games": 60, "rest_margin": 0, "rest_games": 10**9, "jobs": 0}
        with Arena(Path(folder) / "busy", **settings) as arena, ThreadPoolExecutor(8) as pool:
            stop, alone = Event(), [_matches_a_second(arena)]
            guests = [pool.submit(_keep_playing, arena, n, stop) for n in range(OTHER_GAMES)]
            try:
                beside = _matches_a_second(arena)
                _report_replies("the ladder fills every core, and all tables are taken", arena)
            finally:
                stop.set()
            for guest in guests:
                guest.result()
            alone.append(_matches_a_second(arena))
            share = 100 * beside / statistics.mean(alone)
            report(f"  the ladder's pace beside {OTHER_GAMES} games of four", share, "%")
