"""The reasons for which a ladder refuses a request. Each has a gRPC code and an HTTP status.

A page shows a message with a capital first letter, so no message may start with a name.
"""

from durak_referee.errors import ArenaError, HostError


class LadderError(ArenaError):
    """A refusal. If its message names a command or a flag, `on_site` has the website's words."""

    def __init__(self, message: str, on_site: str = "") -> None:
        super().__init__(message)
        self.on_site = on_site or message


class NotFoundError(LadderError):
    """A request names something that is not there."""


class DeniedError(LadderError):
    """The user may not do or see this."""


class TokenError(DeniedError):
    """A token is missing or wrong."""


class DisabledError(TokenError):
    """A token is right, but its user is disabled."""


class LimitError(LadderError):
    """A request is past one of the ladder's limits."""


class StalledError(LadderError):
    """An upload did not arrive in time."""


class RetiredError(LadderError):
    """The version to retire is retired already."""


class UnavailableError(LadderError, HostError):
    """A fault of the machine, worded for visitors. Pages hide the words of other `HostError`s."""


class KeptError(UnavailableError):
    """An upload or a change has arrived and is safe, but what comes of it is not known yet."""
