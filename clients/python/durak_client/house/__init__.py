"""The house bots: ordinary clients of the referee, each a `choose` function."""
