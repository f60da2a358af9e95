"""A contest's final, from its frozen plan to its published results and the grades."""
