"""The commands that play many games on this machine: `match` and `tournament`."""
