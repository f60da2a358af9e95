"""Why a ladder refuses a request. Each has a gRPC code and an HTTP status.

A page capitalises a message, so none starts with a name.
"""

from durak_referee.errors import ArenaError, HostError


class LadderError(ArenaError):
    """Where the message names a command or a flag, `on_site` says it for the website."""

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
    """A fault of the machine in words for visitors. Pages do not show those of other faults."""


class KeptError(UnavailableError):
    """An upload or a change has arrived and is safe, but what comes of it is not known yet."""
