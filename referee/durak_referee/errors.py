"""Why a match has no result."""


class ArenaError(Exception):
    """A failure whose message is written for the user, with the cause and the fix."""


class BotError(ArenaError):
    """A bot's files are wrong, or it never started."""

    def __init__(self, message: str, log: str = "") -> None:
        super().__init__(message)
        self.log = log


class HostError(ArenaError):
    """A fault of the machine. It is never a bot's loss."""


class StoppedError(Exception):
    """The caller asked for the match to end early."""
