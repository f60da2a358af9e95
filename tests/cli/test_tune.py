"""`durak tune`, its ranges, and the effects that its report shows."""

import json
import shutil
import signal
import subprocess
from random import Random

import pytest
from support import DURAK, TESTS, durak, durak_json, sdk_bot, wait_for

from durak_ladder.local.tuning import spsa
from durak_ladder.local.tuning.effects import effects
from durak_ladder.local.tuning.folder import Round
from durak_ladder.local.tuning.ranges import Template
from durak_ladder.local.tuning.tuner import Budget
from durak_referee.errors import ArenaError

# With `bad` it plays its last legal move, and not its first. It can be held up after one round.
LINE_BOT = """import os, sys, time
while os.path.exists("../hold") and os.path.exists("../out/tuning.json"):
    time.sleep(0.05)
for line in sys.stdin:
    if line.startswith("turn "):
        print(line.split()[-1][6:].split(",")[-(sys.argv[1] == "bad")], flush=True)
"""


@pytest.fixture
def quick(tmp_path):
    (tmp_path / "bot").mkdir()
    (tmp_path / "bot/bot.py").write_text(LINE_BOT)
    (tmp_path / "bot/bot.toml").write_text('run = "bot.py"\nprotocol = "lines"')
    return f"{tmp_path / 'bot'} {{bad,good}} --x=<b>{{-3..3}} {{0.0..1.0}}"


@pytest.mark.parametrize(
    ("text", "ends", "bands"),
    [
        ("0..20", ["0", "10", "20"], ["0 to 4", "5 to 8", "9 to 12", "13 to 16", "17 to 20"]),
        (" -1 .. +1 ", ["-1", "0", "1"], ["-1", "0", "1"]),
        ("-1..1.0", ["-1.0", "0.0", "1.0"], None),
        ("-1e-5..1E-5", ["-0.00001", "0.0", "0.00001"], None),
        (".0..0.5", ["0.0", "0.25", "0.5"], None),
        ("x, ../y,x", ["x", "x", "x"], ["x", "../y"]),
    ],
)
def test_a_range_gives_values_of_its_own_kind(text, ends, bands):
    template = Template(f"bot --a={{{text}}} end")
    points = [[at] * template.axes for at in (0, 0.5, 1)]
    assert [template.arguments(template.values(p)) for p in points] == [
        [f"--a={end}", "end"] for end in ends
    ]
    assert template.names == ["--a"]
    assert bands in (None, list(template.ranges[0].bands))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("bot --a 3", "put each range in braces"),
        ("bot --a {0..3} --b {1..2", "put each range in braces"),
        ("bot {3..3}", "must rise"),
        ("bot {0,5..1,5}", "is not a range"),
        ("bot {0...5}", "is not a range"),
        ("bot {1-5}", "is not a range"),
        ("bot {a b,c}", "is not a range"),
        ("{a,b}.py --x 1", "name the program"),
        ("bot" + " {0..1}" * 31, "the limit is 30 ranges"),
    ],
)
def test_a_wrong_range_is_refused_with_the_cause(text, words):
    with pytest.raises(ArenaError, match=words):
        Template(text)


@pytest.mark.parametrize("games", [100, 999, 20_000, 10**9])
def test_a_tuning_plays_all_the_games_that_it_may_and_no_more(games):
    budget = Budget.of(games, 1)
    assert games - 1 <= budget.games_after(0) <= games
    assert 2 * budget.check_deals >= games // 5 - 1


def test_the_search_finds_a_known_optimum_and_the_effects_tell_what_matters():
    template, rng = Template("bot {0.0..1.0} {0..20} {x,y,z} {0..9}"), Random(1)

    def score(a, b, c, _):
        elo = -600 * (a - 0.8) ** 2 - 600 * ((b - 5) / 20) ** 2 - 60 * (c != "z")
        return sum(rng.random() < 1 / (1 + 10 ** (-elo / 400)) for _ in range(200)) / 200

    centre, rounds = [0.5] * template.axes, []
    for number in range(20):
        offsets = spsa.offsets(template.axes, number / 20, rng)
        values = [template.values(spsa.moved(centre, offset)) for offset in offsets]
        scores = [score(*each) for each in values]
        centre = spsa.next_centre(centre, offsets, scores, 20)
        rounds.append(Round(values=values, scores=scores, centre=centre))
    pick = template.values(spsa.best_guess([each.centre for each in rounds]))
    assert pick[:3] == [pytest.approx(0.8, abs=0.1), pytest.approx(5, abs=2), "z"]
    a, _, c, idle = effects(template, rounds, pick, 200)
    assert a[0].high < -150 and c[0].low < -60 < c[0].high < 0 and c[2][1:4] == (0, 0, 0)
    assert all(abs(band.elo) < 30 for band in idle)


def test_it_picks_the_better_choice_and_proves_it_on_fresh_deals(quick, tmp_path):
    flags = ["--games", 400, "--seed", 1, "--against", "greedy"]
    found = durak_json("tune", quick, *flags, "--out", tmp_path / "out")
    choice, whole, decimal = found["values"]
    assert (choice, type(whole), type(decimal), found["games"]) == ("good", int, float, 400)
    assert found["command"] == f"{tmp_path / 'bot'} good --x=<b>{whole} {decimal}"
    assert found["elo"]["low"] > 100
    page = (tmp_path / "out/report.html").read_text()
    assert "--x=&lt;b&gt;" in page and "--x=<b>" not in page and page.count("the pick</b>") == 3


@pytest.mark.slow
def test_it_resumes_to_the_same_result_and_refuses_a_changed_bot(quick, tmp_path):
    words = [
        "tune",
        quick,
        "--games",
        "200",
        "--against",
        "greedy",
        "--against",
        quick.split()[0] + " good",
        "--out",
        str(tmp_path / "out"),
    ]
    (tmp_path / "hold").touch()
    with subprocess.Popen([*DURAK, *words, "--seed", "s"], stderr=subprocess.PIPE) as process:
        wait_for((tmp_path / "out/tuning.json").exists)
        process.send_signal(signal.SIGKILL)
    (tmp_path / "hold").unlink()
    resumed = durak(*words, "--json")
    assert "Resuming after 1 of 4 rounds" in resumed.stderr
    whole = durak_json(*words[:-2], "--seed", "s", "--jobs", 3)
    assert json.loads(resumed.stdout) == whole
    assert f"Use: {whole['command']}" in durak(*words).stdout

    (tmp_path / "bot/bot.py").write_text(LINE_BOT + "\n")
    refusal = durak(*words, "--seed", "t", "--bank", 5000, status=1).stderr
    assert "differs in the bot's files, --against, the clock, --seed" in refusal


def test_a_bot_that_refuses_its_values_or_always_fails_is_not_tuned(tmp_path):
    bot = shutil.copy(TESTS / "bots/tunable.py", tmp_path)
    said = durak("tune", f"{bot} --b {{0.0..1.0}}", "--against", "greedy", status=1).stderr
    assert "--b 0." in said and "did not start" in said and "invalid int value" in said
    bot = sdk_bot(tmp_path / "bot.py", "1 / 0")
    said = durak("tune", f"{bot} {{1..9}}", "--games", 100, status=1).stderr
    assert "every game was forfeited" in said and "ZeroDivisionError" in said
    assert (
        "is not tuned" in durak("tune", f"{bot} {{1..9}}", "--against", "b {1..2}", status=2).stderr
    )
    assert "must rise" in durak("tune", f"{bot} {{9..1}}", status=2).stderr
    assert "in quotes" in durak("tune", bot, "1", "2", status=2).stderr
