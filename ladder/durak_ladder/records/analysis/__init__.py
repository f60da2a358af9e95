"""Finds the mistakes in recorded games, and sums them up as habits."""
