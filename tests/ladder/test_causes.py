"""Stored games hold the codes of their causes, so those never change."""

import zlib

from durak_ladder.store.matches.packed_games import pack_games, unpack_games
from durak_referee.result import Cause, Fault, Game
from durak_rules import End, Outcome

RELEASED = {
    "illegal answer": Cause.ILLEGAL,
    "resigned": Cause.RESIGNED,
    "crashed": Cause.CRASHED,
    "timeout": Cause.TIMEOUT,
    "protocol error": Cause.PROTOCOL,
    "closed its stream": Cause.CLOSED,
    "did not start": Cause.NO_START,
    "memory limit": Cause.MEMORY,
    "process limit": Cause.PROCESSES,
    "disk limit": Cause.DISK,
}


def test_stored_games_keep_the_released_codes_of_their_causes():
    for code, cause in RELEASED.items():
        game = Game(0, 0, (0, 1), b"", Outcome(End.FORFEIT, (0,)), Fault(cause, "why"))
        packed = pack_games([game])
        assert zlib.decompress(packed[1:]).endswith(code.encode())
        assert unpack_games(packed, "seed", 2)[0].fault.cause is cause
        assert str(game.fault) == f"{code}: why"
