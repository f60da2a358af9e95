"""A visitor who plays at /play, as its script does."""

import json
import re

import httpx
from hosting import post


def seeded(seed):
    """Returns a prelude for an arena, which gives every friendly the same seed."""
    return f"from durak_ladder.web.play import lobby; lobby.new_seed = lambda: {seed!r}"


class Guest:
    def __init__(self, arena, address="192.0.2.1"):
        """The guest claims `address` in a header, as a proxy would."""
        self.heard = []
        self.client = httpx.Client(
            base_url=arena.site,
            headers={"X-Forwarded-For": address},
            event_hooks={"response": [self.heard.append]},
            timeout=60,
        )

    def ask_for(self, *bots, **fields):
        return post(self.client, "/play", bot=bots, **fields)

    def sit(self, *bots, **fields):
        response = self.ask_for(*bots, **fields)
        assert response.status_code == 303, response.text
        self.path = response.headers["location"]
        return self.reload()

    def reload(self):
        page, self.frames = self.client.get(self.path).text, []
        self._csrf = re.search(r'name="csrf" value="(\w+)"', page)[1]
        return self._hear(json.loads(re.search(r'id="news">(.*?)</script>', page)[1]))

    def send(self, action, seen=None, **fields):
        seen = len(self.frames) if seen is None else seen
        form = {"csrf": self._csrf, **fields}
        return self.client.post(f"{self.path}/{action}?seen={seen}", data=form)

    def play(self, move):
        return self._hear(self.send("move", move=move).json())

    def give_up(self):
        return self._hear(self.send("give-up").json())

    @property
    def pictures(self):
        return [frame for frame in self.frames if isinstance(frame, dict)]

    @property
    def moves_made(self):
        return len(self.frames) - len(self.pictures)

    def play_out(self, choose=lambda legal: legal[0]):
        while not self.news["ending"]:
            self.play(choose(self.news["legal"]))
        return self

    def _hear(self, news):
        """Polls until the guest is to move, or the game is over."""
        self.frames += news["frames"]
        self.news = news
        if news["legal"] or news["ending"]:
            return self
        return self._hear(self.client.get(f"{self.path}/news?seen={len(self.frames)}").json())
