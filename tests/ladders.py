"""Ladders filled without bot processes: real games, played in this process."""

from random import Random

from durak_ladder.store.bots import read_bots, versions
from durak_ladder.store.bots.versions import Quota, Upload
from durak_ladder.store.matches import write_matches
from durak_ladder.store.people import users
from durak_referee.result import BotReport, Cause, Fault, Game, MatchResult
from durak_rules import Position
from durak_rules.deals import deck_for, seating_for


def board(ladder, seats=2):
    with ladder.store.read() as db:
        return {row.name: row for row in read_bots.standings(db, seats).standings}


def states(ladder, name, viewer=None):
    with ladder.store.read() as db:
        return read_bots.describe(db, versions.versions_of(db, name), viewer)


def add_bot(ladder, owner, name, content="", failure=None, most=3):
    """Adds a version, and lets it qualify or fail."""
    with ladder.changing() as db:
        known = owner in [account.name for account in users.list_users(db)]
        token = users.replace_token(db, owner) if known else users.add_user(db, owner)
        user = users.authenticate(db, token)
        upload = Upload(name, f"{name}-{content}", ["bot.py"], 10)
        version, _ = versions.add_version(db, user, upload, Quota(most, 1))
    if version.status == "qualifying":
        ladder.record_qualifier(version, failure, "qualifying log")
    ladder.refit()
    return user


def schedule(ladder, names, games=12):
    with ladder.changing(is_news=False) as db:
        return write_matches.schedule(
            db, [versions.find_version(db, name) for name in names], games
        )


def random_games(seed, seats, games, resigner=None):
    rng, played = Random(seed), []
    for deal in range(games):
        position, moves, fault = Position(deck_for(seed, deal), seats), [], None
        seating = seating_for(seed, deal, 0, seats, mirrored=False)
        while not position.outcome:
            if seating[position.to_move] == resigner:
                fault = Fault(Cause.RESIGNED, "a private reason")
                position.forfeit(position.to_move)
            else:
                moves.append(rng.choice(position.legal_moves))
                position.play(moves[-1])
        indexes = bytes(move.index for move in moves)
        played.append(Game(deal, 0, seating, indexes, position.outcome, fault))
    return played


def result_of(fixture, resigner=None):
    names = [version.name for version in fixture.versions]
    reports = [BotReport() for _ in names]
    for name, report in zip(names, reports, strict=True):
        report.log.write(f"{name} in match {fixture.id}\n".encode())
        report.think_time.record(0.002, 1)
    place = names.index(resigner) if resigner else None
    return MatchResult(random_games(fixture.seed, len(names), fixture.games, place), reports)


def play(ladder, *names, games=12, resigner=None):
    fixture = schedule(ladder, names, games)
    ladder.finish([(fixture, result_of(fixture, resigner))])
    return fixture
