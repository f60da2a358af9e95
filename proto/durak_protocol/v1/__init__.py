"""Version 1 of the protocols."""
