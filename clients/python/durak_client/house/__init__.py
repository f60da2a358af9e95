"""The house bots. Each is a `choose` function, and an ordinary client of the referee."""
