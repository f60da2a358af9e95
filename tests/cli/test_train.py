"""`durak train`, and the learning behind it."""

import re
import signal
import subprocess

import numpy as np
import psutil
import pytest
from support import DURAK, durak, durak_json, is_running, wait_for

from durak_client.house import champion, greedy
from durak_client.trainer import rounds

pytestmark = pytest.mark.slow


def games_of(done):
    return int(re.search(r"learned from ([\d,]+) games", done.stdout)[1].replace(",", ""))


def test_a_learner_soon_beats_its_untrained_self(monkeypatch):
    from durak_client.trainer import learner  # Only this test needs to load JAX.

    monkeypatch.setattr(learner, "WAITING", 48 * rounds.STEPS)
    monkeypatch.setattr(learner, "BATCH", 256)
    monkeypatch.setattr(rounds, "ROWS", 48)
    student = learner.Learner(seed=1)
    untrained = student.network()
    for number in range(20):
        played = rounds.play(student.network(), None, 2, number)
        student.learn(played.features, played.targets, 0.002)
    assert rounds.play(student.network(), untrained, 2, 99).score > 0.8


def test_only_games_against_itself_teach_the_second_output():
    alone, rivalled = (
        rounds.play(champion.NETWORK, rival, 2, 1) for rival in (None, greedy.choose)
    )
    assert np.isnan(rivalled.targets[:, 1]).all() and np.nanmean(rivalled.targets[:, 0]) > 0.7
    assert (np.isnan(alone.targets[:, 0]) == np.isnan(alone.targets[:, 1])).all()
    assert np.isnan(alone.targets).mean() < 0.05  # Only each seat's last move has no sequel.


def test_a_killed_training_resumes_and_makes_a_bot_that_plays_in_the_sandbox(tmp_path, sandbox):
    folder = tmp_path / "my net"
    first = durak("train", folder, "--minutes", 0.02, "--jobs", 1)
    assert "durak match" in first.stdout
    (folder / "bot.py").write_text(edited := (folder / "bot.py").read_text() + "# mine\n")

    with subprocess.Popen([*DURAK, "train", folder, "--jobs", "1"]) as process:
        wait_for(lambda: len(psutil.Process(process.pid).children()) > 1)
        assert "another durak train is running" in durak("train", folder, status=1).stderr
        helpers = psutil.Process(process.pid).children()
        process.send_signal(signal.SIGKILL)
    wait_for(lambda: not any(is_running(helper.pid) for helper in helpers))

    again = durak("train", folder, "--minutes", 0.02, "--against", "champion")
    assert games_of(again) >= games_of(first) > 0 and "minutes already" in again.stderr
    assert (folder / "bot.py").read_text() == edited
    result = durak_json("match", folder, "champion", "--sandbox", "--deals", 2)
    assert [(bot["name"], bot["forfeits"]) for bot in result["bots"]] == [
        ("my net", 0),
        ("champion", 0),
    ]


def test_ctrl_c_saves_the_games_so_far(tmp_path):
    command = [*DURAK, "train", tmp_path, "--jobs", "1"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        shown = next(line for line in process.stderr if " games." in line)
        process.send_signal(signal.SIGINT)
        assert "The training is saved" in process.stderr.read()
    games = int(re.search(r"([\d,]+) games", shown)[1].replace(",", ""))
    assert games_of(durak("train", tmp_path, "--minutes", 0.01)) >= games > 0


@pytest.mark.parametrize(
    ("file", "flags", "words"),
    [
        ("bot.py", [], "holds other files"),
        ("checkpoint.npz", [], "checkpoint.npz is damaged"),
        ("notes.txt", ["--against", "search"], "--against takes champion"),
    ],
)
def test_a_refusal_leaves_the_folder_as_it_was(tmp_path, file, flags, words):
    (tmp_path / file).write_text("mine")
    assert words in durak("train", tmp_path, *flags, status=1).stderr
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(file, "mine")]
