"""Adds up games into the sums that ratings need. Only `by_lineup` loads numpy."""
