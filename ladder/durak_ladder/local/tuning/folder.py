"""Saves how far a tuning has got, and checks that it resumes with the same bots and flags."""

import json

from pydantic import BaseModel

from durak_ladder.local.run_folder import ELSEWHERE, RunFolder
from durak_ladder.local.tuning.ranges import Value
from durak_ladder.ratings.match_summary import Summary
from durak_referee.errors import ArenaError
from durak_referee.text import listed


class Round(BaseModel):
    values: list[list[Value]]
    """The values of each candidate."""
    scores: list[float]
    centre: list[float]
    """The point at which the search stood after this round."""


class Tuning(BaseModel):
    format: int = 1
    terms: dict[str, object]
    """All that decides the games, under the words by which a user knows it."""
    seed: str
    rounds: list[Round] = []
    forfeits: dict[str, str] = {}
    """For each of the first commands that forfeited a game, this holds one cause."""
    check: Summary | None = None
    """The match of the pick against the middle of the ranges, once it is played."""


class TuningFolder(RunFolder):
    kind = "tuning"

    def resume(self, wanted: Tuning, any_seed: bool) -> Tuning:
        """Returns the tuning that is saved here, or else the `wanted` one."""
        with self.reporting():
            if not self.settings_file.exists():
                return wanted
            try:
                saved = Tuning.model_validate(json.loads(self.settings_file.read_bytes()))
            except ValueError:
                raise ArenaError(f"{self.settings_file} is damaged: {ELSEWHERE}") from None
        if saved.format > wanted.format:
            raise ArenaError(f"{self.settings_file} is from a newer durak-arena: upgrade this one")
        changed = [key for key, value in wanted.terms.items() if saved.terms.get(key) != value]
        if changed := changed + ["--seed"] * (not any_seed and saved.seed != wanted.seed):
            raise ArenaError(
                f"cannot resume the tuning in {self.path}, which differs in {listed(changed)}: "
                f"put that back as {self.settings_file.name} has it, or {ELSEWHERE}"
            )
        return saved

    def save(self, tuning: Tuning) -> None:
        self.write(self.settings_file.name, json.dumps(tuning.model_dump()) + "\n")
