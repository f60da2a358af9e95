"""Who may join with the invite code, and who has just done so."""

from dataclasses import dataclass, field
from threading import Lock
from time import monotonic

from durak_ladder.errors import DeniedError
from durak_ladder.store import users
from durak_ladder.store.database import Store
from durak_ladder.store.names import name_key
from durak_ladder.web.forms import same_secret
from durak_ladder.web.throttle import Throttle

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
