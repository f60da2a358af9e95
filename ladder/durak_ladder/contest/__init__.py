"""A contest on a ladder: its roster, its final, the results, and the audit."""
