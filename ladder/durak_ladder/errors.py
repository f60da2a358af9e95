"""Why a ladder refuses a request. Each has a gRPC code and an HTTP status."""

from durak_referee.errors import ArenaError


class NotFoundError(ArenaError):
    """A request names something that is not there."""


class DeniedError(ArenaError):
    """The user may not do or see this."""


class TokenError(DeniedError):
    """A token is missing or wrong."""


class LimitError(ArenaError):
    """A request is past one of the ladder's limits."""


class StalledError(ArenaError):
    """An upload did not arrive in time."""
