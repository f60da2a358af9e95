"""Fills data folders with teams and real bots, without a server."""

import shutil
from functools import lru_cache

from support import write_bot

from durak_ladder.arena.ladder import Ladder
from durak_ladder.contest.roster.enrolment import enrol
from durak_ladder.contest.roster.reading import Roster, Student
from durak_ladder.store.bots import versions
from durak_ladder.store.bots.versions import Quota, Upload
from durak_ladder.store.people import users
from durak_referee.bots.packing import digest_of, stage

_RUN = "from durak_client import run\n"
HEURISTIC = f"{_RUN}from durak_client.house.heuristic import choose\nrun(choose)\n"
GREEDY = HEURISTIC.replace("heuristic", "greedy")
SEARCH = HEURISTIC.replace("heuristic", "search")
FIRST = f"{_RUN}run(lambda turn: turn.legal_moves[0])\n"
LAST = f"{_RUN}run(lambda turn: turn.legal_moves[-1])\n"
DICE = f"{_RUN}run(lambda turn: turn.legal_moves[turn.random_seed // 9 % len(turn.legal_moves)])\n"
DEAD = "raise SystemExit('a private excuse')\n"

# A new `Ladder` would look for missing house bots before each bot that is added.
_ladder_of = lru_cache(maxsize=1)(Ladder)


def add_team(store, team, *names):
    """Enrols a team, and returns the token of its first member."""
    names = names or [f"Member of {team}"]
    with store.write() as db:
        students = [
            Student(n, team, name, f"{n}.{team.encode().hex()}@example.org")
            for n, name in enumerate(names)
        ]
        return enrol(db, Roster("roster.csv", students)).tokens[0][-1]


def add_files(store, token, name, source, qualified=True, file_name="bot.py"):
    """Adds a version as an upload does. Unless it is `qualified`, it still has to qualify."""
    ladder, scratch = _ladder_of(store), store.folder.parent / "staging"
    bot = stage(write_bot(scratch / file_name, source), file_name, scratch / "files")
    upload = Upload(name, digest_of(bot), bot.run, len(source))
    with ladder.changing() as db:
        version, _ = versions.add_version(db, users.authenticate(db, token), upload, Quota(3, 1))
        shutil.copytree(bot.folder, ladder.files.folder(upload.digest), dirs_exist_ok=True)
        if qualified:
            versions.record_qualifier(db, version.id, None, "")
    shutil.rmtree(scratch)
    return version


def add_teams(store, **sources):
    """Adds each bot for a team of the same name in capitals. Returns the tokens by bot."""
    tokens = {name: add_team(store, name.upper()) for name in sources}
    for name, source in sources.items():
        add_files(store, tokens[name], name, source)
    return tokens
