"""Train a policy by the arena's rules, and play it as a bot.

The names exported here are public, and need numpy alone, as does `batch.DurakBatch`.
`env.DurakEnv` is public too, and needs the `[training]` extra. docs/training.md describes them.
"""

from durak_client.training.encoding import action_mask, encode, encode_batch
from durak_client.training.features import options
from durak_client.training.network import Network, best_rows, chances
from durak_client.training.rows import OBSERVATION_SIZE
from durak_rules import MOVES

__all__ = [
    "MOVES",
    "OBSERVATION_SIZE",
    "Network",
    "action_mask",
    "best_rows",
    "chances",
    "encode",
    "encode_batch",
    "options",
]
