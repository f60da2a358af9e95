"""The failures that users are told of."""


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


class NotFoundError(ArenaError):
    """A request names something that is not there."""


class DeniedError(ArenaError):
    """The user may not do or see this."""


class TokenError(DeniedError):
    """A token is missing or wrong."""


class LimitError(ArenaError):
    """A request is past one of the ladder's limits."""
