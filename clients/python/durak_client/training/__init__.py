"""Train a policy by the arena's rules, and play it as a bot.

The names exported here are public, and need numpy alone. `env.DurakEnv` is public too, and needs
the `[training]` extra. docs/training.md describes them.
"""

from durak_client.training.encoding import OBSERVATION_SIZE, action_mask, encode
from durak_rules import MOVES

__all__ = ["MOVES", "OBSERVATION_SIZE", "action_mask", "encode"]
