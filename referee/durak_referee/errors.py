"""The failures that users are told about. Code tells them apart by type, never by their wording."""


class ArenaError(Exception):
    """A failure whose message is written for the user, with the cause and the fix."""


class BotError(ArenaError):
    """A bot's files are wrong, or it never started."""

    def __init__(self, message: str, log: str = "") -> None:
        super().__init__(message)
        self.log = log


class NoStartError(BotError):
    """A bot did not get as far as its hello."""

    def __init__(self, bot: str, why: str, log: str, advice: str = "") -> None:
        self.bot, self.why, self.advice = bot, why, advice
        super().__init__(self.told_of(bot), log)

    def told_of(self, subject: str) -> str:
        return f"{subject} did not start: {self.why}" + (self.advice and f". {self.advice}")

    def __reduce__(self) -> tuple[object, ...]:  # The error is pickled by a worker.
        return type(self), (self.bot, self.why, self.log, self.advice)


class NoHelloError(NoStartError):
    """A bot's program ran without a fault, but never connected."""


class RebuiltError(ArenaError):
    """A bot's files changed during a run. No game was played with the new ones."""


class HostError(ArenaError):
    """A fault of the machine. It is never a bot's loss."""


class SandboxError(HostError):
    """The sandbox could not be set up. `said` is the message of bubblewrap or of the system."""

    def __init__(self, said: str) -> None:
        super().__init__(said)
        self.said = said

    def __str__(self) -> str:
        return f"the sandbox does not work (see `durak doctor`): {self.said}"


class MissingToolError(HostError):
    """A program that the sandbox is built with is not installed."""


class StoppedError(Exception):
    """The caller asked for the match to end early."""
