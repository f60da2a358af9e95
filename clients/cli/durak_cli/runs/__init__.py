"""What `match` and `tournament` do with their many games."""
