"""Decides which matches a ladder plays, plays them, and stores what comes back."""
