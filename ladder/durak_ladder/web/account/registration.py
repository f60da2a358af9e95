"""Lets a visitor who knows the invite code become a user."""

from threading import Lock
from time import monotonic

from durak_ladder.arena.uploads.repeats import LatestForms
from durak_ladder.errors import DeniedError, LimitError
from durak_ladder.names import name_key
from durak_ladder.settings import Settings
from durak_ladder.store.db.database import Store
from durak_ladder.store.people import users
from durak_ladder.web.forms import same_secret

# These two limits are for one address in an hour. A whole class may share an address.
WRONG_CODES = 120
NEW_USERS = 300
MOST_IN_ALL = 2000
"""The most wrong codes, and the most new users, that all addresses together get in an hour."""
_HOUR = 3600


class HourlyLimit:
    """Limits how often something may happen, for each address and for all of them together."""

    def __init__(self, per_address: int, what: str) -> None:
        self._per_address, self._what = per_address, what
        self._counted: list[tuple[float, str]] = []

    def check(self, address: str) -> None:
        hour_ago = monotonic() - _HOUR
        self._counted = [(at, source) for at, source in self._counted if at > hour_ago]
        its_times = [at for at, source in self._counted if source == address]
        if len(its_times) >= self._per_address:
            oldest, what = its_times[0], f"{self._what} from your network"
        elif len(self._counted) >= MOST_IN_ALL:
            oldest, what = self._counted[0][0], self._what
        else:
            return
        minutes = min(60, int(oldest - hour_ago) // 60 + 1)
        raise LimitError(f"there have been too many {what}: try again in {minutes} min")

    def count(self, address: str) -> None:
        self.check(address)
        self._counted.append((monotonic(), address))


class Registration:
    def __init__(self, store: Store, settings: Settings) -> None:
        self._store, self._settings, self._lock = store, settings, Lock()
        self._wrong_codes = HourlyLimit(WRONG_CODES, "wrong invite codes")
        self._new_users = HourlyLimit(NEW_USERS, "new users")
        self.undelivered = LatestForms[str]()
        """The new token of each browser. The store keeps only a hash, and a reply can get lost.

        Forget a token once it has arrived, or the next person at that browser could get it by
        typing the same name.
        """

    @property
    def _code(self) -> str:
        return self._settings.invite_code.strip().casefold()

    def join(self, name: str, code: str, address: str, browser: str) -> str:
        """Returns the new user's token. A browser that asks again gets the same one."""
        if not self._code:
            raise DeniedError("this arena has no invite code: ask the organiser for a token")
        with self._lock:
            self._check_code(code, address)
            return self.undelivered.answer(
                browser, name_key(name), lambda: self._add(name, address)
            )

    def _check_code(self, code: str, address: str) -> None:
        # Past the limit, the right code is refused too. Otherwise guessing could go on.
        self._wrong_codes.check(address)
        if not same_secret(code.casefold(), self._code):
            self._wrong_codes.count(address)
            raise DeniedError("that is not the invite code: check it, or ask the organiser for it")

    def _add(self, name: str, address: str) -> str:
        with self._store.write() as db:
            token = users.add_user(db, name, by=name)
            self._new_users.count(address)  # Past the limit, this rolls the new user back.
        return token
