"""Limits how often a visitor may try something.

Who may join with the invite code, and who has just done so.
"""

from collections import deque
from dataclasses import dataclass, field
from threading import Lock, RLock
from time import monotonic

from durak_ladder.errors import DeniedError, LimitError
from durak_ladder.names import name_key
from durak_ladder.store.db.database import Store
from durak_ladder.store.people import users
from durak_ladder.web.forms import same_secret

MOST_IN_ALL = 2000
_HOUR = 3600


class Throttle:
    def __init__(self, per_hour: int, what: str = "tries") -> None:
        self._per_hour, self._what = per_hour, what
        self._tries: deque[tuple[float, str]] = deque()
        self._lock = RLock()

    def check(self, address: str) -> None:
        """Refuses as `count` does, but counts nothing."""
        with self._lock:
            tries, hour_ago = self._tries, monotonic() - _HOUR
            while tries and tries[0][0] < hour_ago:
                tries.popleft()
            theirs = [at for at, whose in tries if whose == address]
            if len(theirs) >= self._per_hour:
                oldest, where = theirs[0], " from your network"
            elif len(tries) >= MOST_IN_ALL:
                oldest, where = tries[0][0], ""
            else:
                return
        minutes = min(60, int(oldest - hour_ago) // 60 + 1)
        raise LimitError(
            f"there have been too many {self._what}{where}: try again in {minutes} min"
        )

    def count(self, address: str) -> None:
        with self._lock:
            self.check(address)
            self._tries.append((monotonic(), address))


# For each address in an hour. A whole class may share one.
WRONG_CODES = 120
NEW_USERS = 300
REPEAT_SECONDS = 600


@dataclass(frozen=True)
class Applicant:
    name: str
    code: str
    address: str
    visitor: str
    """Their browser's cookie."""
    once: str
    """Tells one showing of the form from another."""


@dataclass
class _Joined:
    token: str
    once: str
    at: float = field(default_factory=monotonic)
    is_delivered: bool = False


class Joins:
    """The store keeps only a token's hash, so a reply that may be lost is remembered here."""

    def __init__(self, store: Store, invite_code: str) -> None:
        self._store, self._code = store, invite_code.strip().casefold()
        self._wrong_codes = Throttle(WRONG_CODES, "wrong invite codes")
        self._new_users = Throttle(NEW_USERS, "new users")
        self._recent: dict[tuple[str, str], _Joined] = {}
        self._lock = Lock()

    def join(self, who: Applicant) -> str:
        """Returns the token, and the same one to a browser that asks again."""
        key = who.visitor, name_key(who.name)
        with self._lock:
            self._check_code(who)
            oldest = monotonic() - REPEAT_SECONDS
            self._recent = {key: its for key, its in self._recent.items() if its.at > oldest}
            # Once it has arrived, the next person at that browser must not get it by typing a name.
            if (its := self._recent.get(key)) and (its.once == who.once or not its.is_delivered):
                return its.token
            with self._store.write() as db:
                token = users.add_user(db, who.name, by=who.name)
                self._new_users.count(who.address)
            self._recent[key] = _Joined(token, who.once)
            return token

    def note_delivery(self, token: str) -> None:
        with self._lock:
            for joined in self._recent.values():
                joined.is_delivered |= same_secret(token, joined.token)

    def forget(self, visitor: str) -> None:
        with self._lock:
            self._recent = {key: its for key, its in self._recent.items() if key[0] != visitor}

    def _check_code(self, who: Applicant) -> None:
        if not self._code:
            raise DeniedError("this arena has no invite code: ask the organiser for a token")
        self._wrong_codes.check(who.address)  # also for the right code, or guessing could go on
        if not same_secret(who.code.casefold(), self._code):
            self._wrong_codes.count(who.address)
            raise DeniedError("that is not the invite code: check it, or ask the organiser for it")
