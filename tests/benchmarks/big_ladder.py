"""A ladder with 200 bots and a million games, stored by the ladder's own code."""

from random import Random

from ladders import random_games

from durak_ladder.arena.ladder import Ladder
from durak_ladder.store.bots import versions
from durak_ladder.store.db import schema
from durak_ladder.store.db.database import Store
from durak_ladder.store.matches import write_matches
from durak_ladder.store.people import users
from durak_referee.result import BotReport, MatchResult

BOTS, MATCHES, GAMES = 200, 16_667, 60
BOT = "from durak_client import run\nrun(lambda turn: turn.legal_moves[0])\n"


def build(folder, sizes):
    """Each table size gets an equal share of the matches.

    Playing a million games would take long, so 20 real matches of random play for each size are
    stored over and over, under other line-ups. Each copy is compressed alone.
    """
    rng, ladder = Random(1), Ladder(Store(folder, create=True))
    with ladder.changing() as db:
        for number in range(BOTS - len(versions.playing(db))):
            user = users.authenticate(db, users.add_user(db, f"user-{number}"))
            upload = versions.Upload(f"bot-{number}", "same", ["bot.py"], len(BOT))
            version, _ = versions.add_version(db, user, upload, versions.Quota(1, 1))
            versions.record_qualifier(db, version.id, None, "")
        playing = versions.playing(db)
    ladder.files.folder("same").mkdir()
    (ladder.files.folder("same") / "bot.py").write_text(BOT)
    seeds = [f"{number:064}" for number in range(20)]
    real = {(seed, n): random_games(seed, n, GAMES) for seed in seeds for n in sizes}
    for first in range(0, MATCHES, 100):
        played = []
        with ladder.changing(is_news=False) as db:
            for number in range(first, min(MATCHES, first + 100)):
                seats, seed = sizes[number % len(sizes)], rng.choice(seeds)
                fixture = write_matches.schedule(db, rng.sample(playing, seats), GAMES)
                db.execute(schema.matches.update().filter_by(id=fixture.id).values(seed=seed))
                result = MatchResult(real[seed, seats], [BotReport()] * seats)
                played.append((fixture._replace(seed=seed), result))
        ladder.finish(played)
    return ladder
