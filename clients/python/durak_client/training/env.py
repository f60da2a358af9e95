"""Durak as a PettingZoo environment in which the seats act in turn."""

from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from durak_client.training.batch import rewards_of
from durak_client.training.encoding import encode_batch
from durak_client.training.rows import OBSERVATION_SIZE
from durak_rules import MOVES, Move, Position
from durak_rules.cards import format_cards
from durak_rules.deals import deck_for, new_seed
from durak_rules.events import SEAT_COUNTS

try:
    from gymnasium import spaces
    from pettingzoo import AECEnv  # type: ignore[import-untyped]
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f"DurakEnv needs the [training] extra, and {error.name} is not installed: "
        "run `pip install pettingzoo gymnasium`. "
        "DurakBatch and the encoders of durak_client.training need only numpy.",
        name=error.name,
    ) from None

__all__ = ["DurakEnv"]


class DurakEnv(AECEnv):  # type: ignore[misc]
    """Each episode is one game. Agent `player_N` sits in seat N, and action `i` is `MOVES[i]`."""

    metadata = {  # noqa: RUF012 (PettingZoo's wrappers expect a plain dict)
        "name": "durak_v0",
        "render_modes": ["ansi", "human"],
        "is_parallelizable": False,
    }

    def __init__(self, seats: int = 2, render_mode: str | None = None) -> None:
        super().__init__()
        if seats not in SEAT_COUNTS:
            raise ValueError(f"Durak is for 2, 3 or 4 players, not {seats!r}")
        if render_mode not in (None, "ansi", "human"):
            raise ValueError(f"render_mode is None, 'ansi' or 'human', not {render_mode!r}")
        self.render_mode = render_mode
        self.possible_agents = [f"player_{seat}" for seat in range(seats)]
        self.agents: list[str] = []
        self.observation_spaces = {agent: _observation_space() for agent in self.possible_agents}
        self.action_spaces: dict[str, spaces.Space[Any]] = {
            agent: spaces.Discrete(len(MOVES)) for agent in self.possible_agents
        }
        self._seed, self._deal = new_seed(), 0
        self._position: Position | None = None

    @property
    def position(self) -> Position:
        """The game in progress, including its hidden cards. Change it only by `step`."""
        if self._position is None:
            raise RuntimeError("no game has been dealt: call reset() first")
        return self._position

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Deals the first game of `seed`. Without a seed, it deals the last seed's next game."""
        if seed is not None:
            self._seed, self._deal = str(seed), 0
        self._position = Position(deck_for(self._seed, self._deal), len(self.possible_agents))
        self._deal += 1
        self.agents = self.possible_agents[:]
        self.agent_selection = self.agents[self.position.to_move]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}

    def observe(self, agent: str) -> dict[str, NDArray[Any]]:
        view = self.position.view(self.possible_agents.index(agent))
        observations, masks = encode_batch([view])
        return {"observation": observations[0], "action_mask": masks[0]}

    def step(self, action: SupportsIndex | None) -> None:
        """An illegal action raises `IllegalMoveError`, and changes nothing."""
        position = self.position
        if position.outcome:
            if not self.agents:
                raise RuntimeError("the game is over: call reset() for the next one")
            self._was_dead_step(action)
            return
        position.play(_move_of(action))
        if position.outcome:
            # Seats that went out earlier end here too, so that an episode's rewards come at once.
            rewards = rewards_of(position.outcome, position.seats)
            for agent, reward in zip(self.agents, rewards, strict=True):
                self.rewards[agent] = reward
                self.terminations[agent] = True
            self._accumulate_rewards()
        else:
            self.agent_selection = self.agents[position.to_move]
        if self.render_mode == "human":
            self.render()

    def render(self) -> str | None:
        """Returns the table and all hands as text for `ansi`, and prints them for `human`."""
        position = self.position
        lines = [
            f"trump {position.trump_card}, stock {len(position.stock)}, "
            f"attacks [{format_cards(position.attacks)}], "
            f"defences [{format_cards(position.defences)}]"
        ]
        for seat, agent in enumerate(self.possible_agents):
            mark = ">" if seat == position.to_move else " "
            lines.append(f"{mark} {agent}: {format_cards(position.hand(seat))}")
        if self.render_mode != "human":
            return "\n".join(lines)
        print(*lines, sep="\n")
        return None

    def close(self) -> None:
        """Does nothing, but PettingZoo requires this method wherever there is `render`."""


def _observation_space() -> spaces.Dict:
    return spaces.Dict(
        observation=spaces.Box(0, 1, (OBSERVATION_SIZE,), np.float32),
        action_mask=spaces.Box(0, 1, (len(MOVES),), np.int8),
    )


def _move_of(action: SupportsIndex | None) -> Move:
    if action is None or not hasattr(action, "__index__") or not 0 <= int(action) < len(MOVES):
        raise ValueError(
            f"an action is a whole number from 0 to {len(MOVES) - 1}, such as move.index, "
            f"not {action!r}"
        )
    return MOVES[action]
