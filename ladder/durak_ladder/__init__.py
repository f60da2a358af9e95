"""Ratings, tournaments and the hosted ladder. Internal."""
